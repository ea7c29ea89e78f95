package gittree

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// mostLinks is Linux's limit on the symbolic links in one path.
const mostLinks = 40

// Locate returns where the copy has what a path led to at the ref. The path is absolute or starts at
// the folder given to [Export], and the links in the repository are followed as they were then. What
// git does not have is [fs.ErrNotExist]: a file that is untracked, in a submodule or outside the repository.
func (t *Tree) Locate(path string) (string, error) {
	absent := fmt.Errorf("git does not have %s at %s: %w", path, t.ref, fs.ErrNotExist)
	at, rest := t.dir, path
	if filepath.IsAbs(path) {
		at = "/"
	}
	for links := 0; rest != ""; {
		var name string
		name, rest, _ = strings.Cut(rest, "/")
		next := filepath.Join(at, name) // at has no links in it, so ".." can be taken literally
		copied, inside := t.copyOf(next)
		if !inside {
			// A link out here may have led elsewhere at the ref, unless it is only a way to this folder.
			resolved, err := filepath.EvalSymlinks(next)
			if err != nil || resolved != next && !contains(resolved, t.dir) {
				return "", absent
			}
			at = resolved
			continue
		}
		info, err := os.Lstat(copied)
		if err != nil {
			return "", absent
		}
		if info.Mode()&fs.ModeSymlink == 0 {
			at = next
			continue
		}
		if links++; links > mostLinks {
			return "", fmt.Errorf("%s at %s: %w", path, t.ref, syscall.ELOOP)
		}
		target, err := os.Readlink(copied)
		if err != nil {
			return "", err
		}
		if rest = target + "/" + rest; filepath.IsAbs(target) {
			at = "/"
		}
	}
	if copied, inside := t.copyOf(at); inside {
		return copied, nil
	}
	return "", absent
}

func (t *Tree) copyOf(path string) (copied string, inside bool) {
	relative, err := filepath.Rel(t.top, path)
	return filepath.Join(t.Root, relative), err == nil && filepath.IsLocal(relative)
}

func contains(dir, path string) bool {
	relative, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(relative)
}
