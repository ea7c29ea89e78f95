package providers

import (
	"fmt"

	"vlab/providers/internal/cell/artifact"
	"vlab/schema"
)

// Series names the runs of a cell. Its ID is empty if they never began.
type Series = artifact.Series

// Artifacts is what an apply knows about itself.
type Artifacts struct {
	// Shard counts from 1. Both are zero for an apply of the whole lab.
	Shard, Shards int
	// Cells are those that this apply was to judge, and All those of all shards together.
	Cells []Series
	All   []schema.Addr
	// Configuration is a digest of the evaluated lab, and empty if the apply failed before it had one.
	Configuration string
	// Files are saved beside the records, by name. They must hold no credential.
	Files map[string][]byte
	// Error is what ended the apply, if it failed.
	Error string
}

// SaveArtifacts saves in dir all that is needed to explain the verdicts of an apply, also of one
// that failed. It replaces earlier artifacts there, and refuses to replace any other file.
func (w *Workspace) SaveArtifacts(dir string, a Artifacts) error {
	m := artifact.Manifest{Shard: a.Shard, Shards: a.Shards, Configuration: a.Configuration, Cells: a.Cells, All: a.All, Error: w.Redactor.Text(a.Error)}
	if err := artifact.Save(dir, w.cells.Records(), m, a.Files, w.Redactor); err != nil {
		return fmt.Errorf("cannot save the artifacts in %s: %w", dir, err)
	}
	return nil
}
