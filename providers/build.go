package providers

import (
	"context"
	"maps"
	"slices"
	"sync"

	"vlab/internal/gittree"
	"vlab/internal/record"
)

// opened is the files and folders that a lab's blocks have read.
type opened struct {
	mu    sync.Mutex
	paths map[string]bool
}

// locate is the [schema.Locator] of the lab as it is now.
func (o *opened) locate(path string) (string, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.paths[path] = true
	return path, nil
}

func (o *opened) all() []string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return slices.Collect(maps.Keys(o.paths))
}

// Checkout returns the lab's commit, if it has one. The lab's files are those in its folder, those
// that its blocks have read so far, and more.
func (w *Workspace) Checkout(ctx context.Context, more []string) (record.Build, error) {
	head, err := gittree.ReadHead(ctx, w.host.Dir)
	paths := append(w.opened.all(), w.host.Dir)
	for _, name := range more {
		paths = append(paths, w.host.Path(name))
	}
	return record.Build{Commit: head.Commit, Modified: head.Modified(paths, w.host.Data())}, err
}

// SetBuild gives a build to the runs and the artifacts from now on. It must come after planning, which finds the secrets.
func (w *Workspace) SetBuild(b record.Build) {
	b.Label = w.Redactor.Text(b.Label)
	w.host.Build = b
}
