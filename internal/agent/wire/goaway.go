package wire

import (
	"encoding/binary"
	"net"
	"sync/atomic"
	"time"
)

// WatchHTTP2 follows the frames that a library reads from a server. It calls goAway for each GOAWAY, and ended when a read
// fails or the library closes the connection. Both come before the library can act. The silence is the time since the last read.
func WatchHTTP2(conn net.Conn, goAway func(orderly bool), ended func(err error, silence time.Duration)) net.Conn {
	return &frameWatcher{Conn: conn, goAway: goAway, ended: ended, began: time.Now()}
}

type frameWatcher struct {
	net.Conn
	goAway func(orderly bool)
	ended  func(error, time.Duration)
	// heard is the time of the last read, counted from began.
	began time.Time
	heard atomic.Int64
	// start has the first bytes of the frame that is being read, and skip says how many more need no look.
	start []byte
	skip  int
}

// The layout of a frame, from RFC 9113. A GOAWAY begins with the last stream and the error code.
const (
	frameHeader   = 9
	settingsFrame = 4
	goAwayFrame   = 7
	goAwayCode    = frameHeader + 4
	goAwayStart   = goAwayCode + 4
)

// BeginsHTTP2 reports whether a server's first bytes are a SETTINGS frame.
func BeginsHTTP2(p []byte) bool {
	return len(p) >= frameHeader && p[0] == 0 && p[3] == settingsFrame && binary.BigEndian.Uint32(p[5:]) == 0
}

func (f *frameWatcher) Read(p []byte) (int, error) {
	n, err := f.Conn.Read(p)
	f.heard.Store(int64(time.Since(f.began)))
	for rest := p[:n]; len(rest) > 0; {
		skipped := min(f.skip, len(rest))
		if f.skip, rest = f.skip-skipped, rest[skipped:]; len(rest) > 0 {
			f.look(rest[0])
			rest = rest[1:]
		}
	}
	if err != nil {
		f.ended(err, 0)
	}
	return n, err
}

func (f *frameWatcher) look(b byte) {
	if f.start = append(f.start, b); len(f.start) < frameHeader {
		return
	}
	size := frameHeader + int(binary.BigEndian.Uint32(f.start)>>8)
	if f.start[3] == goAwayFrame && size >= goAwayStart {
		if len(f.start) < goAwayStart {
			return
		}
		f.goAway(binary.BigEndian.Uint32(f.start[goAwayCode:]) == 0)
	}
	f.start, f.skip = f.start[:0], size-len(f.start)
}

func (f *frameWatcher) Close() error {
	f.ended(net.ErrClosed, time.Since(f.began)-time.Duration(f.heard.Load()))
	return f.Conn.Close()
}
