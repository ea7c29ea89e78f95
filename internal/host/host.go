// Package host is the machine that a lab runs on: the lab's folder, and what the lab has in Docker.
package host

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/hashicorp/go-hclog"

	"vlab/internal/docker"
	"vlab/internal/images"
	"vlab/internal/record"
	"vlab/internal/redact"
	"vlab/internal/wait"
	"vlab/schema"
)

// Host is the machine that a lab runs on.
type Host struct {
	// Files has the lab's folder as an absolute path.
	schema.Files
	Log    hclog.Logger
	Docker *docker.Client
	Images *images.Store
	// Redactor is told each secret of the lab as it is read.
	Redactor *redact.Redactor
	// Build is what the runs of this process belong to.
	Build record.Build
	// Shard is the share of the lab that this process has, from 1 to Shards. Both are zero if it has the whole.
	Shard, Shards int
}

// New returns the host for a lab whose folder is absolute. It touches nothing.
func New(files schema.Files, log hclog.Logger) *Host {
	client := docker.New(log)
	h := &Host{Files: files, Log: log, Docker: client, Redactor: &redact.Redactor{}}
	h.Images = images.NewStore(client, files, h.Data("tmp"))
	return h
}

// Data returns a path inside the folder where vlab keeps its own files.
func (h *Host) Data(elem ...string) string {
	return filepath.Join(append([]string{h.Dir, ".vlab"}, elem...)...)
}

// TakeOver readies the host for steps, and needs the state's lock. It waits for the docker commands
// that a killed vlab left running: a container that one of them is still creating is in no list yet,
// and would be missed by the step that should remove it. They show by the lock that they inherit.
func (h *Host) TakeOver(ctx context.Context) (release func(), err error) {
	busy, err := os.OpenFile(h.Data("busy"), os.O_CREATE|os.O_RDONLY, 0o600)
	if err != nil {
		return nil, err
	}
	lock := func(how int) error { return syscall.Flock(int(busy.Fd()), how|syscall.LOCK_NB) }
	// What runs for longer than this only waits on a container, and ends with it.
	const patience = 30 * time.Second
	_ = wait.Until(ctx, patience, "", func() error {
		if err := lock(syscall.LOCK_EX); err != nil {
			return wait.Awaiting("the docker commands that a killed vlab left running", err)
		}
		return nil
	})
	if err := errors.Join(context.Cause(ctx), lock(syscall.LOCK_SH), h.Images.Sweep()); err != nil {
		return nil, errors.Join(err, busy.Close())
	}
	h.Docker.Inherited = []*os.File{busy}
	return func() {
		h.Docker.Inherited = nil
		_ = busy.Close() // nothing was written
	}, nil
}
