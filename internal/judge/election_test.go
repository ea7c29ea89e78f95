package judge

import (
	"testing"

	"vlab/internal/record"
)

func caughtUp(seconds float64) record.Event { return record.Event{At: at(seconds), CaughtUp: true} }

// term is a write to the Lease that vlab saw at one time, and that says it was acquired at another.
func term(seen float64, holder string, number int, acquired float64) record.Event {
	e := lease(seen, holder)
	e.Term = &record.Term{Number: number, Acquired: at(acquired)}
	return e
}

func TestAGapInTheWatchNeitherAddsToTakeoverNorHidesAChange(t *testing.T) {
	moved := listed{claim(2, "west", false), claim(6.01, "east", true)}
	for name, test := range map[string]struct {
		events   listed
		takeover Value
		changes  float64
	}{
		"no gap":                    {append(listed{term(6, "east", 4, 5.99)}, moved...), Value{Number: 6}, 1},
		"the write is seen late":    {append(listed{term(18, "east", 4, 5.99)}, moved...), Value{Number: 6.01}, 1},
		"an address before a win":   {append(listed{term(9, "east", 4, 8.99)}, moved...), Value{Number: 9}, 1},
		"there and back, unseen":    {append(listed{term(18, "west", 5, 12)}, append(moved, claim(11, "east", false), claim(12, "west", true))...), Value{Number: 6.01}, 2},
		"out of office, unseen":     {listed{claim(2, "west", false), claim(9, "west", true), term(18, "west", 4, 9)}, Value{Missing: "the Lease never named another node"}, 1},
		"won and released, unseen":  {append(listed{term(18, "", 4, 12), term(19, "west", 5, 19)}, append(moved, claim(12, "east", false), claim(19, "west", true))...), Value{Number: 6.01}, 2},
		"a Lease that is made anew": {listed{term(1, "west", 0, 1)}, Value{Missing: "the Lease never named another node"}, 0},
	} {
		got := amidClients(t, sample(), append(listed{claim(-3, "west", true), term(-1, "west", 3, -60)}, test.events...)...)
		if got["takeover"] != test.takeover || got["holder_changes"] != (Value{Number: test.changes}) {
			t.Errorf("%s: takeover %+v and holder_changes %+v, want %+v and %v", name, got["takeover"], got["holder_changes"], test.takeover, test.changes)
		}
	}
}
