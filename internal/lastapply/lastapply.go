// Package lastapply stores how a lab's last apply ended and which of its cells had a current result
// then, so that a report can tell without the state. docs/formats.md describes the files.
package lastapply

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"vlab/internal/atomicfile"
	"vlab/schema"
)

const (
	// format is the version of the file that this code writes.
	format  = 1
	file    = "last-apply.json"
	running = "applying"
)

// Apply is the last apply of a lab. It is zero if none has been stored.
type Apply struct {
	FormatVersion int `json:"format_version"`
	// Error is what ended the apply, if it failed.
	Error string `json:"error,omitempty"`
	// HCL and Cells are those of the last apply that got as far as a plan. HCL is from [schema.Config.Fingerprint].
	HCL   string `json:"hcl"`
	Cells []Cell `json:"cells"`
}

// Cell is a declared cell or search. It has either a Series or a Reason.
type Cell struct {
	Address schema.Addr `json:"address"`
	// Series is the ID of its current result, and Configuration a digest of all that it was measured with.
	Series        string `json:"series,omitempty"`
	Configuration string `json:"configuration,omitempty"`
	// Reason says why it has no current result.
	Reason string `json:"reason,omitempty"`
	// Outdated is the ID of its newest series, if that answers another question than the cell now asks.
	Outdated string `json:"outdated,omitempty"`
}

// Dir is the folder in which vlab keeps a lab's files.
type Dir string

func (d Dir) path(name string) string { return filepath.Join(string(d), name) }

// Exists reports whether vlab has stored anything of the lab.
func (d Dir) Exists() bool {
	_, err := os.Stat(string(d))
	return !errors.Is(err, fs.ErrNotExist)
}

// Begin marks an apply as under way until [Dir.End] or cancel. The mark is an empty file, which fits on a full disk.
func (d Dir) Begin() (cancel func() error, err error) {
	if d.Unended() {
		return func() error { return nil }, nil
	}
	return d.unmark, os.WriteFile(d.path(running), nil, 0o644)
}

// Unended reports whether an apply is under way or was killed.
func (d Dir) Unended() bool {
	_, err := os.Stat(d.path(running))
	return !errors.Is(err, fs.ErrNotExist)
}

func (d Dir) unmark() error { return os.RemoveAll(d.path(running)) }

// Save stores how far an apply has got.
func (d Dir) Save(a Apply) error {
	a.FormatVersion = format
	return atomicfile.WriteJSON(d.path(file), a)
}

// End stores an apply that is over.
func (d Dir) End(a Apply) error {
	if err := d.Save(a); err != nil {
		return err
	}
	return d.unmark()
}

// ErrDamaged is the error for a file that the next apply may overwrite.
var ErrDamaged = errors.New("is damaged")

// Read returns what was last stored.
func (d Dir) Read() (a Apply, err error) {
	data, err := os.ReadFile(d.path(file))
	if errors.Is(err, fs.ErrNotExist) {
		return a, nil
	} else if err != nil {
		return a, err
	}
	// A newer format may not fit the fields, so its version is looked at before the error.
	switch err := json.Unmarshal(data, &a); {
	case a.FormatVersion > format:
		return Apply{}, fmt.Errorf("a newer vlab wrote %s in format %d, and this one reads up to %d. Upgrade vlab", d.path(file), a.FormatVersion, format)
	case err != nil || a.FormatVersion < 1:
		return Apply{}, fmt.Errorf("%s %w. The next apply writes it again", d.path(file), ErrDamaged)
	}
	return a, nil
}
