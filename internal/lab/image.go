package lab

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"
	"time"

	"vlab/internal/images"
	"vlab/plan"
	"vlab/schema"
)

// The sources of an image block, of which it has one.
var (
	ImageRef     = schema.String("ref", "An image that Docker has, or else pulls.").Check(images.CheckRef)
	ImageArchive = schema.String("archive", "A file from `docker save`, or an OCI layout in a tar file. It may be gzipped.")
	ImageBinary  = schema.String("binary", "A static Linux executable, which becomes the entry point of an otherwise empty image.")
	ImageBuild   = schema.String("build", "A folder for `docker build`. It is sent without `.vlab/`, `.git`, the lab's HCL and what `.dockerignore` lists.")
)

// Dockerfile goes with [ImageBuild].
var Dockerfile = schema.String("dockerfile", "The Dockerfile, by its path from the folder of `build`. The default is `Dockerfile`.")

// Content is computed for an image block, and for each block that runs an image.
var Content = schema.String("content", "The SHA-256 that identifies the image's content.")

// Generation is computed for an image block.
var Generation = schema.String("generation", "Empty at first. It changes when a `build` is repeated on another base image, or by `-replace`.")

// ImageOf returns the image of an image block.
func ImageOf(r *plan.Resource) images.Image {
	image := images.Image{Kind: images.Ref, Source: ImageRef.Get(r.Args), Content: Content.Get(r.Computed)}
	if path, ok := ImageArchive.Lookup(r.Args); ok {
		image.Kind, image.Source = images.Archive, path
	}
	if path, ok := ImageBinary.Lookup(r.Args); ok {
		image.Kind, image.Source = images.Binary, path
	}
	if path, ok := ImageBuild.Lookup(r.Args); ok {
		image.Kind, image.Source, image.Dockerfile, image.Owner = images.Build, path, Dockerfile.Get(r.Args), r.ID
		image.Generation = Generation.Get(r.Computed)
	}
	return image
}

// PlanRef returns the content to plan for a ref, given the image that the resource had before.
// It is empty if only apply can tell. Without a prior resource, Docker is not asked.
func (h *Host) PlanRef(ctx context.Context, c *plan.Change, image, prior images.Image) (string, error) {
	if c.Supposed { // one ref is taken to mean one content
		return fmt.Sprintf("%x", sha256.Sum256([]byte(image.Source))), nil
	}
	if c.Prior == nil {
		return "", nil
	}
	content, err := h.Images.Content(ctx, image)
	if content == "" && image.Kind == prior.Kind && image.Source == prior.Source {
		content = prior.Content // pruned from Docker, which changes nothing on the nodes
	}
	return content, err
}

// PlanContent stores the planned content, and makes the change an update if that is new.
func PlanContent(c *plan.Change, image images.Image) (changed bool) {
	setting := func(content string) schema.Setting {
		if content == "" {
			return schema.Setting{Path: Content.Name(), Text: schema.UnknownText, Unknown: true}
		}
		return schema.Setting{Path: Content.Name(), Text: images.Short(content)}
	}
	if Content.SetUnknown(c.Planned.Computed); image.Content != "" {
		Content.Set(c.Planned.Computed, image.Content)
	}
	if c.Prior == nil {
		return true
	}
	prior := Content.Get(c.Prior.Computed)
	if image.Content != "" && image.Content == prior {
		return false
	}
	if c.Supposed && image.Kind == images.Ref {
		c.Update("its image is now " + image.Source)
	} else if prior != "" {
		c.Update(image.Source+" has other content", schema.Difference{Old: setting(prior), New: setting(image.Content)})
	}
	return true
}

// PlanLoad returns the step that loads an image into a cluster, or nil if all its nodes have it.
// The step waits for the cluster and for the image's block, if it has one.
func (h *Host) PlanLoad(ctx context.Context, c *plan.Change, image images.Image, block schema.Addr, into Cluster) (*plan.Step, error) {
	if into.ID != "" && image.Content != "" && !c.Supposed && !c.Down(into.Addr) {
		lacking, err := h.Images.Lacking(ctx, image, into.Containers(into.Nodes()))
		if err != nil || len(lacking) == 0 {
			return nil, err
		}
	}
	name, _, _ := strings.Cut(image.Source, "@sha256:")
	id := image.Source
	if image.Kind == images.Build { // one folder may make several images
		id, name = block.String(), block.String()
	}
	var loaded bool // the step starts only after its work ahead has ended
	load := func(ctx context.Context, image images.Image, in Cluster) (err error) {
		if loaded {
			return nil
		}
		if image.Content == "" {
			if image, err = h.Images.Resolve(ctx, image); err != nil {
				return err
			}
		}
		err = h.Images.Load(ctx, image, in.Containers(in.Nodes()))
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
			return load(ctx, image, Cluster{task.Lab.Get(into.Addr)})
		},
	}
	// A new cluster takes images while it boots, except those that are still to be built.
	if into.ID == "" && image.Kind != images.Build {
		step.Estimate = time.Second
		step.Ahead = func(ctx context.Context, in *plan.Resource) error { return load(ctx, image, Cluster{in}) }
	}
	return c.Share(step, into.Addr, block), nil
}
