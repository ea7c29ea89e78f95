package explain

import (
	"fmt"
	"slices"
	"time"

	"vlab/internal/judge"
	"vlab/internal/record"
	"vlab/internal/stats"
)

// host sets the host during a period against the peers' hosts at the same time after their faults.
func (p *peers) host(run judge.Run, during *period) (lines []string) {
	own := run.Conditions.Host(during.from, during.to)
	var theirs []judge.Host
	for _, i := range p.runs {
		peer := p.cell.Runs[i]
		// A peer that was over by then has only its whole run to show.
		if marks := peer.Record.Marks; marks.End.Sub(marks.InPlace) < during.from {
			theirs = append(theirs, peer.Conditions.Host(0, during.to))
		} else {
			theirs = append(theirs, peer.Conditions.Host(during.from, during.to))
		}
	}
	sampled := slices.DeleteFunc(slices.Clone(theirs), func(h judge.Host) bool { return !h.Sampled })
	percent := func(share float64) string { return fmt.Sprintf("%.0f%%", 100*share) }
	duration := func(ns float64) string { return judge.FormatDuration(time.Duration(ns)) }
	for _, sign := range []hostSign{
		{"the host's CPUs were %s busy", func(h judge.Host) float64 { return h.Busy }, percent, 0.8, 0.15, sampled},
		{"a hypervisor stole %s of the host's CPU time", func(h judge.Host) float64 { return h.Steal }, percent, 0.1, 0.05, sampled},
		{"tasks on the host waited for a CPU for %s of the time", func(h judge.Host) float64 { return h.Pressure }, percent, 0.5, 0.2, sampled},
		{"vlab's agent could not run for %s", func(h judge.Host) float64 { return float64(h.Stalled) }, duration, 100e6, 50e6, sampled},
		{"a request was sent %s late", func(h judge.Host) float64 { return float64(h.Late) }, duration, 25e6, 20e6, theirs},
	} {
		if line, ok := sign.check(own, during.name); ok {
			lines = append(lines, line)
		}
	}
	if !own.Sampled {
		lines = append(lines, p.hostBefore(run)...)
	}
	return lines
}

// hostSign is a figure by which a host shows that it is short of CPU.
type hostSign struct {
	words  string
	of     func(judge.Host) float64
	format func(float64) string
	// It counts from the value least, if it exceeds the peers' median by lead. Times are in nanoseconds.
	least, lead float64
	peers       []judge.Host
}

func (s hostSign) check(own judge.Host, during string) (line string, ok bool) {
	value := s.of(own)
	if value < s.least {
		return "", false
	}
	line = fmt.Sprintf(s.words, s.format(value)) + " during " + during
	if len(s.peers) == 0 {
		return line, true
	}
	theirs := make([]float64, len(s.peers))
	for i, h := range s.peers {
		theirs[i] = s.of(h)
	}
	usual := stats.Median(theirs)
	return line + ", against " + s.format(usual) + " in the other runs", value >= usual+s.lead
}

// hostBefore is all that a record without samples says of the CPU: that the wait for a quiet host ran out.
func (p *peers) hostBefore(run judge.Run) []string {
	busy := 0
	for _, i := range p.runs {
		if p.cell.Runs[i].Record.HostBusy > record.QuietBusy {
			busy++
		}
	}
	if run.Record.HostBusy <= record.QuietBusy || 2*busy > len(p.runs) {
		return nil
	}
	return []string{fmt.Sprintf("the host's CPUs were %.0f%% busy just before the run", 100*run.Record.HostBusy)}
}
