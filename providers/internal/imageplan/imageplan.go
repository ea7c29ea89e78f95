// Package imageplan plans what the blocks that use an image have in common: its content, and its load into a cluster.
package imageplan

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"
	"time"

	"vlab/internal/cluster"
	"vlab/internal/host"
	"vlab/internal/images"
	"vlab/plan"
	"vlab/providers/internal/attr"
	"vlab/schema"
)

// Ref returns the content to plan for a ref, given the image that the resource had before.
// It is empty if only apply can tell. Without a prior resource, Docker is not asked.
func Ref(ctx context.Context, store *images.Store, c *plan.Change, image, prior images.Image) (string, error) {
	if c.Hypothetical { // one ref is taken to mean one content
		return fmt.Sprintf("%x", sha256.Sum256([]byte(image.Source))), nil
	}
	if c.Prior == nil {
		return "", nil
	}
	content, err := store.Content(ctx, image)
	if content == "" && image.Kind == prior.Kind && image.Source == prior.Source {
		content = prior.Content // pruned from Docker, which changes nothing on the nodes
	}
	return content, err
}

// Content stores the planned content, and makes the change an update if that is new.
func Content(c *plan.Change, image images.Image) (changed bool) {
	setting := func(content string) schema.Setting {
		if content == "" {
			return schema.Setting{Path: attr.Content.Name(), Text: schema.UnknownText, Unknown: true}
		}
		return schema.Setting{Path: attr.Content.Name(), Text: images.Short(content)}
	}
	if attr.Content.SetUnknown(c.Planned.Computed); image.Content != "" {
		attr.Content.Set(c.Planned.Computed, image.Content)
	}
	if c.Prior == nil {
		return true
	}
	prior := attr.Content.Get(c.Prior.Computed)
	if image.Content != "" && image.Content == prior {
		return false
	}
	if c.Hypothetical && image.Kind == images.Ref {
		c.Update("its image is now " + image.Source)
	} else if prior != "" {
		c.Update(image.Source+" has other content", schema.Difference{Old: setting(prior), New: setting(image.Content)})
	}
	return true
}

// Load returns the step that loads an image into a cluster, or nil if all its nodes have it.
// The step waits for the cluster and for the image's block, if it has one.
func Load(ctx context.Context, h *host.Host, c *plan.Change, image images.Image, block schema.Addr, into cluster.Cluster) (*plan.Step, error) {
	store := h.Images
	if into.ID != "" && image.Content != "" && !c.Hypothetical && !c.Down(into.Addr) {
		if lacking, err := store.Lacking(ctx, image, into.ID, into.Containers(into.Nodes())); err != nil || len(lacking) == 0 {
			return nil, err
		}
	}
	name, _, _ := strings.Cut(image.Source, "@sha256:")
	id := image.Source
	if image.Kind == images.Build { // one folder may make several images
		id, name = block.String(), block.String()
	}
	if shown := h.Redactor.Value(id); shown != id { // IDs are printed and saved as they are, and must stay distinct
		id = shown + " " + images.Short(fmt.Sprintf("%x", sha256.Sum256([]byte(id))))
	}
	var loaded bool // the step starts only after its work ahead has ended
	load := func(ctx context.Context, image images.Image, in cluster.Cluster, put func(context.Context, images.Image, []string) error) (err error) {
		if loaded {
			return nil
		}
		if image.Content == "" {
			if image, err = store.Resolve(ctx, image); err != nil {
				return err
			}
		}
		err = put(ctx, image, in.Containers(in.Nodes()))
		loaded = err == nil
		return err
	}
	step := &plan.Step{
		ID: "load " + id + " into " + into.Addr.String(), Kind: plan.LoadStep, Addr: into.Addr,
		Title: "load " + name + " into " + into.Addr.String(),
		Noise: plan.Noisy, Estimate: 3 * time.Second,
		Run: func(ctx context.Context, task *plan.Task) error {
			image := image
			if image.Kind == images.Build {
				image.Owner = task.Lab.Get(block).ID
			}
			return load(ctx, image, attr.ClusterOf(task.Lab.Get(into.Addr)), store.Load)
		},
	}
	// A new cluster takes images while it boots, except those that are still to be built.
	if into.ID == "" && image.Kind != images.Build {
		step.Estimate = time.Second
		step.Ahead = func(ctx context.Context, in *plan.Resource) error {
			err := load(ctx, image, attr.ClusterOf(in), store.Preload)
			if err == nil && image == images.Agent() { // the first cell runs it in Docker too
				_, err = store.Provide(ctx, image, in.ID)
			}
			return err
		}
	}
	return c.Share(step, into.Addr, block), nil
}
