package images

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path"
	"path/filepath"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/partial"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
)

var errNotArchive = errors.New("it is not an image archive, as from docker save or in the OCI layout")

// open returns the archive's tar stream from its start, decompressed if need be.
func open(archive io.ReaderAt) io.Reader {
	if unzipped, err := gzip.NewReader(io.NewSectionReader(archive, 0, math.MaxInt64)); err == nil {
		return unzipped
	}
	return io.NewSectionReader(archive, 0, math.MaxInt64)
}

// checkArchive is a quick look, which catches a file of quite another kind.
func checkArchive(archive io.ReaderAt) error {
	if _, err := tar.NewReader(open(archive)).Next(); err != nil {
		return errNotArchive
	}
	return nil
}

// fromArchive returns the archive's image for one architecture. It may need files in scratch for
// as long as the image is used.
func fromArchive(archive io.ReaderAt, arch, scratch string) (v1.Image, error) {
	opener := func() (io.ReadCloser, error) { return io.NopCloser(open(archive)), nil }
	manifest, err := tarball.LoadManifest(opener)
	if err == nil && len(manifest) == 1 {
		if image, err := tarball.Image(opener, nil); err == nil && runsOn(image, arch) {
			return image, nil
		}
	}
	// Several platforms need the OCI layout, which Docker writes beside its own since version 25.
	if err := extract(open(archive), scratch); err != nil {
		return nil, err
	}
	var found []v1.Image
	switch index, err := layout.ImageIndexFromPath(scratch); {
	case err == nil:
		if found, err = search(index, arch); err != nil {
			return nil, err
		}
	case len(manifest) > 1:
		return nil, fmt.Errorf("it holds %d images: save one to an archive of its own", len(manifest))
	case len(manifest) == 0:
		return nil, errNotArchive
	}
	switch len(found) {
	case 0:
		return nil, fmt.Errorf("it holds no image for linux/%s, which Docker runs on", arch)
	case 1:
		return found[0], nil
	default:
		return nil, fmt.Errorf("it holds %d images for linux/%s: save one to an archive of its own", len(found), arch)
	}
}

func runsOn(image v1.Image, arch string) bool {
	config, err := image.ConfigFile()
	return err == nil && config.OS == "linux" && config.Architecture == arch
}

// search returns the distinct images for one architecture, however deep the indexes nest. It passes
// over manifests that are listed but were never pulled.
func search(index v1.ImageIndex, arch string) ([]v1.Image, error) {
	children, err := partial.Manifests(index)
	if err != nil {
		return nil, err
	}
	var found []v1.Image
	seen := map[v1.Hash]bool{}
	for _, child := range children {
		digest, err := child.Digest()
		if err != nil || seen[digest] {
			continue
		}
		seen[digest] = true
		switch child := child.(type) {
		case v1.ImageIndex:
			more, err := search(child, arch)
			if err != nil {
				return nil, err
			}
			found = append(found, more...)
		case v1.Image:
			if runsOn(child, arch) {
				found = append(found, child)
			}
		}
	}
	return found, nil
}

// extract writes the regular files of a tar stream below dir.
func extract(stream io.Reader, dir string) error {
	for files := tar.NewReader(stream); ; {
		header, err := files.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return fmt.Errorf("%w: %w", errNotArchive, err)
		}
		if header.Typeflag != tar.TypeReg {
			continue
		}
		// Rooting the name first keeps ".." from leaving dir.
		target := filepath.Join(dir, path.Join("/", header.Name))
		if err := os.MkdirAll(filepath.Dir(target), 0o700); err != nil {
			return err
		}
		file, err := os.Create(target)
		if err != nil {
			return err
		}
		_, err = io.Copy(file, files)
		if err := errors.Join(err, file.Close()); err != nil {
			return err
		}
	}
}
