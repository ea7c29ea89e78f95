package images

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/random"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestTagIsAValidNameThatFollowsTheContent(t *testing.T) {
	content := strings.Repeat("0123456789abcdef", 4)
	for source, want := range map[string]string{
		"example.org:5000/a/kube-vip:v1@sha256:" + content: "kube-vip",
		"../my build/Kube VIP.tar.gz":                      "kube-vip-tar-gz",
		"日本語":                                              "image",
	} {
		got := Image{Source: source, Content: content}.Tag()
		if want := "vlab.invalid/" + want + ":0123456789ab"; got != want || CheckRef(got) != nil {
			t.Errorf("the tag of %q is %q, want %q", source, got, want)
		}
	}
}

func imageFor(arch string) v1.Image {
	image := must(random.Image(32, 1))
	config := must(image.ConfigFile())
	config.OS, config.Architecture = "linux", arch
	return must(mutate.ConfigFile(image, config))
}

func dockerArchive(t *testing.T, images ...v1.Image) []byte {
	tagged := map[name.Tag]v1.Image{}
	for i, image := range images {
		tagged[must(name.NewTag("example.org/image:"+strings.Repeat("x", i+1)))] = image
	}
	path := filepath.Join(t.TempDir(), "archive")
	if err := tarball.MultiWriteToFile(path, tagged); err != nil {
		t.Fatal(err)
	}
	return must(os.ReadFile(path))
}

func ociArchive(t *testing.T, images ...v1.Image) []byte {
	var index v1.ImageIndex = empty.Index
	for _, image := range images {
		index = mutate.AppendManifests(index, mutate.IndexAddendum{Add: image})
	}
	var archive bytes.Buffer
	dir, files := t.TempDir(), tar.NewWriter(&archive)
	if err := errors.Join(must(layout.Write(dir, empty.Index)).AppendIndex(index), files.AddFS(os.DirFS(dir)), files.Close()); err != nil {
		t.Fatal(err)
	}
	return archive.Bytes()
}

func TestFromArchive(t *testing.T) {
	amd, arm := imageFor("amd64"), imageFor("arm64")
	var zipped bytes.Buffer
	zip := gzip.NewWriter(&zipped)
	must(zip.Write(dockerArchive(t, arm)))
	must(0, zip.Close())

	for title, c := range map[string]struct {
		archive []byte
		problem string
	}{
		"docker save":      {archive: dockerArchive(t, arm)},
		"gzipped":          {archive: zipped.Bytes()},
		"two platforms":    {archive: ociArchive(t, amd, arm)},
		"another platform": {dockerArchive(t, amd), "no image for linux/arm64"},
		"two saved":        {dockerArchive(t, amd, arm), "holds 2 images"},
		"two in an index":  {ociArchive(t, arm, imageFor("arm64")), "holds 2 images for linux/arm64"},
		"text":             {[]byte("FROM scratch"), "not an image archive"},
		"empty":            {nil, "not an image archive"},
	} {
		t.Run(title, func(t *testing.T) {
			image, err := fromArchive(bytes.NewReader(c.archive), "arm64", t.TempDir())
			if c.problem != "" {
				if err == nil || !strings.Contains(err.Error(), c.problem) {
					t.Fatalf("error %v, want %q", err, c.problem)
				}
			} else if must(must(image, err).ConfigName()) != must(arm.ConfigName()) {
				t.Error("it is not the image for arm64")
			}
		})
	}
}

func TestExtractStaysInItsFolder(t *testing.T) {
	var archive bytes.Buffer
	files := tar.NewWriter(&archive)
	must(0, errors.Join(files.WriteHeader(&tar.Header{Name: "../escaped", Mode: 0o644}), files.Close()))
	root := t.TempDir()
	must(0, extract(&archive, filepath.Join(root, "inside")))
	if _, err := os.Stat(filepath.Join(root, "escaped")); err == nil {
		t.Error("a file was written outside")
	}
}
