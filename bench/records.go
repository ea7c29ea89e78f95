package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
)

// The files of a series, as in docs/formats.md.
const (
	seriesFile   = "series.json"
	runSuffix    = ".run.json"
	eventsSuffix = ".events.jsonl.gz"
)

// records returns one file for each run of a cell, in order.
func records(lab string, c cell, suffix string) ([]string, error) {
	pattern := filepath.Join(lab, ".vlab", "runs", "*-"+c.Series, "*"+suffix)
	paths, _ := filepath.Glob(pattern)
	if len(paths) == 0 {
		return nil, fmt.Errorf("%s has no records at %s", c.Address, pattern)
	}
	return paths, nil
}

func readJSON[T any](path string) (value T, err error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return value, err
	}
	if err := json.Unmarshal(data, &value); err != nil {
		return value, fmt.Errorf("%s: %w", path, err)
	}
	return value, nil
}
