package run

import (
	"cmp"
	"context"
	"fmt"

	"vlab/internal/agent"
	"vlab/internal/capture"
	"vlab/internal/record"
)

// startCapture comes before the recording, so that opening the taps delays no request that counts.
func (t *trial) startCapture(ctx context.Context) error {
	if t.Taps == nil {
		return nil
	}
	t.packets = capture.NewBuffer(capture.MostPackets, func() (moments []agent.Time) {
		for _, s := range t.ledger.states() {
			moments = append(moments, s.InPlace, cmp.Or(s.Undone, s.InPlace))
		}
		return moments
	})
	if err := t.Taps.Start(ctx, t.packets.Add); err != nil {
		return fmt.Errorf("cannot capture packets: %w. Remove capture from the cell to run without", err)
	}
	return nil
}

// Write implements [monitor.Writer]. The events tell a capture which packets matter.
func (t *trial) Write(e record.Event) {
	if t.events.Write(e); t.packets != nil {
		t.packets.See(e)
	}
}

func (t *trial) saveCapture(ctx context.Context) (err error) {
	if t.packets == nil {
		return nil
	}
	dropped, interrupted := t.Taps.Stop(ctx)
	marks := t.run.Marks
	file, summary := t.packets.Finish(cmp.Or(marks.InPlace, marks.Inject, marks.Start))
	summary.Dropped, summary.Interrupted = dropped, interrupted
	if summary.File, err = t.events.SaveCapture(file); err != nil {
		return fmt.Errorf("cannot save the capture: %w", err)
	}
	t.run.Capture = &summary
	return nil
}
