package main

import (
	"fmt"
	"io"
	"runtime"
	"strings"
	"text/tabwriter"
	"time"
)

// row is one figure beside its peer's.
type row struct {
	// name tells the rows of one line apart.
	name                               string
	ours, peer, ratio, target, verdict string
	// stolen is how much of the CPU time that the line wanted went to other virtual machines.
	stolen string
	// note stands below the table.
	note string
}

// target is a demand on our figure divided by the peer's.
type target struct {
	text string
	met  func(ratio float64) bool
}

func atMost(most float64) target {
	return target{fmt.Sprintf("at most %g", most), func(ratio float64) bool { return ratio <= most }}
}

func under(bound float64) target {
	return target{fmt.Sprintf("under %g", bound), func(ratio float64) bool { return ratio < bound }}
}

func between(least, most float64) target {
	return target{fmt.Sprintf("%g to %g", least, most), func(ratio float64) bool { return least <= ratio && ratio <= most }}
}

func verdict(met bool) string {
	if met {
		return "holds"
	}
	return "missed"
}

// quantity is a figure that prints with its unit.
type quantity interface {
	~float64
	fmt.Stringer
}

func judge[Q quantity](name string, ours, peer Q, t target) row {
	ratio := float64(ours / peer)
	return row{name: name, ours: ours.String(), peer: peer.String(), ratio: fmt.Sprintf("%.3g", ratio), target: t.text, verdict: verdict(t.met(ratio))}
}

type seconds float64

func secondsOf(d time.Duration) seconds { return seconds(d.Seconds()) }

func (s seconds) String() string {
	if s < 1 {
		return fmt.Sprintf("%.1f ms", float64(s)*1000)
	}
	return fmt.Sprintf("%.2f s", float64(s))
}

type megabytes float64

func (m megabytes) String() string { return fmt.Sprintf("%.0f MB", float64(m)) }

func (r row) cells() []string {
	return []string{r.name, r.ours, r.peer, r.ratio, r.target, r.verdict, r.stolen}
}

func printTable(w io.Writer, rows []row) error {
	out := tabwriter.NewWriter(w, 0, 0, 3, ' ', 0)
	fmt.Fprintln(out, "line\tours\tpeer\tratio\ttarget\tverdict\tCPU stolen")
	for _, r := range rows {
		fmt.Fprintln(out, strings.Join(r.cells(), "\t"))
	}
	fmt.Fprintf(out, "\nOn %s/%s with %d CPUs.\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	for _, r := range rows {
		if r.note != "" {
			fmt.Fprintf(out, "%s: %s\n", r.name, r.note)
		}
	}
	return out.Flush()
}
