package gittree

import (
	"context"
	"errors"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Head is what a work tree has checked out.
type Head struct {
	Commit string
	// changed has the absolute paths of the tracked files that differ from the commit.
	changed []string
}

// ReadHead returns that of the work tree that dir is in. It is zero without git, outside a repository
// and before the first commit. It is an error if git refuses the repository, as it does another user's.
func ReadHead(ctx context.Context, dir string) (Head, error) {
	// The message below is English, and git status must not write the index.
	env := []string{"LC_ALL=C", "GIT_OPTIONAL_LOCKS=0"}
	top, err := git(ctx, dir, env, "rev-parse", "--show-toplevel")
	if err != nil {
		if errors.Is(err, exec.ErrNotFound) || strings.Contains(err.Error(), "not a git repository") {
			return Head{}, nil
		}
		return Head{}, err
	}
	status, err := git(ctx, top, env, "status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames", "--untracked-files=no")
	if err != nil {
		return Head{}, err
	}
	var head Head
	// The path is the last field of a changed entry, 1, and of an unmerged one, u.
	fields := map[string]int{"1": 9, "u": 11}
	for entry := range strings.SplitSeq(status, "\x00") {
		kind, _, _ := strings.Cut(entry, " ")
		if commit, ok := strings.CutPrefix(entry, "# branch.oid "); ok {
			head.Commit = commit
		} else if parts := strings.SplitN(entry, " ", fields[kind]); len(parts) > 0 {
			head.changed = append(head.changed, filepath.Join(top, parts[len(parts)-1]))
		}
	}
	if head.Commit == "(initial)" {
		return Head{}, nil
	}
	return head, nil
}

// Modified reports whether a tracked file at or below one of the absolute paths differs from the
// commit. It disregards all below except.
func (h Head) Modified(paths []string, except string) bool {
	except = resolved(except)
	return slices.ContainsFunc(paths, func(path string) bool {
		path = resolved(path)
		return slices.ContainsFunc(h.changed, func(file string) bool {
			// A submodule changes as a whole.
			return !contains(except, file) && (contains(path, file) || contains(file, path))
		})
	})
}

// resolved follows links, as git does for the top of a work tree.
func resolved(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}
