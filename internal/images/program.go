package images

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"vlab/internal/agent"
	"vlab/internal/atomicfile"
	"vlab/internal/router"
)

// program is one of vlab's own, which runs in containers. vlab carries its source.
type program struct {
	name string
	// pkg is below internal. It has the files pkg.mod and pkg.sum, and a package daemon with a function Main.
	pkg    string
	source fs.FS
}

const agentName, routerName = "vlab-probe", "vlab-router"

func programs() map[string]program {
	return map[string]program{agentName: {agentName, "agent", agent.Source()}, routerName: {routerName, "router", router.Source()}}
}

var (
	agentImage  = sync.OnceValue(programs()[agentName].image)
	routerImage = sync.OnceValue(programs()[routerName].image)
)

// Agent returns the image of vlab's agent.
func Agent() Image { return agentImage() }

// Router returns the image of vlab's router.
func Router() Image { return routerImage() }

// Each cluster has its own name for a program's image in Docker, so that the image goes with the
// last cluster that uses it.
func (i Image) repositoryOf(owner string) string { return registry + i.Source + "-" + owner }

// Provide makes sure that Docker itself has the image of [Agent] or [Router], and returns its name.
func (s *Store) Provide(ctx context.Context, image Image, owner string) (string, error) {
	tag := image.repositoryOf(owner) + ":" + Short(image.Content)
	if id, err := s.docker.ImageID(ctx, tag); err != nil || id != "" {
		return tag, err
	}
	return tag, s.export(ctx, image, tag, func(archive func() io.Reader) error { return s.docker.Load(ctx, archive()) })
}

// Withdraw undoes [Store.Provide], for every version of the image.
func (s *Store) Withdraw(ctx context.Context, image Image, owner string) error {
	return s.docker.Untag(ctx, image.repositoryOf(owner))
}

// files returns the source without its tests, by the paths below the package.
func (p program) files() map[string][]byte {
	files := map[string][]byte{}
	// Reading an embedded file cannot fail.
	_ = fs.WalkDir(p.source, ".", func(path string, entry fs.DirEntry, _ error) error {
		if !entry.IsDir() && !strings.HasSuffix(path, "_test.go") {
			files[path], _ = fs.ReadFile(p.source, path)
		}
		return nil
	})
	return files
}

// image has the SHA-256 of the source as its content.
func (p program) image() Image {
	files, hash := p.files(), sha256.New()
	for _, path := range slices.Sorted(maps.Keys(files)) {
		fmt.Fprintf(hash, "%s %d\n%s", path, len(files[path]), files[path])
	}
	return Image{Kind: ownProgram, Source: p.name, Content: hex.EncodeToString(hash.Sum(nil))}
}

// matches reports whether an executable was built from this very source. Each embeds its own, so this
// needs no way to run it.
func (p program) matches(executable []byte) bool {
	for _, content := range p.files() {
		if !bytes.Contains(executable, content) {
			return false
		}
	}
	return true
}

// executable returns a program for Linux on arch: the one beside vlab, as in a release, or else one
// that Go compiles from the embedded source, once.
func (s *Store) executable(ctx context.Context, image Image, arch, scratch string) ([]byte, error) {
	s.compiling.Lock()
	defer s.compiling.Unlock()
	p := programs()[image.Source]
	file := p.name + "-linux-" + arch
	var beside, cached string
	if self, err := os.Executable(); err == nil {
		if self, err = filepath.EvalSymlinks(self); err == nil {
			beside = filepath.Join(filepath.Dir(self), file)
		}
	}
	if cache, err := os.UserCacheDir(); err == nil {
		cached = filepath.Join(cache, "vlab", Short(image.Content), file)
	}
	for _, path := range []string{beside, cached} {
		if executable, err := os.ReadFile(path); err == nil && p.matches(executable) {
			return executable, nil
		}
	}
	executable, err := p.compile(ctx, arch, scratch)
	if errors.Is(err, exec.ErrNotFound) {
		return nil, fmt.Errorf("this version's %s is not beside vlab, and there is no go command to build it: put it at %s, or install Go", file, beside)
	}
	if err == nil && cached != "" {
		_ = atomicfile.Write(cached, executable, 0o755) // without a cache, vlab is only slower
	}
	return executable, err
}

func (p program) compile(ctx context.Context, arch, dir string) ([]byte, error) {
	source := p.files()
	files := map[string][]byte{
		"go.mod":  source[p.pkg+".mod"],
		"go.sum":  source[p.pkg+".sum"],
		"main.go": fmt.Appendf(nil, "package main\nimport \"vlab/internal/%s/daemon\"\nfunc main() { daemon.Main() }\n", p.pkg),
	}
	for name, content := range source {
		files[path.Join("internal", p.pkg, name)] = content
	}
	for path, content := range files {
		path = filepath.Join(dir, path)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, content, 0o600)); err != nil {
			return nil, err
		}
	}
	// grpc-go's tracing would bring in html/template, and with it every method of every type.
	cmd := exec.CommandContext(ctx, "go", "build", "-tags=grpcnotrace", "-trimpath", "-buildvcs=false", "-ldflags=-s -w", "-o", p.name)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), "GOOS=linux", "GOARCH="+arch, "CGO_ENABLED=0", "GOWORK=off", "GOFLAGS=-mod=readonly")
	if out, err := cmd.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("go build: %w: %s", err, bytes.TrimSpace(out))
	}
	return os.ReadFile(filepath.Join(dir, p.name))
}
