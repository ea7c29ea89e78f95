package images

import (
	"archive/tar"
	"bytes"
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"slices"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

// staticArch returns the architecture of a statically linked Linux executable.
func staticArch(executable io.ReaderAt) (string, error) {
	file, err := elf.NewFile(executable)
	if err != nil || file.Type != elf.ET_EXEC && file.Type != elf.ET_DYN {
		return "", errors.New("it is not a Linux executable. For Go, build with GOOS=linux CGO_ENABLED=0")
	}
	if slices.ContainsFunc(file.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP }) {
		return "", errors.New("it is linked dynamically, and its image would hold no libraries. For Go, build with CGO_ENABLED=0")
	}
	switch file.Machine {
	case elf.EM_X86_64:
		return "amd64", nil
	case elf.EM_AARCH64:
		return "arm64", nil
	default:
		return "", fmt.Errorf("it is built for %s, and kind runs on amd64 and arm64", file.Machine)
	}
}

// fromBinary returns an image that holds only the executable, as its entry point, and a /tmp.
// The same input gives the same image.
func fromBinary(name string, executable []byte, arch string) (v1.Image, error) {
	built, err := staticArch(bytes.NewReader(executable))
	if err != nil {
		return nil, err
	}
	if built != arch {
		return nil, fmt.Errorf("it is built for %s, and Docker runs on %s", built, arch)
	}
	var layer bytes.Buffer
	files := tar.NewWriter(&layer)
	err = errors.Join(
		files.WriteHeader(&tar.Header{Typeflag: tar.TypeDir, Name: "tmp/", Mode: 0o1777}),
		files.WriteHeader(&tar.Header{Typeflag: tar.TypeDir, Name: "bin/", Mode: 0o755}),
		files.WriteHeader(&tar.Header{Name: "bin/" + name, Mode: 0o755, Size: int64(len(executable))}),
	)
	_, writeErr := files.Write(executable)
	if err := errors.Join(err, writeErr, files.Close()); err != nil {
		return nil, err
	}
	base, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{
		OS: "linux", Architecture: arch, RootFS: v1.RootFS{Type: "layers"},
		Config: v1.Config{Entrypoint: []string{"/bin/" + name}},
	})
	if err != nil {
		return nil, err
	}
	return mutate.AppendLayers(base, static.NewLayer(layer.Bytes(), types.DockerUncompressedLayer))
}
