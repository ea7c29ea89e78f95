package judge

import (
	"slices"
	"time"

	"vlab/internal/agent"
	"vlab/internal/record"
)

// Conditions is what went on around a run: on the host, in the logs and in the cluster. It may explain a metric, and
// decides nothing. Its size has a limit, however long the run was. Times count from time zero.
type Conditions struct {
	// Incidents are in the order in which the record has them.
	Incidents []Incident

	// slots cut the run into equal times, of which the first begins at start.
	slots        []slot
	start, width time.Duration
}

// slot is small, for a report holds those of all runs. All are in seconds: those that samples cover, those that samples with
// a pressure cover, the parts of them that had each use, and the longest waits.
type slot struct {
	sampled, gauged       float32
	busy, steal, pressure float32
	late, stalled         float32
}

// Host is how the host did during a part of a run.
type Host struct {
	// Sampled is set if the record has its CPU. Busy, Steal and Pressure are then the means of an [agent.CPU]'s.
	Sampled               bool
	Busy, Steal, Pressure float64
	// Late is the most that a request was sent late, and Stalled the most that a sample of the CPU was.
	Late, Stalled time.Duration
}

// Host sums up a time, which it widens to the resolution that is kept: 250 ms, or a hundredth of the run.
func (c Conditions) Host(from, to time.Duration) Host {
	var sum slot
	for _, s := range c.between(from, to) {
		sum = slot{
			sum.sampled + s.sampled, sum.gauged + s.gauged, sum.busy + s.busy, sum.steal + s.steal, sum.pressure + s.pressure,
			max(sum.late, s.late), max(sum.stalled, s.stalled),
		}
	}
	duration := func(seconds float32) time.Duration {
		return time.Duration(float64(seconds) * float64(time.Second)).Round(time.Millisecond)
	}
	h := Host{Sampled: sum.sampled > 0, Late: duration(sum.late), Stalled: duration(sum.stalled)}
	if h.Sampled {
		h.Busy, h.Steal = float64(sum.busy/sum.sampled), float64(sum.steal/sum.sampled)
	}
	if sum.gauged > 0 {
		h.Pressure = float64(sum.pressure / sum.gauged)
	}
	return h
}

// between returns the slots that a time touches.
func (c Conditions) between(from, to time.Duration) []slot {
	if len(c.slots) == 0 || to < max(from, c.start) {
		return nil
	}
	end := min(c.index(to)+1, len(c.slots))
	return c.slots[min(c.index(from), end):end]
}

func (c Conditions) index(at time.Duration) int { return int(max(at-c.start, 0) / c.width) }

// conditions gathers them.
type conditions struct {
	Conditions
	marks record.Marks
}

func newConditions(run *record.Run) *conditions {
	const mostSlots = 100
	m := run.Marks
	span := max(m.End.Sub(m.Start), 0)
	width := max(span/mostSlots, agent.CPUInterval)
	return &conditions{Conditions{slots: make([]slot, span/width+1), start: m.Start.Sub(m.InPlace), width: width}, m}
}

func (c *conditions) see(e record.Event) {
	at := e.At.Sub(c.marks.InPlace)
	switch {
	case e.Request != nil:
		if slots := c.between(at, at); len(slots) > 0 {
			slots[0].late = max(slots[0].late, float32(e.Request.Late.Seconds()))
		}
	case e.CPU != nil:
		c.sample(at-e.CPU.Over, at, *e.CPU)
	default:
		if in, ok := incidentOf(e); ok {
			in.At = at
			c.note(in)
		}
	}
}

// sample shares one out among its slots.
func (c *conditions) sample(from, to time.Duration, cpu agent.CPU) {
	slots := c.between(from, to)
	for i := range slots {
		began := c.start + time.Duration(c.index(from)+i)*c.width
		s, part := &slots[i], float32((min(to, began+c.width) - max(from, began)).Seconds())
		s.sampled, s.busy, s.steal = s.sampled+part, s.busy+part*float32(cpu.Busy), s.steal+part*float32(cpu.Steal)
		s.stalled = max(s.stalled, float32((cpu.Over - agent.CPUInterval).Seconds()))
		if cpu.Pressure != nil {
			s.gauged, s.pressure = s.gauged+part, s.pressure+part*float32(*cpu.Pressure)
		}
	}
}

// note counts an incident with those of its key. A chatty source crowds no other out.
func (c *conditions) note(in Incident) {
	const mostOfAKind = 12
	if i := slices.IndexFunc(c.Incidents, func(old Incident) bool { return old.Key == in.Key }); i >= 0 {
		old := &c.Incidents[i]
		if in.Count += old.Count; in.Took > old.Took || in.Took == old.Took && in.At < old.At {
			*old = in
		}
		old.Count = in.Count
		return
	}
	alike := 0
	for _, old := range c.Incidents {
		if old.Key.Kind == in.Key.Kind && old.Key.Source == in.Key.Source {
			alike++
		}
	}
	if alike < mostOfAKind {
		c.Incidents = append(c.Incidents, in)
	}
}
