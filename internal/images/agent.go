package images

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"sync"

	"vlab/internal/agent"
	"vlab/internal/atomicfile"
)

const agentName = "vlab-probe"

// Agent returns the image of vlab's own agent.
func Agent() Image { return Image{Kind: ownAgent, Source: agentName, Content: agent.Version()} }

// Each cluster has its own name for the agent's image in Docker, so that the image goes with the
// last cluster that uses it.
func agentRepository(owner string) string { return registry + agentName + "-" + owner }

// ProvideAgent makes sure that Docker itself has the agent's image, and returns its name.
func (s *Store) ProvideAgent(ctx context.Context, owner string) (string, error) {
	image := Agent()
	tag := agentRepository(owner) + ":" + Short(image.Content)
	if id, err := s.docker.ImageID(ctx, tag); err != nil || id != "" {
		return tag, err
	}
	return tag, s.export(ctx, image, tag, func(archive func() io.Reader) error { return s.docker.Load(ctx, archive()) })
}

// RemoveAgent undoes [Store.ProvideAgent].
func (s *Store) RemoveAgent(ctx context.Context, owner string) error {
	return s.docker.Untag(ctx, agentRepository(owner))
}

// agentBuilder finds or compiles the agent, one caller at a time.
type agentBuilder struct {
	mu sync.Mutex
}

// executable returns the agent for Linux on arch: the one beside vlab, as in a release, or else one
// that Go compiles from the embedded source, once.
func (b *agentBuilder) executable(ctx context.Context, arch, scratch string) ([]byte, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	file := agentName + "-linux-" + arch
	var beside, cached string
	if self, err := os.Executable(); err == nil {
		if self, err = filepath.EvalSymlinks(self); err == nil {
			beside = filepath.Join(filepath.Dir(self), file)
		}
	}
	if cache, err := os.UserCacheDir(); err == nil {
		cached = filepath.Join(cache, "vlab", Short(agent.Version()), file)
	}
	for _, path := range []string{beside, cached} {
		if executable, err := os.ReadFile(path); err == nil && agent.Matches(executable) {
			return executable, nil
		}
	}
	executable, err := compileAgent(ctx, arch, scratch)
	if errors.Is(err, exec.ErrNotFound) {
		return nil, fmt.Errorf("this version's %s is not beside vlab, and there is no go command to build it: put it at %s, or install Go", file, beside)
	}
	if err == nil && cached != "" {
		_ = atomicfile.Write(cached, executable, 0o755) // without a cache, vlab is only slower
	}
	return executable, err
}

func compileAgent(ctx context.Context, arch, dir string) ([]byte, error) {
	source := agent.Source()
	files := map[string][]byte{
		"go.mod":  source["agent.mod"],
		"go.sum":  source["agent.sum"],
		"main.go": []byte("package main\nimport \"vlab/internal/agent/daemon\"\nfunc main() { daemon.Main() }\n"),
	}
	for path, content := range source {
		files["internal/agent/"+path] = content
	}
	for path, content := range files {
		path = filepath.Join(dir, path)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, content, 0o600)); err != nil {
			return nil, err
		}
	}
	// grpc-go's tracing would bring in html/template, and with it every method of every type.
	cmd := exec.CommandContext(ctx, "go", "build", "-tags=grpcnotrace", "-trimpath", "-buildvcs=false", "-ldflags=-s -w", "-o", agentName)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), "GOOS=linux", "GOARCH="+arch, "CGO_ENABLED=0", "GOWORK=off", "GOFLAGS=-mod=readonly")
	if out, err := cmd.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("go build: %w: %s", err, bytes.TrimSpace(out))
	}
	return os.ReadFile(filepath.Join(dir, agentName))
}
