package daemon

import (
	"context"
	"fmt"
	"io/fs"
	"math"
	"time"

	"vlab/internal/agent"
)

// cpuTime is what the processors have done since boot, in ticks. busy includes stolen.
type cpuTime struct {
	busy, idle, stolen uint64
	// waited is for how long some task has waited for one. It is nil unless the kernel accounts for pressure.
	waited *time.Duration
}

func readCPUTime(proc fs.FS) (cpuTime, error) {
	stat, err := fs.ReadFile(proc, "stat")
	if err != nil {
		return cpuTime{}, err
	}
	var user, nice, system, unused, waiting, irq, softIRQ, stolen uint64
	if _, err := fmt.Sscanf(string(stat), "cpu %d %d %d %d %d %d %d %d", &user, &nice, &system, &unused, &waiting, &irq, &softIRQ, &stolen); err != nil {
		return cpuTime{}, fmt.Errorf("read the processors' time: %w", err)
	}
	spent := cpuTime{busy: user + nice + system + irq + softIRQ + stolen, idle: unused + waiting, stolen: stolen}
	var (
		average float64
		micros  int64
	)
	pressure, _ := fs.ReadFile(proc, "pressure/cpu") // without it, nothing is scanned
	if _, err := fmt.Sscanf(string(pressure), "some avg10=%f avg60=%f avg300=%f total=%d", &average, &average, &average, &micros); err == nil {
		spent.waited = new(time.Duration(micros) * time.Microsecond)
	}
	return spent, nil
}

// since returns the shares of the time since an earlier reading.
func (t cpuTime) since(earlier cpuTime, over time.Duration) agent.CPU {
	// The kernel's count of the time spent waiting for I/O can go back.
	gained := func(now, before uint64) float64 { return float64(max(now, before) - before) }
	share := func(part, whole float64) float64 { return math.Round(100*min(part/max(whole, 1), 1)) / 100 }
	busy, idle := gained(t.busy, earlier.busy), gained(t.idle, earlier.idle)
	sample := agent.CPU{Over: over.Round(time.Millisecond), Busy: share(busy, busy+idle), Steal: share(gained(t.stolen, earlier.stolen), busy+idle)}
	if t.waited != nil && earlier.waited != nil {
		sample.Pressure = new(share(float64(*t.waited-*earlier.waited), float64(over)))
	}
	return sample
}

// sampleCPU reports the processors' use until ctx ends.
func (a *daemon) sampleCPU(ctx context.Context, proc fs.FS, fail func(error)) error {
	last, err := readCPUTime(proc)
	if err != nil {
		return err
	}
	go func() {
		for began := a.clock.now(); ; {
			select {
			case <-ctx.Done():
				return
			case <-time.After(agent.CPUInterval):
			}
			spent, err := readCPUTime(proc)
			if err != nil {
				fail(err)
				return
			}
			now := a.clock.now()
			a.send(agent.Message{At: now, CPU: new(spent.since(last, now.Sub(began)))})
			last, began = spent, now
		}
	}()
	return nil
}
