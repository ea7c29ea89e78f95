package main

import (
	"context"
	"fmt"
)

// scale plans a lab in labs/scale with a size of n, and with a tenth of that.
func scale(name string, n int) line {
	planOf := func(dir string, n int) command {
		c := vlab(dir, "plan", fmt.Sprintf("-var=n=%d", n))
		c.prints = fmt.Sprintf("output.n   %d\n", n) // each lab counts what it has made
		return c
	}
	return line{"scale/" + name, nothing, func(b *bench, ctx context.Context) ([]row, error) {
		dir, err := b.ownLab("scale/" + name)
		if err != nil {
			return nil, err
		}
		large, small, err := race(ctx, fewRounds, planOf(dir, n), planOf(dir, n/10))
		if err != nil {
			return nil, err
		}
		return []row{judge("", large.wall, small.wall, atMost(12))}, nil
	}}
}
