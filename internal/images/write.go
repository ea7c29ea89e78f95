package images

import (
	"archive/tar"
	"encoding/json"
	"errors"
	"io"
	"slices"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
)

// writeArchive writes an image as docker save does. [tarball.Write] would compress each layer twice,
// and every node would spend as long again to undo that.
func writeArchive(w io.Writer, tag string, image v1.Image) error {
	files := tar.NewWriter(w)
	add := func(name string, content []byte, err error) error {
		if err == nil {
			err = files.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: int64(len(content))})
		}
		if err == nil {
			_, err = files.Write(content)
		}
		return err
	}
	layers, err := image.Layers()
	if err != nil {
		return err
	}
	entry := tarball.Descriptor{Config: "config.json", RepoTags: []string{tag}}
	for _, layer := range layers {
		id, err := layer.DiffID()
		if err != nil {
			return err
		}
		name := id.Hex + ".tar"
		if !slices.Contains(entry.Layers, name) {
			if err := addLayer(files, name, layer); err != nil {
				return err
			}
		}
		entry.Layers = append(entry.Layers, name)
	}
	config, configErr := image.RawConfigFile()
	manifest, manifestErr := json.Marshal(tarball.Manifest{entry})
	return errors.Join(add(entry.Config, config, configErr), add("manifest.json", manifest, manifestErr), files.Close())
}

func addLayer(files *tar.Writer, name string, layer v1.Layer) error {
	copyTo := func(w io.Writer) (int64, error) {
		content, err := layer.Uncompressed()
		if err != nil {
			return 0, err
		}
		defer content.Close()
		return io.Copy(w, content)
	}
	size, err := copyTo(io.Discard)
	if err == nil {
		err = files.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: size})
	}
	if err == nil {
		_, err = copyTo(files)
	}
	return err
}
