package record

import (
	"slices"
	"strings"
)

// migrate completes the runs of format 1 from their series. It changes no file.
func (d Dir) migrate(runs []*Run) error {
	old := slices.DeleteFunc(slices.Clone(runs), func(run *Run) bool { return run.FormatVersion > 1 })
	if len(old) == 0 {
		return nil
	}
	series, err := d.Series()
	if err != nil {
		return err
	}
	kind, _, _ := strings.Cut(strings.ReplaceAll(series.Fault, ",", " "), " ")
	_, held := series.Inputs[series.Address.String()][`fault["`+kind+`"].hold`]
	heldByDefault := slices.Contains([]string{"cpu_throttle", "dns_blackhole", "idle", "latency", "node_killer"}, kind)
	for _, run := range old {
		run.AutoHold = !held && !heldByDefault && len(run.Injections) == 1
		harmless := func(words string) bool { return strings.Contains(run.Unsettled, words) }
		// The clients' recovery is for the judge to tell.
		if run.Unsettled != "" && !slices.ContainsFunc([]string{"has not stopped", "hint", "client"}, harmless) {
			run.Abandoned = true
		}
		if kind == "node_drain" && run.Void == "" && len(run.Injections) > 0 && len(run.Injections[0].Replicas) == 0 {
			run.Void = "the drain evicted no replica"
		}
	}
	return nil
}
