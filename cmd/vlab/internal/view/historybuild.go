package view

// This file has what all formats say about a build.

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"vlab/internal/judge"
	"vlab/internal/record"
)

// buildName is one line, such as "nightly 42 (3f2a9c1d, modified)". It is empty for the zero build.
func buildName(b record.Build) string {
	const shortCommit = 8
	commit := b.Commit[:min(len(b.Commit), shortCommit)]
	if b.Modified {
		commit += ", modified"
	}
	if b.Label != "" && commit != "" {
		return flat(b.Label + " (" + commit + ")")
	}
	return flat(b.Label + commit)
}

// buildsOf names the builds that measured a cell. If there are several, it gives the runs of each.
func buildsOf(c judge.Cell) (facts []fact) {
	builds := each(c.Runs, func(run judge.Run) record.Build { return run.Record.Build })
	for first := 0; first < len(builds); {
		end := first + 1
		for end < len(builds) && builds[end] == builds[first] {
			end++
		}
		name := buildName(builds[first])
		if end-first < len(builds) {
			runs := fmt.Sprintf("runs %d to %d", first+1, end)
			if end-first == 1 {
				runs = fmt.Sprintf("run %d", end)
			}
			name = runs + ": " + cmp.Or(name, "not recorded")
		}
		if name != "" {
			facts = append(facts, fact{"build", name})
		}
		first = end
	}
	return facts
}

// buildsText names a cell's builds in one line.
func buildsText(c judge.Cell) string {
	names := each(c.Runs, func(run judge.Run) string { return buildName(run.Record.Build) })
	return strings.Join(slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "" }), "; ")
}

type buildJSON struct {
	Commit   *string `json:"commit"`
	Modified bool    `json:"modified"`
	Label    *string `json:"label"`
}

// buildToJSON returns nil for the zero build.
func buildToJSON(b record.Build) *buildJSON {
	if b == (record.Build{}) {
		return nil
	}
	return &buildJSON{orNull(b.Commit), b.Modified, orNull(b.Label)}
}
