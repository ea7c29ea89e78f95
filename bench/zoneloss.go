package main

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
)

// defaultCell has six zone losses, with the default clients and hold.
const defaultCell = "automatic_hold"

func (b *bench) zoneLosses(ctx context.Context) ([]row, error) {
	a, err := b.liveCell(ctx, defaultCell)
	if err != nil {
		return nil, err
	}
	outages := a.cell.values("outage")
	if len(outages) == 0 {
		return nil, fmt.Errorf("no run of %s has an outage: %s", a.cell.Address, a.cell.Reason)
	}
	var sum seconds
	for _, outage := range outages {
		sum += outage
	}
	r := judge("", a.wall, sum, atMost(2.2))
	if len(outages) < len(a.cell.Runs) {
		r.note = fmt.Sprintf("only %d of %d runs have an outage, and the time is that of all", len(outages), len(a.cell.Runs))
	}
	return []row{r}, nil
}

// difference is a metric in vlab compare -json.
type difference struct {
	Metric, Finding, Reason string
	A, B, Low, High         seconds
}

// holds shows whether ending a fault at the recovery changes what is measured.
func (b *bench) holds(ctx context.Context) (rows []row, err error) {
	automatic, err := b.liveCell(ctx, defaultCell)
	if err != nil {
		return nil, err
	}
	fixed, err := b.liveCell(ctx, "fixed_hold")
	if err != nil {
		return nil, err
	}
	out, err := vlab(b.live.dir, "compare", "-json", fixed.cell.Address, automatic.cell.Address).output(ctx)
	if err != nil {
		return nil, err
	}
	var comparison struct {
		Pairs [1]struct{ Metrics []difference }
	}
	if err := json.Unmarshal([]byte(out), &comparison); err != nil {
		return nil, err
	}
	differences := comparison.Pairs[0].Metrics
	for _, metric := range []string{"takeover", "double_claim"} {
		i := slices.IndexFunc(differences, func(d difference) bool { return d.Metric == metric })
		if i < 0 {
			return rows, fmt.Errorf("vlab compare says nothing of %s", metric)
		}
		d := differences[i]
		if d.Reason != "" {
			return rows, fmt.Errorf("%s: %s: %s", metric, d.Finding, d.Reason)
		}
		const alike = "no detectable difference"
		rows = append(rows, row{
			name: metric, ours: spread(d.B, automatic.cell.values(metric)), peer: spread(d.A, fixed.cell.values(metric)),
			ratio: fmt.Sprintf("%+.2f s", d.B-d.A), target: alike, verdict: verdict(d.Finding == alike),
			note: fmt.Sprintf("the 95%% interval of the difference is %+.2f to %+.2f s, by the Mann-Whitney test", d.Low, d.High),
		})
	}
	return rows, nil
}

func spread(median seconds, values []seconds) string {
	return fmt.Sprintf("%.2f s (%.2f to %.2f)", median, slices.Min(values), slices.Max(values))
}
