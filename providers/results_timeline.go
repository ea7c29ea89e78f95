package providers

import "vlab/internal/timeline"

// What happened in a run.
type (
	// Timeline is a run's events, condensed.
	Timeline = timeline.Timeline
	// Window is the phases of a run.
	Window = timeline.Window
	// Span is a stretch of a [Timeline] in one state.
	Span = timeline.Span
	// Entry is a line of a [Timeline].
	Entry = timeline.Entry
)

// The kinds of [Entry] that views set apart.
const (
	MarkEntry      = timeline.Mark
	SuccessEntry   = timeline.Success
	FailureEntry   = timeline.Failure
	DoubleEntry    = timeline.Double
	UnclaimedEntry = timeline.Unclaimed
	LogEntry       = timeline.Log
)

// TimelineOf reads the events of one of a cell's runs.
func TimelineOf(c Cell, run Run) (*Timeline, error) { return timeline.Read(c.Dir, run.Record) }

// WindowOf returns a run's phases without reading its events.
func WindowOf(run Run) Window { return timeline.WindowOf(run.Record) }
