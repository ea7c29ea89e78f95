//go:build e2e

package e2e

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

var (
	seed  = flag.Uint64("seed", 0, "picks the share of a test that is too long to run whole; 0 takes it from the commit")
	whole = flag.Bool("whole", false, "run all cases of each test, and not a share")
)

// share returns n of a test's cases in their order, or all of them with -whole.
func share[T any](random *rand.Rand, n int, all ...T) (chosen []T) {
	for i, rank := range random.Perm(len(all)) {
		if *whole || rank < n {
			chosen = append(chosen, all[i])
		}
	}
	return chosen
}

// seeded makes the same choices whenever one commit is tested, so a failure cannot pass by waiting a day.
func seeded(t *testing.T) *rand.Rand {
	chosen := *seed
	if chosen == 0 {
		var err error
		chosen, err = commitSeed(t, ".")
		check(t, err)
	}
	t.Logf("SEED=%d repeats this choice", chosen)
	return rand.New(rand.NewPCG(chosen, 0))
}

// commitSeed is the start of the hash of the commit that dir is a checkout of.
func commitSeed(t *testing.T, dir string) (uint64, error) {
	const digits = 12
	var complaint strings.Builder
	git := exec.CommandContext(t.Context(), "git", "-C", dir, "rev-parse", "--verify", "HEAD")
	git.Stderr = &complaint
	hash, err := git.Output()
	if err != nil {
		return 0, fmt.Errorf("the commit picks this test's share, and git cannot name it: %w\n%s"+
			"Outside a git checkout, pick a share with any number above 0, as in: make e2e SEED=1", err, &complaint)
	}
	return strconv.ParseUint(string(hash[:digits]), 16, 64)
}

func TestSeedFollowsTheCommit(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("GIT_CEILING_DIRECTORIES", filepath.Dir(dir))
	if _, err := commitSeed(t, dir); err == nil || !strings.Contains(err.Error(), "SEED=") {
		t.Errorf("outside a checkout, got the error %v", err)
	}
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip(err)
	}
	after := func(args ...string) uint64 {
		_, err := output("git", append([]string{"-C", dir, "-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"}, args...)...)
		check(t, err)
		n, err := commitSeed(t, dir)
		check(t, err)
		return n
	}
	_, err := output("git", "init", dir)
	check(t, err)
	first, second := after("commit", "--allow-empty", "-m", "first"), after("commit", "--allow-empty", "-m", "second")
	if again := after("checkout", "--detach", "HEAD~"); first == second || first != again {
		t.Errorf("two commits give %d and %d, and the first again gives %d", first, second, again)
	}
}
