// Package image is the image block: a source of content that its users load where they need it.
package image

import (
	"context"
	"time"

	"github.com/hashicorp/hcl/v2"

	"vlab/internal/host"
	"vlab/internal/images"
	"vlab/internal/phrase"
	"vlab/plan"
	"vlab/providers/internal/attr"
	"vlab/providers/internal/imageplan"
	"vlab/schema"
)

var name = schema.String("name", "The image's name on the nodes. The name changes whenever the content does.")

// Provider implements [plan.Provider].
type Provider struct {
	Host *host.Host
}

// Type implements [plan.Provider].
func (Provider) Type() *schema.Type {
	return &schema.Type{
		Name: attr.ImageType,
		Doc: "A [container image](installs.md#images). Give exactly one source: `ref`, `archive`, `binary` or `build`. " +
			"vlab loads the image into the cluster of each block that uses it.",
		Args:     schema.Block{Attrs: []schema.Field{attr.ImageRef, attr.ImageArchive, attr.ImageBinary, attr.ImageBuild, attr.Dockerfile}},
		Computed: schema.Block{Attrs: []schema.Field{name, attr.Content, bases, attr.Generation}},
	}
}

// Check implements [plan.Provider].
func (p Provider) Check(r *plan.Resource, _ *plan.Lab) hcl.Diagnostics {
	var sources []schema.Field
	for _, source := range []schema.Attr[string]{attr.ImageRef, attr.ImageArchive, attr.ImageBinary, attr.ImageBuild} {
		if source.IsSet(r.Args) {
			sources = append(sources, source)
		}
	}
	if len(sources) != 1 {
		return hcl.Diagnostics{r.Args.Errorf(nil, "An image needs one source", "Set exactly one of ref, archive, binary and build.")}
	}
	if attr.Dockerfile.IsSet(r.Args) && !attr.ImageBuild.IsSet(r.Args) {
		return hcl.Diagnostics{r.Args.Errorf(attr.Dockerfile, "A Dockerfile needs a folder", "Set build, or remove dockerfile.")}
	}
	if image := attr.ImageOf(r); image.Kind != images.Ref {
		content, err := p.Host.Images.FileContent(image)
		if err != nil {
			return hcl.Diagnostics{r.Args.Errorf(sources[0], "Invalid "+string(image.Kind), "%s", phrase.Sentence(err))}
		}
		attr.Content.Set(r.Computed, content)
	}
	return nil
}

// Refresh implements [plan.Provider]. An image lives nowhere, so nothing can happen to it.
func (Provider) Refresh(context.Context, *plan.Resource, *plan.Lab) (plan.Drift, error) {
	return plan.Drift{}, nil
}

// Plan implements [plan.Provider].
func (p Provider) Plan(ctx context.Context, c *plan.Change) (err error) {
	image := attr.ImageOf(c.Planned)
	if image.Kind == images.Ref {
		var prior images.Image
		if c.Prior != nil {
			prior = attr.ImageOf(c.Prior)
		}
		if image.Content, err = imageplan.Ref(ctx, p.Host.Images, c, image, prior); err != nil {
			return err
		}
	}
	// What was built must not outlast the state's knowledge of it.
	if c.Prior != nil && attr.ImageBuild.IsSet(c.Prior.Args) != (image.Kind == images.Build) {
		c.Replace("its kind of source changed")
	}
	if image, err = p.planGeneration(ctx, c, image); err != nil {
		return err
	}
	imageplan.Content(c, image)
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
		step.FixedEstimate = true // the Dockerfile and Docker's cache decide
	}
	step.Run = func(ctx context.Context, task *plan.Task) error {
		image.Owner = task.Resource.ID
		resolved, err := p.Host.Images.Resolve(ctx, image)
		if err != nil {
			return err
		}
		name.Set(task.Resource.Computed, resolved.Tag())
		attr.Content.Set(task.Resource.Computed, resolved.Content)
		return p.noteBases(ctx, task.Resource, image)
	}
	c.Add(step)
	return nil
}

// Delete implements [plan.Provider]. Loaded copies go with their clusters.
func (p Provider) Delete(c *plan.Change) *plan.Step {
	if !attr.ImageBuild.IsSet(c.Prior.Args) {
		return nil
	}
	return &plan.Step{Estimate: time.Second, Run: func(ctx context.Context, task *plan.Task) error {
		return p.Host.Images.RemoveBuilds(ctx, task.Resource.ID)
	}}
}
