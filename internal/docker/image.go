package docker

import (
	"context"
	"io"
	"strings"
)

// ImageID returns the ID of a local image, or "" if the engine has none of that name.
func (c *Client) ImageID(ctx context.Context, ref string) (string, error) {
	id, err := c.output(ctx, "image", "inspect", "--format", "{{.Id}}", "--", ref)
	if says(err, "no such image") {
		return "", nil
	}
	return id, err
}

// Pull fetches an image from its registry.
func (c *Client) Pull(ctx context.Context, ref string) error {
	return c.run(ctx, "pull", "--quiet", "--", ref)
}

// Save writes a local image as an archive, for the given architecture only.
func (c *Client) Save(ctx context.Context, id, arch string, w io.Writer) error {
	// The containerd image store would export every platform of an index, including those that it
	// never pulled. The classic store holds one platform, and its engines may not know the flag.
	drivers, err := c.output(ctx, "info", "--format", "{{.DriverStatus}}")
	if err != nil {
		return err
	}
	if strings.Contains(drivers, "io.containerd.snapshotter") {
		err := c.stream(ctx, nil, w, "save", "--platform=linux/"+arch, id)
		if !says(err, "unknown flag", "requires api version") {
			return err
		}
	}
	return c.stream(ctx, nil, w, "save", id)
}

// Load adds the images of an archive to the engine.
func (c *Client) Load(ctx context.Context, archive io.Reader) error {
	return c.stream(ctx, archive, nil, "load", "--quiet")
}

// Untag removes all tags of a repository, and the images that no other tag keeps.
func (c *Client) Untag(ctx context.Context, repository string) error {
	tags, err := c.output(ctx, "images", "--format", "{{.Repository}}:{{.Tag}}", repository)
	if err != nil || tags == "" {
		return err
	}
	if err := c.run(ctx, append([]string{"rmi"}, strings.Fields(tags)...)...); !says(err, "no such image") {
		return err
	}
	return nil
}
