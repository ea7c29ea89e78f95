package wire

import (
	"bytes"
	"io"
	"net"
	"slices"
	"testing"
	"testing/iotest"
	"time"

	"golang.org/x/net/http2"
)

type reading struct {
	net.Conn
	from io.Reader
}

func (r reading) Read(p []byte) (int, error) { return r.from.Read(p) }

func TestGOAWAYIsFoundHoweverFramesAreCut(t *testing.T) {
	var decoy, sent bytes.Buffer
	_ = http2.NewFramer(&decoy, nil).WriteGoAway(1, http2.ErrCodeInternal, nil)
	frames := http2.NewFramer(&sent, nil)
	_ = frames.WriteSettings()
	_ = frames.WriteData(1, false, decoy.Bytes())
	_ = frames.WriteGoAway(1, http2.ErrCodeNo, decoy.Bytes())
	_ = frames.WriteGoAway(1, http2.ErrCodeProtocol, nil)
	for _, from := range []io.Reader{bytes.NewReader(sent.Bytes()), iotest.OneByteReader(bytes.NewReader(sent.Bytes()))} {
		var (
			got []bool
			end error
		)
		_, _ = io.ReadAll(WatchHTTP2(reading{from: from}, func(orderly bool) { got = append(got, orderly) }, func(err error, _ time.Duration) { end = err }))
		if !slices.Equal(got, []bool{true, false}) || end == nil {
			t.Errorf("orderly: %v, and then %v", got, end)
		}
	}
}
