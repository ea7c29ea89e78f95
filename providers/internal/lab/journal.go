package lab

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"vlab/internal/atomicfile"
	"vlab/internal/probe"
)

// journal is the undo of the fault that may be in place on a cluster. See docs/formats.md.
type journal struct {
	FormatVersion int `json:"format_version"`
	// Undo has the actions for each container.
	Undo map[string][]probe.Action `json:"undo"`
}

const journalFormat = 1

func (h *Host) journalPath(c Cluster) string { return h.Data("undo", c.ID+".json") }

// Journal stores how to undo a fault, by container, before it is injected.
func (h *Host) Journal(c Cluster, undo map[string][]probe.Action) error {
	return atomicfile.WriteJSON(h.journalPath(c), journal{journalFormat, undo})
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
	if err := h.RemoveProbes(ctx, c); err != nil {
		return err
	}
	data, err := os.ReadFile(h.journalPath(c))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err == nil {
		err = h.replay(ctx, data)
	}
	if err != nil {
		return fmt.Errorf("cannot undo the last fault on %s: %w. Make the cluster anew with -replace=%s", c.Addr, err, shellescape.Quote(c.Addr.String()))
	}
	return h.ClearJournal(c)
}

// RemoveProbes removes the probe containers that belong to a cluster.
func (h *Host) RemoveProbes(ctx context.Context, c Cluster) error {
	probes, err := h.Docker.Containers(ctx, c.Label())
	if err != nil {
		return err
	}
	return h.Docker.Remove(ctx, probes...)
}

func (h *Host) replay(ctx context.Context, data []byte) error {
	var j journal
	if err := json.Unmarshal(data, &j); err != nil {
		return err
	}
	if j.FormatVersion != journalFormat {
		return fmt.Errorf("its journal has format %d, and this vlab reads %d", j.FormatVersion, journalFormat)
	}
	for container, actions := range j.Undo {
		for _, action := range actions {
			command := action.Command
			if action.Signal != "" {
				command = []string{"sh", "-c", `kill -s "$1" -- -1`, "sh", string(action.Signal)}
			}
			if _, err := h.Docker.Exec(ctx, container, strings.NewReader(action.Stdin), command...); err != nil {
				return err
			}
		}
	}
	return nil
}
