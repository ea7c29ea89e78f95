package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"
)

// liveLab is the one cluster that all lines but the examples share, with the cells of labs/live.
type liveLab struct {
	dir string
	// added has the apply of each cell so far, so that none runs twice.
	added map[string]addition
}

// addition is the apply that added a cell to the live lab.
type addition struct {
	applied
	cell   cell
	probes *probeMeter
	// answered is when the VIP first answered, for the first cell.
	answered time.Time
	err      error
}

// firstCell comes with the cluster and the install.
const firstCell = "first_answer"

// liveLab makes the cluster on the first call.
func (b *bench) liveLab(ctx context.Context) (*liveLab, error) {
	if b.live == nil {
		dir, err := b.folder("live")
		if err != nil {
			return nil, err
		}
		b.live = &liveLab{dir, map[string]addition{}}
	}
	return b.live, b.live.add(ctx, firstCell).err
}

// liveCell runs a cell on the ready cluster, unless it has run already.
func (b *bench) liveCell(ctx context.Context, name string) (addition, error) {
	lab, err := b.liveLab(ctx)
	if err != nil {
		return addition{}, err
	}
	a := lab.add(ctx, name)
	return a, a.err
}

func (b *bench) dropLive(ctx context.Context) error {
	if b.live == nil {
		return nil
	}
	dir := b.live.dir
	b.live = nil
	return b.destroy(ctx, dir)
}

func (l *liveLab) add(ctx context.Context, name string) addition {
	a, ok := l.added[name]
	if !ok {
		a.err = l.apply(ctx, name, &a)
		l.added[name] = a
	}
	return a
}

func (l *liveLab) apply(ctx context.Context, name string, a *addition) error {
	text, err := labs.ReadFile("labs/live/" + name + ".hcl")
	if err != nil {
		return err
	}
	path := filepath.Join(l.dir, name+".hcl")
	if err := os.WriteFile(path, text, 0o600); err != nil {
		return err
	}
	var see func(event)
	if name == defaultCell {
		a.probes = &probeMeter{}
		see = a.probes.watch(ctx, l.dir)
	}
	if name == firstCell {
		var asking sync.WaitGroup
		defer asking.Wait()
		ctx, stop := context.WithCancel(ctx)
		defer stop()
		asking.Go(func() { a.answered = awaitAnswer(ctx, l.dir) })
	}
	if a.applied, err = apply(ctx, l.dir, nil, see); err != nil {
		// The next cell's apply would try this one again.
		_ = os.Remove(path)
		return err
	}
	var judged bool
	if a.cell, judged = a.cells["cell."+name]; !judged {
		return fmt.Errorf("the apply did not judge cell.%s", name)
	}
	return nil
}
