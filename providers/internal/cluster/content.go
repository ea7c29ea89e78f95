package cluster

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/hashicorp/hcl/v2"

	"vlab/internal/cluster"
	"vlab/internal/docker"
	"vlab/internal/images"
	"vlab/internal/phrase"
	"vlab/plan"
	"vlab/schema"
)

// A cluster is made of its node image and its mounts. Nobody can tell what in it has read a mount,
// so other content in either takes a new cluster.

// readMounts computes the content of each mount.
func (p Provider) readMounts(r *plan.Resource) (diags hcl.Diagnostics) {
	contents := map[string]string{}
	for _, m := range mount.All(r.Args) {
		l, err := listMount(p.Host.Files, m)
		if err == nil {
			contents[nodePath.Get(m)], err = l.digest()
		}
		if err != nil {
			diags = append(diags, m.Errorf(hostPath, "Cannot read a mount",
				"%s Its content is an input of the cells. Mount less, or list in ignore what no result depends on.", phrase.Sentence(err)))
		}
	}
	mountContents.Set(r.Computed, contents)
	return diags
}

// planMounts replaces a cluster whose mounts are no longer what it was made with.
func (p Provider) planMounts(ctx context.Context, c *plan.Change) error {
	if c.New() {
		return nil
	}
	before, after := mountContents.Get(c.Prior.Computed), mountContents.Get(c.Planned.Computed)
	if maps.Equal(before, after) {
		return nil
	}
	for _, m := range mount.All(c.Planned.Args) {
		node := nodePath.Get(m)
		old, recorded := before[node]
		changed := old != after[node]
		if !recorded { // by 0.1.0
			var err error
			if changed, err = p.modifiedSinceCreation(ctx, resourceOf(c.Prior), m); err != nil {
				return err
			}
		}
		if changed {
			path := fmt.Sprintf("%s[%q]", mountContents.Name(), node)
			c.Diffs = append(c.Diffs, schema.Difference{
				Old: schema.Setting{Path: path, Text: images.Short(old)}, New: schema.Setting{Path: path, Text: images.Short(after[node])},
			})
			c.Replace("its mount " + hostPath.Get(m) + " has other content")
		}
	}
	return nil
}

func (p Provider) modifiedSinceCreation(ctx context.Context, c resource, m *schema.Values) (bool, error) {
	l, err := listMount(p.Host.Files, m)
	if err != nil {
		return false, err
	}
	origin, err := p.Host.Docker.Origin(ctx, c.Container(cluster.ControlPlane))
	// Docker makes a missing folder only when the container starts, a moment after its creation.
	const start = 5 * time.Second
	return l.modified.After(origin.Created.Add(start)), err
}

// imageMoved reports whether the node image's name now stands for another image than the nodes run.
// One that has been pruned changes nothing.
func (p Provider) imageMoved(ctx context.Context, c resource, found inspection) (bool, error) {
	if slices.ContainsFunc(found.containers, func(node docker.Container) bool {
		return node.Name == c.Container(cluster.ControlPlane) && node.Image == nodeImage.Get(c.Args)
	}) {
		return false, nil
	}
	now, err := p.Host.Docker.ImageID(ctx, nodeImage.Get(c.Args))
	if err != nil || now == "" {
		return false, err
	}
	origin, err := p.Host.Docker.Origin(ctx, c.Container(cluster.ControlPlane))
	return origin.Image != "" && origin.Image != now, err
}
