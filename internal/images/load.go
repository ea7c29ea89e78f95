package images

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	v1 "github.com/google/go-containerregistry/pkg/v1"
)

// Ctr returns the start of a shell command that does an "import" or an "export" of a node's images. Without --local,
// containerd 2 streams the archive through its daemon, which is slower and may cut the end off. 1.6 has no such flag.
func Ctr(verb string) string {
	ctr := "ctr --namespace=k8s.io images " + verb
	return ctr + " $(" + ctr + " --help | grep -o -m1 -e --local)"
}

// Load puts an image whose content is known on the nodes that lack it, all at once. A node's runtime
// unpacks it at first use, with whichever snapshotter it has.
func (s *Store) Load(ctx context.Context, image Image, nodes []string) error {
	return s.load(ctx, image, nodes, "--no-unpack")
}

// Preload is [Store.Load] for nodes that have time to spare. It also unpacks the image, so that its first pod
// starts sooner. That may fail on a node which cannot use containerd's default snapshotter.
func (s *Store) Preload(ctx context.Context, image Image, nodes []string) error {
	return s.load(ctx, image, nodes, "")
}

func (s *Store) load(ctx context.Context, image Image, nodes []string, flags string) error {
	defer s.inventories.Clear()
	found, err := s.askNodes(ctx, nodes)
	if nodes = found.lacking(image, nodes); err != nil || len(nodes) == 0 {
		return err
	}
	return s.export(ctx, image, image.Tag(), func(archive func() io.Reader) error {
		return onEach(nodes, func(node string) error {
			_, err := s.docker.Exec(ctx, node, archive(), "sh", "-c", Ctr("import")+" --all-platforms "+flags+" -")
			return err
		})
	})
}

// export writes the image for Docker's architecture under one tag, and lends the archive to use.
func (s *Store) export(ctx context.Context, image Image, tag string, use func(archive func() io.Reader) error) (err error) {
	if err := os.MkdirAll(s.scratch, 0o700); err != nil {
		return err
	}
	scratch, err := os.MkdirTemp(s.scratch, "image-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()

	out, err := os.Create(filepath.Join(scratch, "out.tar"))
	if err != nil {
		return err
	}
	defer out.Close()
	err = s.read(ctx, image, scratch, func(content v1.Image) error { return writeArchive(out, tag, content) })
	if err != nil {
		return fmt.Errorf("cannot use %s: %w", image.Source, err)
	}
	return use(func() io.Reader { return open(out) })
}

// read lends the image's content to use.
func (s *Store) read(ctx context.Context, image Image, scratch string, use func(v1.Image) error) error {
	arch, err := s.docker.Arch(ctx)
	if err != nil {
		return err
	}
	if image.Kind != ownProgram {
		if _, err := s.Resolve(ctx, image); err != nil {
			return err
		}
	}
	var content v1.Image
	switch image.Kind {
	case ownProgram, Binary:
		var executable []byte
		if image.Kind == ownProgram {
			executable, err = s.executable(ctx, image, arch, filepath.Join(scratch, "source"))
		} else {
			executable, err = s.readFile(image.Source)
		}
		if err == nil {
			content, err = fromBinary(filepath.Base(image.Source), executable, arch)
		}
	case Ref, Archive, Build:
		var archive *os.File
		if archive, err = s.archive(ctx, image, arch, scratch); err == nil {
			defer archive.Close()
			content, err = fromArchive(archive, arch, filepath.Join(scratch, "layout"))
		}
	}
	if err != nil {
		return err
	}
	return use(content)
}

// archive opens the user's archive, or has Docker write one of an image that is resolved.
func (s *Store) archive(ctx context.Context, image Image, arch, scratch string) (*os.File, error) {
	if image.Kind == Archive {
		return s.openFile(image.Source)
	}
	ref := image.Source
	if image.Kind == Build {
		ref = image.builtTag()
	}
	id, err := s.docker.ImageID(ctx, ref)
	if err != nil {
		return nil, err
	}
	file, err := os.Create(filepath.Join(scratch, "saved.tar"))
	if err != nil {
		return nil, err
	}
	if err := s.docker.Save(ctx, id, arch, file); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}
