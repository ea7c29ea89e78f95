package manifest

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"vlab/internal/cluster"
	"vlab/internal/images"
	"vlab/internal/kube"
	"vlab/internal/phrase"
	"vlab/plan"
	"vlab/providers/internal/attr"
	"vlab/providers/internal/imageplan"
	"vlab/providers/internal/rollout"
)

func checkInjected(r *plan.Resource, planned *plan.Lab) (diags hcl.Diagnostics) {
	refuse := func(summary, format string, args ...any) hcl.Diagnostics {
		return hcl.Diagnostics{r.Args.Errorf(attr.InjectedImages, summary, format, args...)}
	}
	blocks, seen := attr.InjectedImages.Get(r.Args), map[string]string{}
	for _, written := range slices.Sorted(maps.Keys(blocks)) {
		name := kube.ImageName(written)
		switch err := images.CheckRef(written); {
		case err != nil:
			return refuse("Invalid image name", "%s", phrase.Sentence(err))
		case strings.Contains(written, "@"):
			return refuse("An injected image has a digest", "A loaded copy has another digest than %s. Have the webhook write a tag.", written)
		case planned.Get(blocks[written]) == nil:
			return refuse("Invalid reference", "Refer to %s itself, not to a copy of its attributes.", blocks[written])
		case seen[name] != "":
			return refuse("Two names for one image", "To a node, %s is %s. Remove one.", written, seen[name])
		case strings.HasSuffix(name, ":latest"):
			diags = append(diags, r.Args.Warnf(attr.InjectedImages, "Pods may pass over this image",
				"%s has the tag latest, whose pull policy is Always unless the webhook sets another. Write the whole name, with another tag if you can.", written))
		}
		seen[name] = written
		claim := plan.Claim{Home: r.Args.Home(), Name: "the injected image " + name}
		if others := planned.Claimants(claim); others != nil {
			return refuse("Two manifests with one injected image", "%s has %s too, and a node has one image of a name. Keep it in one.", others[0].Addr, written)
		}
		r.Claims = append(r.Claims, claim)
	}
	return diags
}

// planInjected makes the change an update if a node lacks an injected image under its name, and returns the loads.
func (p Provider) planInjected(ctx context.Context, c *plan.Change) (loads []*plan.Step, err error) {
	in, blocks := attr.HomeOf(c.Planned, c.Lab), attr.InjectedBy(c.Planned)
	for _, name := range slices.Sorted(maps.Keys(blocks)) {
		block := blocks[name]
		if c.DependOn(block); c.Action == plan.Keep && !c.SeeksDrift() {
			continue
		}
		image := attr.ImageOf(c.Lab.Get(block))
		load, err := imageplan.Load(ctx, p.Host, c, image, block, in)
		if err != nil {
			return nil, err
		}
		if load != nil && !slices.Contains(loads, load) {
			loads = append(loads, load)
		}
		if load != nil || c.Action == plan.Keep && !p.Host.Images.HasAlias(ctx, image, name, in.Containers(in.Nodes())) {
			c.Update("a node lacks " + block.String() + " under the name " + name)
		}
	}
	return loads, nil
}

// nameInjected gives the loaded images their names. Pods that run other content under those are replaced with the rollout.
func (p Provider) nameInjected(ctx context.Context, conn *cluster.Conn, task *plan.Task) error {
	nodes := conn.Cluster.Containers(conn.Cluster.Nodes())
	for name, block := range attr.InjectedBy(task.Resource) {
		image := attr.ImageOf(task.Lab.Get(block))
		if p.Host.Images.HasAlias(ctx, image, name, nodes) {
			continue
		}
		if err := rollout.ChangeImage(ctx, conn.Client, name, func() error { return p.Host.Images.Alias(ctx, image, name, nodes) }); err != nil {
			return err
		}
	}
	return nil
}

// dropping returns a step's work, before which the nodes lose the names that a change has left to no manifest. A lab
// must not work only because of its past.
func (p Provider) dropping(c *plan.Change, work func(context.Context, *plan.Task) error) func(context.Context, *plan.Task) error {
	return func(ctx context.Context, task *plan.Task) error {
		in, kept, dropped := attr.HomeOf(task.Resource, task.Lab), attr.InjectedBy(c.Planned), attr.InjectedBy(c.Prior)
		for _, other := range task.Reached.Residents(in.Addr) {
			if other.Addr != c.Addr {
				maps.Copy(kept, attr.InjectedBy(other))
			}
		}
		for name := range kept {
			delete(dropped, name)
		}
		if err := p.Host.Images.Unalias(ctx, slices.Sorted(maps.Keys(dropped)), in.Containers(in.Nodes())); err != nil {
			return err
		}
		return work(ctx, task)
	}
}
