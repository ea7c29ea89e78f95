package main

import (
	"compress/gzip"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"time"
)

func (b *bench) lateness(ctx context.Context) ([]row, error) {
	// every is as in labs/live.
	const every, bound seconds = 0.001, 0.005
	a, err := b.liveCell(ctx, "lateness")
	if err != nil {
		return nil, err
	}
	// Void runs count too, for lateness is what voids them.
	paths, err := records(b.live.dir, a.cell, eventsSuffix)
	if err != nil {
		return nil, err
	}
	var all []seconds
	for _, path := range paths {
		late, err := readLateness(path)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		all = append(all, late...)
	}
	if len(all) == 0 {
		return nil, fmt.Errorf("%s recorded no request", a.cell.Address)
	}
	p99 := quantile(all, 0.99)
	return []row{{
		name: "p99", ours: p99.String(), peer: "every " + every.String(), target: "under " + bound.String(), verdict: verdict(p99 < bound),
		note: fmt.Sprintf("of %d requests, with a median of %s and at most %s", len(all), quantile(all, 0.5), slices.Max(all)),
	}}, nil
}

// readLateness returns that of each request in a run's events.
func readLateness(path string) (late []seconds, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	events, err := gzip.NewReader(file)
	if err != nil {
		return nil, err
	}
	for in := json.NewDecoder(events); in.More(); {
		var e struct{ Request *struct{ Late time.Duration } }
		if err := in.Decode(&e); err != nil {
			return nil, err
		}
		if e.Request != nil {
			late = append(late, secondsOf(e.Request.Late))
		}
	}
	return late, nil
}
