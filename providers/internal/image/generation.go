package image

import (
	"context"
	"maps"
	"slices"

	"vlab/internal/images"
	"vlab/plan"
	"vlab/providers/internal/attr"
	"vlab/schema"
)

var bases = schema.Map("bases", "The ID that each base image of a `build` had in Docker.", schema.String)

// planGeneration gives a build new content if it is repeated with the same folder. Nodes would
// otherwise keep the image that they have under its tag, and cells their series.
func (p Provider) planGeneration(ctx context.Context, c *plan.Change, image images.Image) (_ images.Image, err error) {
	image.Generation = ""
	if image.Kind == images.Build && c.Prior != nil && !c.Hypothetical && attr.ImageBuild.IsSet(c.Prior.Args) {
		current, err := p.Host.Images.Bases(ctx, image)
		if err != nil {
			return image, err
		}
		image.Generation = attr.Generation.Get(c.Prior.Computed)
		next := images.Short(attr.Content.Get(c.Prior.Computed))
		if c.Action == plan.Replace {
			image.Generation = next
		}
		for _, ref := range slices.Sorted(maps.Keys(current)) {
			if current[ref] != bases.Get(c.Prior.Computed)[ref] {
				image.Generation = next
				c.Update("its base image " + ref + " has other content")
			}
		}
	}
	if attr.Generation.Set(c.Planned.Computed, image.Generation); image.Generation != "" {
		image.Content, err = p.Host.Images.FileContent(image)
	}
	if c.Hypothetical {
		bases.Set(c.Planned.Computed, map[string]string{})
	}
	return image, err
}

// noteBases comes after the build, which may have pulled them.
func (p Provider) noteBases(ctx context.Context, r *plan.Resource, image images.Image) (err error) {
	ids := map[string]string{}
	if image.Kind == images.Build {
		ids, err = p.Host.Images.Bases(ctx, image)
	}
	bases.Set(r.Computed, ids)
	return err
}
