package main

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
)

// line is one measurement, which may yield several rows.
type line struct {
	name    string
	needs   need
	measure func(*bench, context.Context) ([]row, error)
}

// need is what a line takes beside bin/vlab.
type need int

const (
	nothing need = iota
	openTofu
	docker
)

// skipped is the error of a line that needs something that is not here.
type skipped string

func (s skipped) Error() string { return string(s) }

// lines returns all lines in the order in which they must run: first-answer makes the live lab, which
// those up to hold share, and an example removes it to have the host to itself.
func lines() ([]line, error) {
	all := []line{
		{"plan-1000", openTofu, (*bench).planOfMany},
		{"plan-10000", nothing, (*bench).planGrowth},
		{"plan-quickstart", openTofu, (*bench).planOfQuickstart},
		{"plan-tune", nothing, (*bench).planOfTune},
		scale("manifests", 1000),
		scale("objects", 2000),
		scale("cells", 5000),
		scale("toset", 20_000),
		scale("list", 20_000),
		scale("functions", 20_000),
		{"report-text", nothing, reportGrowth()},
		{"report-html", nothing, reportGrowth("-html")},
		{"first-answer", docker, (*bench).firstAnswer},
		{"no-changes", docker, (*bench).planWithoutChanges},
		{"zone-losses", docker, (*bench).zoneLosses},
		{"probe-cpu", docker, (*bench).probeCPU},
		{"lateness", docker, (*bench).lateness},
		{"hold", docker, (*bench).holds},
		{"tune", docker, (*bench).tune},
	}
	files, _ := filepath.Glob("examples/*/*.hcl")
	if len(files) == 0 {
		return nil, errors.New("there are no examples here: run make bench in the repository's root")
	}
	for _, file := range files {
		// A search lasts as long as its budget allows, so there is no estimate to judge.
		if dir := filepath.Dir(file); dir != "examples/tune" && dir != "examples/hunt" {
			all = append(all, line{"estimate/" + filepath.Base(dir), docker, estimateOf(dir)})
		}
	}
	return slices.CompactFunc(all, func(a, b line) bool { return a.name == b.name }), nil
}
