// Package journal stores the undo of each fault that may be in place, so that vlab can finish what an agent
// could not. See docs/formats.md.
package journal

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"vlab/internal/agent"
	"vlab/internal/atomicfile"
)

// Entry is the undo of one injection.
type Entry struct {
	// ID is the [agent.Fault]'s. It is empty in an entry from format 1, which had no marks.
	ID string `json:"id"`
	// Undo has the actions for each container.
	Undo map[string][]agent.Action `json:"undo"`
}

// File is the path of a cluster's journal.
type File string

const format = 2

type document struct {
	FormatVersion int     `json:"format_version"`
	Injections    []Entry `json:"injections"`
}

// Save replaces the file atomically with entries, oldest first. Without any, it removes the file.
func (f File) Save(entries []Entry) error {
	if len(entries) > 0 {
		return atomicfile.WriteJSON(string(f), document{format, entries})
	}
	if err := os.Remove(string(f)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// Exists reports whether a fault may still be in place. It is true unless the file is known to be missing.
func (f File) Exists() bool {
	_, err := os.Stat(string(f))
	return !errors.Is(err, fs.ErrNotExist)
}

// Load returns the entries, oldest first. A missing file has none.
func (f File) Load() ([]Entry, error) {
	data, err := os.ReadFile(string(f))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	entries, err := decode(data)
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", f, err)
	}
	return entries, nil
}

func decode(data []byte) ([]Entry, error) {
	// The version comes first, because a later format may give the other fields other types.
	var header struct {
		Version int `json:"format_version"`
	}
	if err := json.Unmarshal(data, &header); err != nil {
		return nil, err
	}
	switch {
	case header.Version > format:
		return nil, fmt.Errorf("it has format %d, from a later vlab, and this one reads up to %d", header.Version, format)
	case header.Version < 1:
		return nil, errors.New("it has no valid format_version")
	case header.Version == 1:
		var only Entry
		err := json.Unmarshal(data, &only)
		return []Entry{{Undo: only.Undo}}, err
	}
	var doc document
	err := json.Unmarshal(data, &doc)
	for _, entry := range doc.Injections {
		if entry.ID != "" {
			err = errors.Join(err, agent.CheckID(entry.ID))
		}
	}
	return doc.Injections, err
}
