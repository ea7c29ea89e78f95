package capture

import (
	"encoding/binary"
	"slices"
	"testing"
	"time"

	"vlab/internal/agent"
	"vlab/internal/record"
)

const zero = agent.Time(time.Hour)

// read returns the times of a file's packets from time zero, and the names of its interfaces.
func read(t *testing.T, file []byte) (times []time.Duration, taps []string) {
	t.Helper()
	for le := binary.LittleEndian; len(file) > 0; {
		size := le.Uint32(file[4:])
		if size%4 != 0 || le.Uint32(file[size-4:]) != size {
			t.Fatalf("a block's lengths differ: %x", file[:size])
		}
		switch le.Uint32(file) {
		case 1:
			taps = append(taps, string(file[20:][:le.Uint16(file[18:])]))
		case 6:
			times = append(times, time.UnixMicro(int64(le.Uint32(file[12:]))<<32|int64(le.Uint32(file[16:]))).Sub(record.CaptureZero()))
		}
		file = file[size:]
	}
	return times, taps
}

// play has two clients send 100 packets a second each, from -5 to 120 s. All requests fail until 8 s, and every other one
// until 50 s. The undo comes at 90 s. Requests are reported a second after they were sent, and packets in batches.
func play(t *testing.T, most int) ([]time.Duration, record.Capture) {
	t.Helper()
	var faults []agent.Time
	b := NewBuffer(most, func() []agent.Time { return slices.Clone(faults) })
	var batch []agent.Packet
	for i := range 12_500 {
		now := time.Duration(i-500) * 10 * time.Millisecond
		if now == 0 || now == 90*time.Second {
			faults = append(faults, zero.Add(now))
		}
		sent, request := now-time.Second, &agent.Request{Outcome: agent.OK}
		if sent >= 0 && (sent < 8*time.Second || sent < 50*time.Second && i%2 == 0) {
			request.Outcome = agent.Timeout
		}
		b.See(record.Event{At: zero.Add(sent), From: "client1", Request: request})
		if batch = append(batch, agent.Packet{At: zero.Add(now), Length: 100, Headers: make([]byte, 54+i%4)}); len(batch) == 20 {
			b.Add("client1", batch)
			b.Add("client2", batch)
			batch = nil
		}
		if len(b.packets) > 2*most {
			t.Fatalf("the buffer holds %d packets", len(b.packets))
		}
	}
	file, summary := b.Finish(zero)
	times, taps := read(t, file)
	if len(times) != summary.Packets || summary.Packets+summary.Omitted != 25_000 || !slices.IsSorted(times) || !slices.Equal(taps, []string{"client1", "client2"}) {
		t.Fatalf("the file has %d packets of %q, and the summary is %+v", len(times), taps, summary)
	}
	return times, summary
}

func TestAllPacketsAreKeptIfTheyFit(t *testing.T) {
	if times, summary := play(t, 25_000); summary.Omitted != 0 || summary.Gaps != nil || times[0] != -5*time.Second {
		t.Errorf("the first packet is at %s, and the summary is %+v", times[0], summary)
	}
}

func TestTheFaultAndTheRecoveryAreKept(t *testing.T) {
	const most = 3000
	times, summary := play(t, most)
	if len(times) > most || len(times) < most*9/10 {
		t.Errorf("%d packets are kept", len(times))
	}
	for at := -5 * time.Second; at < 120*time.Second; at += 10 * time.Millisecond {
		from, _ := slices.BinarySearch(times, at)
		to, _ := slices.BinarySearch(times, at+1)
		inGap := slices.ContainsFunc(summary.Gaps, func(g record.Gap) bool { return g.From <= zero.Add(at) && zero.Add(at) <= g.To })
		if inGap && to > from || !inGap && to-from != 2 {
			t.Fatalf("%d packets are at %s, with the gaps %v", to-from, at, summary.Gaps)
		}
		matters := slices.ContainsFunc([]time.Duration{0, 8, 50, 90}, func(s time.Duration) bool { return (at - s*time.Second).Abs() <= time.Second })
		if matters && inGap {
			t.Fatalf("the packets at %s are left out, with the gaps %v", at, summary.Gaps)
		}
	}
	if len(summary.Gaps) > 6 {
		t.Errorf("the gaps are in pieces: %v", summary.Gaps)
	}
}
