// Package artifact saves an apply's records in a folder that can leave the machine, and merges
// such folders again. docs/reports.md describes the files.
package artifact

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"vlab/internal/record"
	"vlab/schema"
)

const (
	// format is the version of the manifests that this code writes.
	format       = 1
	manifestFile = "vlab-artifacts.json"
	runsFolder   = "runs"
)

// Manifest says what an apply was to judge, and what it saved.
type Manifest struct {
	FormatVersion int `json:"format_version"`
	// Saved is when the apply wrote the manifest. Release 0.1.0 has neither it nor a build.
	Saved time.Time    `json:"saved,omitzero"`
	Build record.Build `json:"build,omitzero"`
	// Shard counts from 1. An apply of the whole lab is shard 1 of 1.
	Shard  int `json:"shard"`
	Shards int `json:"shards"`
	// Configuration is a digest that the shards of one lab have in common.
	Configuration string   `json:"configuration"`
	Cells         []Series `json:"cells"`
	// Images has the content of each image that was named by a tag.
	Images map[string]string `json:"images,omitempty"`
	// All has the cells and searches of all shards together.
	All []schema.Addr `json:"all"`
	// Error is what ended the apply, if it failed.
	Error string `json:"error,omitempty"`
	// Files are vlab's own in the folder, with slashes. Complete is set when all are written.
	Files    []string `json:"files"`
	Complete bool     `json:"complete"`
}

// Series names the records of a cell or a search.
type Series struct {
	Address schema.Addr `json:"address"`
	// ID is empty if the series never began.
	ID string `json:"series"`
}

func (s Series) dir(root string) record.Dir { return record.DirOf(root, s.Address, s.ID) }

// readManifest returns [fs.ErrNotExist] for a folder without artifacts.
func readManifest(dir string) (*Manifest, error) {
	path := filepath.Join(dir, manifestFile)
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var m Manifest
	// A newer format may not fit the fields, so its version is looked at before the error.
	err = json.Unmarshal(data, &m)
	if m.FormatVersion > format {
		return nil, fmt.Errorf("a newer vlab wrote %s in format %d, and this one reads up to %d. Upgrade vlab", path, m.FormatVersion, format)
	}
	if err == nil {
		err = m.check()
	}
	if err != nil {
		return nil, fmt.Errorf("%s is damaged: %w", path, err)
	}
	return &m, nil
}

func (m *Manifest) check() error {
	if m.FormatVersion < 1 {
		return errors.New("it has no format_version")
	}
	if m.Shard < 1 || m.Shard > m.Shards {
		return fmt.Errorf("there is no shard %d/%d", m.Shard, m.Shards)
	}
	for _, name := range m.Files {
		if !filepath.IsLocal(name) {
			return fmt.Errorf("the file %q is outside the folder", name)
		}
	}
	for _, s := range m.Cells {
		if s.ID != "" && filepath.Base(s.ID) != s.ID {
			return fmt.Errorf("%q is not the ID of a series", s.ID)
		}
	}
	return nil
}
