//go:build e2e

package e2e

import (
	"flag"
	"math/rand/v2"
	"testing"
	"time"
)

var seed = flag.Uint64("seed", 0, "picks the share of a test that is too long to run whole; 0 takes the day, so that CI goes round it")

func seeded(t *testing.T) *rand.Rand {
	if *seed == 0 {
		*seed = uint64(time.Now().Unix() / (24 * 60 * 60))
	}
	t.Logf("-seed=%d", *seed)
	return rand.New(rand.NewPCG(*seed, 0))
}
