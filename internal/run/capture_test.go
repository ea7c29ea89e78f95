package run_test

import (
	"bytes"
	"context"
	"errors"
	"reflect"
	"strings"
	"testing"
	"testing/synctest"

	"vlab/internal/agent"
	"vlab/internal/record"
)

// taps hands over one packet as it stops, like an agent's last batch.
type taps struct {
	w       *world
	refusal error
	see     func(string, []agent.Packet)
}

func (t *taps) Start(_ context.Context, see func(string, []agent.Packet)) error {
	t.see = see
	return t.refusal
}

func (t *taps) Stop(context.Context) (dropped int, interrupted []string) {
	t.see("client1", []agent.Packet{{At: t.w.now(), Length: 60, Headers: []byte("the last headers")}})
	return 3, []string{"b"}
}

func TestARunSavesItsCaptureAndWhatThatLacks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, lab(t, block{kind: "link_down"}), 0)
		w.taps = &taps{w: w}
		summary, err := w.run(t.Context())
		want := &record.Capture{File: "run.pcapng", Packets: 1, Dropped: 3, Interrupted: []string{"b"}}
		if err != nil || !reflect.DeepEqual(summary.Capture, want) || !bytes.Contains(w.capture, []byte("the last headers")) {
			t.Errorf("the capture is %+v (%v)", summary.Capture, err)
		}
	})
}

func TestACaptureThatCannotStartComesBeforeTheFault(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, lab(t, block{kind: "link_down"}), 0)
		w.taps = &taps{refusal: errors.New("not permitted")}
		if _, err := w.run(t.Context()); err == nil || !strings.Contains(err.Error(), "cannot capture packets: not permitted") || len(w.uses) > 0 {
			t.Errorf("after %d injections the error is %v", len(w.uses), err)
		}
	})
}
