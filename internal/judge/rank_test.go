package judge

import (
	"fmt"
	"slices"
	"strconv"
	"testing"

	"vlab/internal/record"
	"vlab/schema"
)

// contender is a cell that kills the process of a load balancer of its own, with some outages.
func contender(name string, outages ...float64) Cell {
	addr := schema.Addr{Type: "cell", Name: name}
	c := Cell{Series: &record.Series{
		Address: addr, Environments: []schema.Addr{{Type: "vip", Name: name}}, Program: name, Fault: "process_kill of " + name,
		Inputs: record.Inputs{addr.String(): {"on": name, "seed": name, "clients.every": "20ms", `fault["process_kill"].process`: strconv.Quote(name)}},
	}}
	for _, x := range outages {
		c.Runs = append(c.Runs, Run{Record: &record.Run{Holder: "west", Injections: []record.Injection{{Nodes: []string{"west"}}}}, Metrics: map[string]Value{"outage": {Number: x}, "heal_outage": {}}})
	}
	return c
}

func (c Cell) with(change func(Cell)) Cell {
	change(c)
	return c
}

func TestRank(t *testing.T) {
	fast, slow := func() Cell { return contender("fast", 1, 1.1, 1.2, 1.3) }, contender("slow", 5, 6, 7, 8)
	elsewhere := func(c Cell) {
		for _, run := range c.Runs {
			run.Record.Holder, run.Record.Routed = "east", c.Series.Program == "ecmp"
		}
	}
	for name, test := range map[string]struct {
		cells []Cell
		want  []string
	}{
		"a clear order":           {[]Cell{slow, fast()}, []string{"1 fast ", "2 slow "}},
		"within chance":           {[]Cell{contender("like", 5.5, 6.5, 7.5, 8.5), slow, fast()}, []string{"1 fast ", "2 slow ", "2 like "}},
		"within the tolerance":    {[]Cell{contender("b", 0.001, 0.001, 0.001, 0.001), contender("a", 0, 0, 0, 0)}, []string{"1 a ", "1 b "}},
		"too few runs":            {[]Cell{contender("b", 9), contender("a", 1)}, []string{"1 a too few runs to tell: it takes 4 runs of each", "1 b too few runs to tell: it takes 4 runs of each"}},
		"no valid run":            {[]Cell{contender("none"), slow}, []string{"1 slow ", "0 none it has no valid run"}},
		"one run never recovered": {[]Cell{fast().with(func(c Cell) { c.Runs[1].Unrecovered = "down" }), slow}, []string{"1 slow ", "2 fast run 2: down"}},
		"one run has no figure":   {[]Cell{fast().with(func(c Cell) { c.Runs[0].Metrics["unclaimed"] = Value{Missing: "endless"} }), slow}, []string{"1 slow ", "2 fast run 1: endless"}},
		"the heal counts": {[]Cell{slow, fast().with(func(c Cell) {
			for _, run := range c.Runs {
				run.Metrics["heal_outage"] = Value{Number: 20}
			}
		})}, []string{"1 slow ", "2 fast "}},
		"another holder":   {[]Cell{fast().with(func(c Cell) { c.Runs[0].Record.Holder = "east" }), slow}, []string{"1 slow ", "0 fast the fault did not take its holder"}},
		"no holder is hit": {[]Cell{contender("ecmp", 9, 9, 9, 9).with(elsewhere), fast().with(elsewhere)}, []string{"1 fast ", "2 ecmp "}},
		"other clients":    {[]Cell{slow, fast().with(func(c Cell) { c.Series.Inputs["cell.fast"]["clients.every"] = "1s" })}, nil},
		"another process":  {[]Cell{slow, fast().with(func(c Cell) { c.Series.Inputs["cell.fast"][`fault["process_kill"].process`] = `"etcd"` })}, nil},
		"one environment":  {[]Cell{slow, fast().with(func(c Cell) { c.Series.Environments = slow.Series.Environments })}, nil},
	} {
		var got []string
		for _, r := range Rank(test.cells) {
			if r.Fault != "process_kill" {
				t.Errorf("%s: the fault is %q", name, r.Fault)
			}
			for _, s := range r.Standings {
				got = append(got, fmt.Sprintf("%d %s %s", s.Place, s.Series.Address.Name, s.Remark))
			}
		}
		if !slices.Equal(got, test.want) {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
	if _, ok := slow.Runs[0].Metrics[Downtime().Name]; ok {
		t.Error("ranking has changed a cell")
	}
}
