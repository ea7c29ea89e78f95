package cell

// This file has how a cell, a tune and a hunt each keep their series, or start another.

import (
	"context"
	"errors"
	"io/fs"

	"vlab/internal/record"
	"vlab/plan"
)

// ReplaceIfChanged starts a new series in a hypothetical plan, if there is a reason or the surroundings may hide one.
func ReplaceIfChanged(c *plan.Change, why string, surroundings []*plan.Resource) {
	if why != "" {
		c.Replace(why)
	}
	// Two unknown values read alike, and may differ all the same.
	for _, r := range surroundings {
		if !r.Args.Known() {
			c.Replace(r.Addr.String() + " may have changed")
		}
	}
}

// Kept returns the series that a change, which is not new, goes on with under some inputs.
// If it cannot go on, Kept makes the change a replacement and returns nil.
func (p Provider) Kept(ctx context.Context, c *plan.Change, inputs record.Inputs) (*record.Stored, error) {
	dir := p.Dir(c.Prior)
	series, err := dir.Series()
	if errors.Is(err, fs.ErrNotExist) {
		c.Replace("its records are missing")
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	why := Cause(c.Addr, series.Inputs, inputs)
	if why == "" {
		if why, err = p.RefMoved(ctx, series); err != nil {
			return nil, err
		}
	}
	if why != "" {
		c.Replace(why)
		return nil, nil
	}
	return &record.Stored{Series: series, Dir: dir}, nil
}

// Open returns a resource's series for an apply to add to, or else the one that begin describes. The caller saves it.
func (p Provider) Open(r *plan.Resource, begin func() (*record.Series, error)) (*record.Series, error) {
	series, err := p.Dir(r).Series()
	if errors.Is(err, fs.ErrNotExist) {
		return begin()
	}
	if err != nil {
		return nil, err
	}
	series.Retired = false
	return series, nil
}
