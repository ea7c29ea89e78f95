package main

import (
	"context"
	"log"
	"math"
	"slices"
)

// race runs two commands in turns, so that a change in the host's load meets both, and returns the
// medians of their costs. rounds is odd.
func race(ctx context.Context, rounds int, first, second command) (a, b cost, err error) {
	var costs [2][]cost
	for range rounds {
		for i, c := range []command{first, second} {
			took, err := c.run(ctx)
			if err != nil {
				return a, b, err
			}
			costs[i] = append(costs[i], took)
		}
	}
	a, b = typical(costs[0]), typical(costs[1])
	log.Printf("  CPU time %s beside %s", a.cpu, b.cpu)
	return a, b, nil
}

func typical(costs []cost) cost {
	var (
		wall, cpu []seconds
		memory    []megabytes
	)
	for _, c := range costs {
		wall, cpu, memory = append(wall, c.wall), append(cpu, c.cpu), append(memory, c.memory)
	}
	return cost{quantile(wall, 0.5), quantile(cpu, 0.5), quantile(memory, 0.5)}
}

// quantile returns the least value that a share of all values does not exceed.
func quantile[Q quantity](values []Q, share float64) Q {
	return slices.Sorted(slices.Values(values))[int(math.Ceil(share*float64(len(values))))-1]
}
