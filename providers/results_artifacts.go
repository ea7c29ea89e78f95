package providers

import (
	"errors"
	"fmt"
	"maps"
	"strings"
	"time"

	"vlab/internal/artifact"
	"vlab/internal/images"
	"vlab/plan"
	"vlab/providers/internal/attr"
	"vlab/providers/internal/cell"
	huntblock "vlab/providers/internal/hunt"
	tuneblock "vlab/providers/internal/tune"
	"vlab/schema"
)

// Artifacts is what an apply knows about itself.
type Artifacts struct {
	// Shard counts from 1. Both are zero for an apply of the whole lab.
	Shard, Shards int
	// Cells are the cells and searches that this apply was to judge, and All those of all shards together.
	Cells []artifact.Series
	All   []schema.Addr
	// Configuration is a digest of the evaluated lab, and empty if the apply failed before it had one.
	Configuration string
	// Reached is the lab as far as the apply got, or nil.
	Reached *plan.Lab
	// Files are saved beside the records, by name. They must hold no credential.
	Files map[string][]byte
	// Error is what ended the apply, if it failed.
	Error string
}

// SaveArtifacts saves in dir all that is needed to explain the verdicts of an apply, also of one
// that failed. It replaces earlier artifacts there, and refuses to replace any other file.
func (w *Workspace) SaveArtifacts(dir string, a Artifacts) error {
	m := artifact.Manifest{
		Saved: time.Now(), Build: w.host.Build, Shard: a.Shard, Shards: a.Shards,
		Configuration: a.Configuration, Cells: a.Cells, All: a.All, Error: w.Redactor.Text(a.Error),
	}
	var err error
	if a.Reached != nil {
		m.Images, err = w.taggedImages(a.Reached)
	}
	if err := errors.Join(err, artifact.Save(dir, w.cells.Records(), m, a.Files, w.Redactor)); err != nil {
		return fmt.Errorf("cannot save the artifacts in %s: %w", dir, err)
	}
	return nil
}

// taggedImages returns what each tag in a lab stood for. The digest of the configuration has the
// content of all other images.
func (w *Workspace) taggedImages(in *plan.Lab) (map[string]string, error) {
	contents, files := map[string]string{}, map[string]bool{}
	for _, r := range in.Ready().All() {
		switch r.Addr.Type {
		case attr.ClusterType:
			contents[attr.NodeImage.Get(r.Args)] = attr.NodeContent.Get(r.Computed)
		case attr.KubeVIPType:
			contents[attr.ImageSource.Get(r.Computed)] = attr.Content.Get(r.Computed)
		case attr.ImageType:
			image := attr.ImageOf(r)
			contents[image.Source], files[image.Source] = image.Content, image.Kind != images.Ref
		case cell.TypeName, tuneblock.TypeName, huntblock.TypeName:
			refs, err := w.cells.Refs(r)
			if err != nil {
				return nil, err
			}
			for _, ref := range refs {
				contents[ref.Source] = ref.Content
			}
		}
	}
	maps.DeleteFunc(contents, func(ref, content string) bool { return content == "" || files[ref] || strings.Contains(ref, "@") })
	return contents, nil
}
