package providers

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"strings"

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
	// Configuration is any text that is the same for all shards of a lab and differs when its
	// variables or modules do. Only a digest is saved, which also covers the lab's own HCL files.
	Configuration string
	// Files are saved beside the records, by name. They must hold no credential.
	Files map[string][]byte
	// Error is what ended the apply, if it failed.
	Error string
}

// SaveArtifacts saves in dir all that is needed to explain the verdicts of an apply, also of one
// that failed. It replaces earlier artifacts there, and refuses to replace any other file.
func (w *Workspace) SaveArtifacts(dir string, a Artifacts) error {
	digest, err := w.digest(a.Configuration)
	if err == nil {
		m := artifact.Manifest{Shard: a.Shard, Shards: a.Shards, Configuration: digest, Cells: a.Cells, All: a.All, Error: a.Error}
		err = artifact.Save(dir, w.cells.Records(), m, a.Files)
	}
	if err != nil {
		return fmt.Errorf("cannot save the artifacts in %s: %w", dir, err)
	}
	return nil
}

// digest identifies the lab's HCL, wherever it was checked out and with whichever line ends.
func (w *Workspace) digest(configuration string) (string, error) {
	entries, err := os.ReadDir(w.host.Dir)
	if err != nil {
		return "", err
	}
	sum := sha256.New()
	fmt.Fprintf(sum, "%q", configuration)
	for _, entry := range entries {
		name := entry.Name()
		if entry.IsDir() || filepath.Ext(name) != ".hcl" || strings.HasPrefix(name, ".") || strings.HasSuffix(name, ".vars.hcl") {
			continue
		}
		text, err := os.ReadFile(filepath.Join(w.host.Dir, name))
		if err != nil {
			return "", err
		}
		fmt.Fprintf(sum, "%q%q", name, strings.ReplaceAll(string(text), "\r\n", "\n"))
	}
	return hex.EncodeToString(sum.Sum(nil)), nil
}
