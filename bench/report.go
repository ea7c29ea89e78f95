package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// realSeries has the records of real zone losses.
const realSeries = "internal/judge/testdata/format1"

func reportGrowth(flags ...string) func(*bench, context.Context) ([]row, error) {
	// A report exits with 0 only if it has judged as many runs as the series asks for.
	report := func(dir string) command { return vlab(dir, append([]string{"report", "-from=" + dir}, flags...)...) }
	return func(b *bench, ctx context.Context) ([]row, error) {
		many, err := b.series(1000)
		few, fewErr := b.series(100)
		if err := cmp.Or(err, fewErr); err != nil {
			return nil, err
		}
		large, small, err := race(ctx, fewRounds, report(many), report(few))
		if err != nil {
			return nil, err
		}
		return []row{judge("time", large.wall, small.wall, atMost(12)), judge("memory", large.memory, small.memory, atMost(2))}, nil
	}
}

// series returns the folder of one whose runs are copies of the real ones.
func (b *bench) series(runs int) (string, error) {
	summaries, _ := filepath.Glob(filepath.Join(realSeries, "*"+runSuffix))
	if len(summaries) == 0 {
		return "", fmt.Errorf("%s has no runs to copy", realSeries)
	}
	dir, err := b.folder("series")
	if err != nil {
		return "", err
	}
	for i := range runs {
		from, to := strings.TrimSuffix(summaries[i%len(summaries)], runSuffix), filepath.Join(dir, fmt.Sprintf("e1-%03d", i+1))
		if err := cmp.Or(copyFile(from+runSuffix, to+runSuffix), copyFile(from+eventsSuffix, to+eventsSuffix)); err != nil {
			return "", err
		}
	}
	series, err := readJSON[map[string]json.RawMessage](filepath.Join(realSeries, seriesFile))
	if err != nil {
		return "", err
	}
	series["runs"] = json.RawMessage(strconv.Itoa(runs))
	data, err := json.Marshal(series)
	if err != nil {
		return "", err
	}
	return dir, os.WriteFile(filepath.Join(dir, seriesFile), data, 0o600)
}

func copyFile(from, to string) error {
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return os.WriteFile(to, data, 0o600)
}
