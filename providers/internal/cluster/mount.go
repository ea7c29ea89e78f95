package cluster

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/moby/patternmatcher"

	"vlab/schema"
)

// Each plan reads every mount, so one that is far larger than configuration is refused before it is read.
const (
	mostMountEntries = 10_000
	mostMountBytes   = 256 << 20
)

// listing is what counts as the content of a mount. A path that does not exist lists nothing, like
// the empty folder that Docker makes for it.
type listing struct {
	root    string
	entries []entry
	// modified is the latest change to any of the entries or to the root.
	modified time.Time
}

type entry struct {
	// name is the path from the root.
	name string
	fs.FileInfo
}

// listMount opens no file. It leaves out what vlab and git write, the lab's HCL, and what ignore matches.
func listMount(files schema.Files, m *schema.Values) (l listing, err error) {
	ignored, err := patternmatcher.New(ignore.Get(m))
	if err != nil {
		return l, err
	}
	if l.root, err = realPath(files, hostPath.Get(m)); errors.Is(err, fs.ErrNotExist) {
		return l, nil
	} else if err != nil {
		return l, err
	}
	labDir, err := realPath(files, ".")
	if err != nil {
		return l, err
	}
	var seen, size int64
	err = filepath.WalkDir(l.root, func(path string, d fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if seen++; seen > mostMountEntries {
			return fmt.Errorf("it has more than %d files and folders", mostMountEntries)
		}
		name, err := filepath.Rel(l.root, path)
		if err != nil {
			return err
		}
		isRoot := path == l.root
		if !isRoot || !d.IsDir() {
			if isRoot {
				name = filepath.Base(hostPath.Get(m))
			}
			own := !isRoot && (d.Name() == ".vlab" || d.Name() == ".git" || filepath.Dir(path) == labDir && schema.IsSource(d.Name()))
			if skip, err := ignored.MatchesOrParentMatches(name); err != nil || skip || own {
				if err == nil && d.IsDir() && (own || !ignored.Exclusions()) {
					return fs.SkipDir
				}
				return err
			}
		}
		info, err := d.Info()
		if err != nil {
			return err
		}
		if info.ModTime().After(l.modified) {
			l.modified = info.ModTime()
		}
		if info.Mode().IsRegular() {
			size += info.Size()
		}
		switch {
		case size > mostMountBytes:
			return fmt.Errorf("its files have more than %d MiB", mostMountBytes>>20)
		case !isRoot:
			l.entries = append(l.entries, entry{name, info})
		case !d.IsDir():
			l.entries = append(l.entries, entry{".", info})
		}
		return nil
	})
	return l, err
}

func realPath(files schema.Files, name string) (string, error) {
	path, err := files.Locate(name)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

// digest takes of a file what git keeps, so that two checkouts of one commit agree. A link counts by
// its text, since the node resolves it. A socket, a pipe or a device counts by its kind, and is never opened.
func (l listing) digest() (string, error) {
	sum := sha256.New()
	for _, e := range l.entries {
		fmt.Fprintf(sum, "%q %s\n", e.name, e.Mode().Type())
		switch path := filepath.Join(l.root, e.name); {
		case e.Mode().IsRegular():
			fmt.Fprintln(sum, e.Mode()&0o100 != 0, e.Size())
			if err := copyStart(sum, path, e.Size()); err != nil {
				return "", err
			}
		case e.Mode()&fs.ModeSymlink != 0:
			target, err := os.Readlink(path)
			if err != nil {
				return "", err
			}
			fmt.Fprintf(sum, "%q\n", target)
		}
	}
	return fmt.Sprintf("%x", sum.Sum(nil)), nil
}

// copyStart reads no further than size. The files in /proc claim to be empty, and some block for ever.
func copyStart(w io.Writer, path string, size int64) error {
	if size == 0 {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(w, io.LimitReader(file, size))
	return err
}
