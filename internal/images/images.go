// Package images gets container images from their sources into nodes, with no registry between.
package images

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"

	"github.com/google/go-containerregistry/pkg/name"

	"vlab/internal/docker"
	"vlab/internal/phrase"
	"vlab/schema"
)

// Kind says what an image is made from.
type Kind string

// The kinds of source. A Ref is a name that Docker has or can pull; the next two are files, and
// Build is a folder.
const (
	Ref        Kind = "ref"
	Archive    Kind = "archive"
	Binary     Kind = "binary"
	Build      Kind = "build"
	ownProgram Kind = "probe"
)

// Image is a source, and the content that it has or had.
type Image struct {
	Kind   Kind
	Source string
	// Content is a SHA-256 in hex, or empty if it is not known yet.
	Content string
	// Dockerfile and Owner, the ID of the block, are for a Build.
	Dockerfile, Owner string
	// Generation tells apart builds of the same folder. It is part of their content.
	Generation string
}

// registry is the made-up host in the names of loaded images. Nothing is ever pulled from it.
const registry = "vlab.invalid/"

// Tag returns the name under which nodes have the image. It changes with the content, so a pod can
// never start from a stale copy.
func (i Image) Tag() string {
	base, _, _ := strings.Cut(path.Base(filepath.ToSlash(i.Source)), "@")
	base, _, _ = strings.Cut(base, ":")
	return registry + phrase.Slug(base, "image") + ":" + Short(i.Content)
}

// Short abbreviates a content ID as Docker does.
func Short(content string) string { return content[:min(len(content), 12)] }

// CheckRef returns an error if s is not the name of an image.
func CheckRef(s string) error {
	if _, err := name.ParseReference(s); err != nil || strings.HasPrefix(s, "-") {
		return fmt.Errorf("%q is not an image's name, such as \"registry/repository:tag\"", s)
	}
	return nil
}

// Store finds and loads images.
type Store struct {
	docker *docker.Client
	files  schema.Files
	// scratch is where temporary files go.
	scratch             string
	building, compiling sync.Mutex
	// inventories has the last [inventory] of each cluster, by its ID.
	inventories sync.Map
}

// NewStore returns a store for a lab.
func NewStore(client *docker.Client, files schema.Files, scratch string) *Store {
	return &Store{docker: client, files: files, scratch: scratch}
}

// Sweep removes the temporary files of a vlab that was killed.
func (s *Store) Sweep() error { return os.RemoveAll(s.scratch) }

func (s *Store) openFile(name string) (*os.File, error) {
	path, err := s.files.Locate(name)
	if err != nil {
		return nil, err
	}
	return os.Open(path)
}

func (s *Store) readFile(name string) ([]byte, error) {
	path, err := s.files.Locate(name)
	if err != nil {
		return nil, err
	}
	return os.ReadFile(path)
}

// Content returns what the image's source holds now, and changes nothing. It is empty for a ref
// that Docker has not pulled. Files need no Docker.
func (s *Store) Content(ctx context.Context, image Image) (string, error) {
	if image.Kind != Ref {
		return s.FileContent(image)
	}
	digest, err := s.docker.ImageContent(ctx, image.Source)
	return strings.TrimPrefix(digest, "sha256:"), err
}

// FileContent is [Store.Content] for an archive, a binary or a folder, which it also checks.
func (s *Store) FileContent(image Image) (string, error) {
	if image.Kind == Build {
		content, _, err := s.pack(image, io.Discard)
		return content, err
	}
	file, err := s.openFile(image.Source)
	if err != nil {
		return "", fmt.Errorf("cannot read the file: %w", err)
	}
	defer file.Close()
	hash := sha256.New()
	if _, err := io.Copy(hash, file); err != nil {
		return "", fmt.Errorf("cannot read the file: %w", err)
	}
	if image.Kind == Binary {
		_, err = staticArch(file)
	} else {
		err = checkArchive(file)
	}
	if err != nil {
		return "", fmt.Errorf("cannot use %s: %w", image.Source, err)
	}
	return hex.EncodeToString(hash.Sum(nil)), nil
}

// Resolve returns the image with its content, pulling or building what Docker lacks. If the image
// has a content already, the source must still hold that.
func (s *Store) Resolve(ctx context.Context, image Image) (Image, error) {
	if image.Kind == Build {
		return image, s.build(ctx, image)
	}
	content, err := s.Content(ctx, image)
	if err == nil && content == "" {
		if err = s.docker.Pull(ctx, image.Source); err != nil {
			return image, fmt.Errorf("there is no local image %s, and pulling it failed: %w", image.Source, err)
		}
		content, err = s.Content(ctx, image)
	}
	switch {
	case err != nil:
		return image, err
	case content == "":
		return image, errors.New("the pull of " + image.Source + " left no image")
	case image.Content != "" && image.Content != content:
		return image, errChanged(image)
	}
	image.Content = content
	return image, nil
}

func errChanged(image Image) error {
	return fmt.Errorf("the content of %s has changed since the plan was made: apply again", image.Source)
}
