package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"time"
)

func (b *bench) planOfTune(ctx context.Context) ([]row, error) {
	dir, err := b.copyLab("tune", os.DirFS("examples/tune"))
	peerDir, peerErr := b.copyLab("quickstart", os.DirFS("examples/quickstart"))
	if err := cmp.Or(err, peerErr); err != nil {
		return nil, err
	}
	ours, peer, err := race(ctx, manyRounds, adding(5, vlab(dir, "plan")), adding(3, vlab(peerDir, "plan")))
	if err != nil {
		return nil, err
	}
	return []row{judge("", ours.wall, peer.wall, under(3))}, nil
}

// tune times both ways of choosing timers from nothing to nothing, with one cluster at a time.
func (b *bench) tune(ctx context.Context) ([]row, error) {
	dir, err := b.copyLab("tune", os.DirFS("examples/tune"))
	peerDir, peerErr := b.ownLab("by-hand")
	if err := cmp.Or(err, peerErr, b.dropLive(ctx)); err != nil {
		return nil, err
	}
	ours, err := b.applyAndDestroy(ctx, dir, "-target=tune.timers")
	if err != nil {
		return nil, err
	}
	winner, err := winnerOf(ctx, dir)
	if err != nil {
		return nil, err
	}
	log.Print("  " + winner.note)
	peer, err := b.applyAndDestroy(ctx, peerDir)
	if err != nil {
		return []row{winner}, err
	}
	third := target{"at most 1/3", atMost(1.0 / 3).met}
	return []row{judge("time", ours.wall, peer.wall, third), winner}, nil
}

func (b *bench) applyAndDestroy(ctx context.Context, dir string, flags ...string) (cost, error) {
	const fails = 3 // some settings that are tried by hand do
	c := vlab(dir, append([]string{"apply", "-auto-approve", "-then-destroy", "-max-clusters=1"}, flags...)...)
	c.tolerated = []int{fails}
	took, err := c.run(ctx)
	return took, errors.Join(err, b.destroy(ctx, dir))
}

// winnerOf compares a tune's answer with the one that a search by hand found.
func winnerOf(ctx context.Context, dir string) (row, error) {
	out, err := vlab(dir, "report", "-json", "tune.timers").output(ctx)
	if err != nil {
		return row{}, err
	}
	var report struct {
		Tunes [1]struct {
			Reason string
			Best   map[string]string
		}
	}
	if err := json.Unmarshal([]byte(out), &report); err != nil {
		return row{}, err
	}
	keys := []string{"lease_duration", "renew_deadline", "retry_period", "arp_interval"}
	byHand := []time.Duration{7 * time.Second, 6 * time.Second, time.Second, 500 * time.Millisecond}
	found, asGood := make([]time.Duration, len(keys)), true
	for i, key := range keys {
		if found[i], err = time.ParseDuration(report.Tunes[0].Best[key]); err != nil {
			return row{}, fmt.Errorf("the tune found no %s: %s", key, report.Tunes[0].Reason)
		}
		asGood = asGood && found[i] <= byHand[i]
	}
	return row{name: "winner", ours: fmt.Sprint(found), peer: fmt.Sprint(byHand), target: "no timer longer", verdict: verdict(asGood), note: report.Tunes[0].Reason}, nil
}
