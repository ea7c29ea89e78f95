package lab

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"vlab/internal/agent"
	"vlab/internal/atomicfile"
	"vlab/plan"
)

// journal is the undo of the fault that may be in place on a cluster. See docs/formats.md.
type journal struct {
	FormatVersion int `json:"format_version"`
	// Undo has the actions for each container.
	Undo map[string][]agent.Action `json:"undo"`
}

const journalFormat = 1

func (h *Host) journalPath(c Cluster) string { return h.Data("undo", c.ID+".json") }

// Journal stores how to undo a fault, by container, before it is injected.
func (h *Host) Journal(c Cluster, undo map[string][]agent.Action) error {
	return atomicfile.WriteJSON(h.journalPath(c), journal{journalFormat, undo})
}

// Journalled reports whether a fault may still be in place on the cluster.
func (h *Host) Journalled(c Cluster) bool {
	_, err := os.Stat(h.journalPath(c))
	return !errors.Is(err, fs.ErrNotExist)
}

// ClearJournal says that no fault is in place on the cluster.
func (h *Host) ClearJournal(c Cluster) error {
	if err := os.Remove(h.journalPath(c)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// Tidy removes a cluster's probes and finishes the undo in its journal, if there are any.
func (h *Host) Tidy(ctx context.Context, c Cluster) error {
	if err := h.RemoveAgents(ctx, c); err != nil {
		return err
	}
	data, err := os.ReadFile(h.journalPath(c))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	var j journal
	if err == nil {
		err = json.Unmarshal(data, &j)
	}
	if err == nil && j.FormatVersion != journalFormat {
		err = fmt.Errorf("it has format %d, and this vlab reads %d", j.FormatVersion, journalFormat)
	}
	if err != nil {
		return fmt.Errorf("a fault may be in place on %s, but %s cannot be read: %w. Use the vlab that wrote it, or -replace the cluster",
			c.Addr, h.journalPath(c), err)
	}
	if err := h.replay(ctx, j); err != nil {
		return cmp.Or[error](context.Cause(ctx), &plan.Spoiled{Addr: c.Addr, Err: fmt.Errorf("THE FAULT IS STILL IN PLACE, for its undo failed: %w", err)})
	}
	return h.ClearJournal(c)
}

func (h *Host) replay(ctx context.Context, j journal) (failed error) {
	for container, actions := range j.Undo {
		for _, action := range actions {
			if action.EndDelays {
				continue // they ended with their probe
			}
			command := action.Command
			if action.Signal != "" {
				command = []string{"sh", "-c", `kill -s "$1" -- -1`, "sh", string(action.Signal)}
			}
			limited, cancel := context.WithTimeoutCause(ctx, agent.ActionLimit, fmt.Errorf("%s did not end in %s", command[0], agent.ActionLimit))
			_, err := h.Docker.Exec(limited, container, strings.NewReader(action.Stdin), command...)
			cancel()
			failed = errors.Join(failed, err)
		}
	}
	return failed
}
