// Package image is the image block: a source of content that its users load where they need it.
package image

import (
	"context"
	"time"

	"github.com/hashicorp/hcl/v2"

	"vlab/internal/images"
	"vlab/internal/lab"
	"vlab/internal/phrase"
	"vlab/plan"
	"vlab/schema"
)

var name = schema.String("name", "The name under which nodes have the image. It changes with the content.")

// Provider implements [plan.Provider].
type Provider struct {
	Host *lab.Host
}

// Type implements [plan.Provider].
func (Provider) Type() *schema.Type {
	return &schema.Type{
		Name:     lab.ImageType,
		Doc:      "A container image from exactly one source. It is loaded into the clusters of the blocks that use it.",
		Args:     schema.Block{Attrs: []schema.Field{lab.ImageRef, lab.ImageArchive, lab.ImageBinary, lab.ImageBuild, lab.Dockerfile}},
		Computed: schema.Block{Attrs: []schema.Field{name, lab.Content, bases, lab.Generation}},
	}
}

// Check implements [plan.Provider].
func (p Provider) Check(r *plan.Resource, _ *plan.Lab) hcl.Diagnostics {
	var sources []schema.Field
	for _, source := range []schema.Attr[string]{lab.ImageRef, lab.ImageArchive, lab.ImageBinary, lab.ImageBuild} {
		if source.IsSet(r.Args) {
			sources = append(sources, source)
		}
	}
	if len(sources) != 1 {
		return hcl.Diagnostics{r.Args.Errorf(nil, "An image needs one source", "Set exactly one of ref, archive, binary and build.")}
	}
	if lab.Dockerfile.IsSet(r.Args) && !lab.ImageBuild.IsSet(r.Args) {
		return hcl.Diagnostics{r.Args.Errorf(lab.Dockerfile, "A Dockerfile needs a folder", "Set build, or remove dockerfile.")}
	}
	if image := lab.ImageOf(r); image.Kind != images.Ref {
		content, err := p.Host.Images.FileContent(image)
		if err != nil {
			return hcl.Diagnostics{r.Args.Errorf(sources[0], "Invalid "+string(image.Kind), "%s", phrase.Sentence(err))}
		}
		lab.Content.Set(r.Computed, content)
	}
	return nil
}

// Refresh implements [plan.Provider]. An image lives nowhere, so nothing can happen to it.
func (Provider) Refresh(context.Context, *plan.Resource, *plan.Lab) (plan.Drift, error) {
	return plan.Drift{}, nil
}

// Plan implements [plan.Provider].
func (p Provider) Plan(ctx context.Context, c *plan.Change) (err error) {
	image := lab.ImageOf(c.Planned)
	if image.Kind == images.Ref {
		var prior images.Image
		if c.Prior != nil {
			prior = lab.ImageOf(c.Prior)
		}
		if image.Content, err = p.Host.PlanRef(ctx, c, image, prior); err != nil {
			return err
		}
	}
	// What was built must not outlast the state's knowledge of it.
	if c.Prior != nil && lab.ImageBuild.IsSet(c.Prior.Args) != (image.Kind == images.Build) {
		c.Replace("its kind of source changed")
	}
	if image, err = p.planGeneration(ctx, c, image); err != nil {
		return err
	}
	lab.PlanContent(c, image)
	if name.SetUnknown(c.Planned.Computed); image.Content != "" {
		name.Set(c.Planned.Computed, image.Tag())
	}
	if c.Action == plan.Keep {
		return nil
	}
	step := &plan.Step{Kind: plan.UpdateStep, Title: "read " + c.Addr.String(), Estimate: time.Second}
	if c.New() {
		step.Kind = plan.CreateStep
	}
	if image.Kind == images.Build {
		step.Title, step.Noise, step.Estimate = "build "+c.Addr.String(), plan.Noisy, 30*time.Second
	}
	step.Run = func(ctx context.Context, task *plan.Task) error {
		image.Owner = task.Resource.ID
		resolved, err := p.Host.Images.Resolve(ctx, image)
		if err != nil {
			return err
		}
		name.Set(task.Resource.Computed, resolved.Tag())
		lab.Content.Set(task.Resource.Computed, resolved.Content)
		return p.noteBases(ctx, task.Resource, image)
	}
	c.Add(step)
	return nil
}

// Delete implements [plan.Provider]. Loaded copies go with their clusters.
func (p Provider) Delete(c *plan.Change) *plan.Step {
	if !lab.ImageBuild.IsSet(c.Prior.Args) {
		return nil
	}
	return &plan.Step{Estimate: time.Second, Run: func(ctx context.Context, task *plan.Task) error {
		return p.Host.Images.RemoveBuilds(ctx, task.Resource.ID)
	}}
}
