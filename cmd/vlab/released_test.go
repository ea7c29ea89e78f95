package main

import (
	"encoding/json"
	"errors"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

const released = "testdata/released/0.1.0"

// corrected has the figures of the release's report.json that were wrong, by their paths from
// [leaves], each with its right value as JSON. An empty value says that the key is rightly gone.
func corrected() map[string]string {
	return map[string]string{
		// The longer of the two crashes, and not the time from the first to the end of the second.
		"cells/cell.flapping/medians/outage": "0.881", "cells/cell.flapping/runs/1/metrics/outage": "0.881",
		// The second injection's.
		"cells/cell.flapping/medians/endpoint_removal": "0.787", "cells/cell.flapping/runs/1/metrics/endpoint_removal": "0.787",
	}
}

// releasedLab returns a copy of the lab that the release applied.
func releasedLab(t *testing.T) string {
	t.Helper()
	lab := t.TempDir()
	if err := errors.Join(os.CopyFS(lab, os.DirFS(released)), os.Rename(filepath.Join(lab, "dot-vlab"), filepath.Join(lab, ".vlab"))); err != nil {
		t.Fatal(err)
	}
	return lab
}

// leaves returns the scalars in a JSON text by path. An element of a list goes by its metric or its
// address, so that a new element moves no other, and else by its position from 1.
func leaves(t *testing.T, text string) map[string]string {
	t.Helper()
	all := map[string]string{}
	var visit func(path []string, raw json.RawMessage)
	visit = func(path []string, raw json.RawMessage) {
		var (
			object map[string]json.RawMessage
			list   []json.RawMessage
		)
		switch {
		case raw[0] == '{' && json.Unmarshal(raw, &object) == nil:
			for key, value := range object {
				visit(append(path, key), value)
			}
		case raw[0] == '[' && json.Unmarshal(raw, &list) == nil:
			for i, element := range list {
				var names struct{ Metric, Address string }
				name := strconv.Itoa(i + 1)
				if json.Unmarshal(element, &names) == nil && names.Metric != "" {
					name = names.Metric
				} else if names.Address != "" {
					name = names.Address
				}
				visit(append(path, name), element)
			}
		default:
			all[strings.Join(path, "/")] = string(raw)
		}
	}
	if !json.Valid([]byte(text)) {
		t.Fatalf("not JSON: %s", text)
	}
	visit(nil, json.RawMessage(strings.TrimSpace(text)))
	return all
}

// keeps requires all the leaves that are wanted, and allows more.
func keeps(t *testing.T, got, want map[string]string) {
	t.Helper()
	for _, path := range slices.Sorted(maps.Keys(want)) {
		if got[path] != want[path] {
			t.Errorf("%s is %s, want %s", path, got[path], want[path])
		}
	}
}

func releasedJSON(t *testing.T, name string) map[string]string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(released, name))
	if err != nil {
		t.Fatal(err)
	}
	return leaves(t, string(data))
}

func TestReleasedRecordsGiveTheSameReport(t *testing.T) {
	t.Parallel()
	want := releasedJSON(t, "report.json")
	for path, value := range corrected() {
		if old, has := want[path]; !has || old == value {
			t.Errorf("%s needs no correction to %s", path, value)
		}
		want[path] = value
	}
	lab := releasedLab(t)
	for _, from := range [][]string{nil, {"-from=artifacts"}, {"-from=."}} {
		keeps(t, leaves(t, printed(t, lab, exitOK, append([]string{"report", "-json"}, from...)...)), want)
	}
}

func TestReleasedStateOpens(t *testing.T) {
	t.Parallel()
	lab := releasedLab(t)
	keeps(t, leaves(t, printed(t, lab, exitOK, "show", "-json")), releasedJSON(t, "dot-vlab/state.json"))
	if got := printed(t, lab, exitOK, "output", "-raw", "vip"); got != "172.20.255.250" {
		t.Errorf("the output is %q", got)
	}
	if got := printed(t, lab, exitOK, "state", "show", "kube_vip.lb"); !strings.Contains(got, "lease_duration") {
		t.Errorf("state show printed %q", got)
	}
	printed(t, lab, exitOK, "validate")
}

func TestReleasedRecordsOpenInEveryFormat(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	lab := releasedLab(t)
	runs := map[string]int{"flapping": 1, "pod_delete": 1, "replica_on_the_holder": 1, "zone_loss": 2}
	for _, from := range [][]string{nil, {"-from=artifacts"}} {
		for _, format := range [][]string{nil, {"-markdown"}, {"-junit"}, {"-csv"}, {"-html"}, {"-history"}} {
			out := printed(t, lab, exitOK, slices.Concat([]string{"report"}, from, format)...)
			for name := range runs {
				// Markdown escapes the underscores.
				if !strings.Contains(strings.ReplaceAll(out, `\`, ""), "cell."+name) {
					t.Errorf("report %q %q lacks cell.%s", from, format, name)
				}
			}
		}
	}
	for name, count := range runs {
		for run := 1; run <= count; run++ {
			out := printed(t, lab, exitOK, "report", "-run="+strconv.Itoa(run), "cell."+name)
			if !strings.Contains(out, "the fault is in place") || !strings.Contains(out, "failed") {
				t.Errorf("run %d of cell.%s has the timeline\n%s", run, name, out)
			}
		}
	}
	if out := printed(t, lab, exitOK, "compare", ".", "artifacts"); !strings.Contains(out, "cell.zone_loss") {
		t.Errorf("compare printed %q", out)
	}
}

func TestReleasedRunsAreExplained(t *testing.T) {
	t.Parallel()
	lab := releasedLab(t)
	var report struct {
		Cells []struct {
			Address string
			Runs    []struct {
				Metrics struct{ Outage float64 }
				Stages  []struct {
					Name    string
					Seconds float64
				}
			}
		}
	}
	if err := json.Unmarshal([]byte(printed(t, lab, exitOK, "report", "-json")), &report); err != nil || len(report.Cells) != 4 {
		t.Fatalf("%d cells, %v", len(report.Cells), err)
	}
	for _, c := range report.Cells {
		for _, run := range c.Runs {
			left := run.Metrics.Outage
			for _, s := range run.Stages {
				if s.Name != "unexplained" {
					left -= s.Seconds
				}
			}
			if len(run.Stages) == 0 || math.Abs(left) > 0.001 {
				t.Errorf("%s: %v leave %v s of the outage", c.Address, run.Stages, left)
			}
		}
	}
	out := printed(t, lab, exitOK, "report", "-run=1", "cell.replica_on_the_holder")
	const story = "7.93s of total loss until east announced the VIP, then 44.97s of partial loss (49% of requests) until the endpoint on west was removed."
	if strings.Count(out, "\n") > 60 || !strings.Contains(strings.Join(strings.Fields(out), " "), story) || strings.Contains(out, "02:42:") {
		t.Errorf("the run reads\n%s", out)
	}
	if all := printed(t, lab, exitOK, "report", "-run=1", "-verbose", "cell.replica_on_the_holder"); !strings.Contains(all, "Successfully acquired lease") {
		t.Errorf("with -verbose, the run reads\n%s", all)
	}
}
