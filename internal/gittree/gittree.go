// Package gittree copies one version of a git repository to a folder, and leaves the repository,
// its index and its work tree as they are.
package gittree

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Tree is a copy of a repository at one ref.
type Tree struct {
	// Root is the copy's top folder.
	Root string

	ref string
	// top is that of the work tree, and dir the folder given to [Export]. Neither has a link in it.
	top, dir string
}

// Export writes below scratch the whole repository that dir is in, as it is at ref. Submodules are empty.
func Export(ctx context.Context, dir, ref, scratch string) (*Tree, error) {
	place, err := git(ctx, dir, nil, "rev-parse", "--show-toplevel", "--show-prefix")
	if err != nil {
		return nil, err
	}
	top, prefix, _ := strings.Cut(place, "\n")
	commit, err := git(ctx, dir, nil, "rev-parse", "--verify", "--quiet", "--end-of-options", ref+"^{commit}")
	if err != nil {
		return nil, fmt.Errorf("git knows no commit %q. In a shallow clone, fetch it first", ref)
	}

	// Unlike git archive, a checkout heeds no export-ignore and converts files as in the work tree.
	// It gets an index of its own.
	tree := filepath.Join(scratch, "tree")
	if err := os.Mkdir(tree, 0o700); err != nil {
		return nil, err
	}
	env := []string{"GIT_INDEX_FILE=" + filepath.Join(scratch, "index")}
	plain := []string{"-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false", "-c", "core.fsmonitor=false"}
	if _, err := git(ctx, top, env, append(plain, "read-tree", commit)...); err != nil {
		return nil, err
	}
	if _, err := git(ctx, top, env, append(plain, "checkout-index", "--all", "--prefix="+tree+"/")...); err != nil {
		return nil, err
	}
	return &Tree{Root: tree, ref: ref, top: top, dir: filepath.Join(top, prefix)}, nil
}

func git(ctx context.Context, dir string, env []string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(), env...)
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
		return "", fmt.Errorf("git says: %s", bytes.TrimSpace(exit.Stderr))
	}
	return strings.TrimSuffix(string(out), "\n"), err
}
