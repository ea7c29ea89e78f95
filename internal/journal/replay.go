package journal

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"vlab/internal/agent"
)

// Nodes reaches a cluster's nodes without their agents.
type Nodes interface {
	// Marked reports whether an injection still has its mark in [agent.MarkDir].
	Marked(ctx context.Context, container, id string) (bool, error)
	Perform(ctx context.Context, container string, a agent.Action) error
	Unmark(ctx context.Context, container, id string) error
}

// Replay undoes the entries, last first, on each node that still has their mark. It tries everything despite
// errors, and unmarks what succeeded. The nodes' agents must have ended, or an undo could run twice.
func Replay(ctx context.Context, entries []Entry, nodes Nodes) (failed error) {
	for _, entry := range slices.Backward(entries) {
		for _, container := range slices.Sorted(maps.Keys(entry.Undo)) {
			if err := replayOn(ctx, container, entry, nodes); err != nil {
				failed = errors.Join(failed, fmt.Errorf("on %s: %w", container, err))
			}
		}
	}
	return failed
}

func replayOn(ctx context.Context, container string, entry Entry, nodes Nodes) (err error) {
	if entry.ID != "" {
		// A mark that cannot be read may be gone, so its undo waits for the next replay.
		if marked, err := nodes.Marked(ctx, container, entry.ID); err != nil || !marked {
			return err
		}
	}
	for _, action := range entry.Undo[container] {
		err = errors.Join(err, nodes.Perform(ctx, container, action))
	}
	if err != nil || entry.ID == "" {
		return err
	}
	return nodes.Unmark(ctx, container, entry.ID)
}
