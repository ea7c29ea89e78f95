package main

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"strings"
)

//go:embed labs
var labs embed.FS

// bench is what the lines share.
type bench struct {
	options
	// scratch has a folder for each lab.
	scratch string
	// live is nil until a line asks for it.
	live *liveLab
	// failed is set if a line has. Scratch then stays, with the records that say why, and the state of what a destroy has left.
	failed bool
}

func newBench(o options) (*bench, error) {
	scratch, err := os.MkdirTemp("", "vlab-bench-")
	if err != nil {
		return nil, err
	}
	// The user's estimates learn nothing from a benchmark.
	return &bench{options: o, scratch: scratch}, os.Setenv("VLAB_CACHE", filepath.Join(scratch, "cache"))
}

// measure goes on after a line that fails.
func (b *bench) measure(ctx context.Context, chosen []line) (all []row, failures error) {
	for _, l := range chosen {
		if ctx.Err() != nil {
			return all, errors.Join(failures, context.Cause(ctx))
		}
		log.Print(l.name)
		before := readTicks()
		rows, err := l.measure(b, ctx)
		if reason, ok := errors.AsType[skipped](err); ok {
			rows = []row{{verdict: "skipped", note: string(reason)}}
		} else if err != nil {
			log.Print(err)
			b.failed = true
			rows, failures = append(rows, row{verdict: "failed"}), errors.Join(failures, fmt.Errorf("%s: %w", l.name, err))
		}
		for _, r := range rows {
			r.name, r.stolen = strings.TrimSpace(l.name+" "+r.name), stolenSince(before)
			log.Print(strings.Join(r.cells(), " | "))
			all = append(all, r)
		}
	}
	return all, failures
}

func (b *bench) close(ctx context.Context) error {
	if err := b.dropLive(ctx); err != nil || b.failed {
		log.Print("the labs and their records stay in " + b.scratch)
		return err
	}
	return os.RemoveAll(b.scratch)
}

// folder returns a new, empty one.
func (b *bench) folder(name string) (string, error) {
	return os.MkdirTemp(b.scratch, filepath.Base(name)+"-")
}

// ownLab returns a fresh copy of a folder in labs.
func (b *bench) ownLab(name string) (string, error) {
	files, err := fs.Sub(labs, "labs/"+name)
	if err != nil {
		return "", err
	}
	return b.copyLab(name, files)
}

// copyLab leaves out the state, with which a destroy would take the user's own clusters.
func (b *bench) copyLab(name string, files fs.FS) (string, error) {
	dir, err := b.folder(name)
	if err != nil {
		return "", err
	}
	return dir, errors.Join(os.CopyFS(dir, files), os.RemoveAll(filepath.Join(dir, ".vlab")))
}

// destroy finishes even after an interruption.
func (b *bench) destroy(ctx context.Context, dir string) error {
	if _, err := vlab(dir, "destroy", "-auto-approve").run(context.WithoutCancel(ctx)); err != nil {
		return fmt.Errorf("%w\nTo finish it: bin/vlab -chdir=%s destroy", err, dir)
	}
	return nil
}
