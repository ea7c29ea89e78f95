package record

import (
	"cmp"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
)

// Stored is a series and its folder.
type Stored struct {
	*Series
	Dir Dir
}

// History is series in the order of their addresses, and for each address from old to new.
type History []Stored

// ReadHistory reads every series below root.
func ReadHistory(root string) (History, error) {
	entries, err := readDir(root)
	if err != nil {
		return nil, err
	}
	var all History
	for _, entry := range entries {
		if !entry.IsDir() {
			continue
		}
		dir := Dir(filepath.Join(root, entry.Name()))
		switch series, err := dir.Series(); {
		case err == nil:
			all = append(all, Stored{series, dir})
		case !errors.Is(err, fs.ErrNotExist):
			return nil, err
		}
	}
	all.Sort()
	return all, nil
}

// Sort restores the order after an append.
func (h History) Sort() {
	slices.SortStableFunc(h, func(a, b Stored) int { return cmp.Or(a.Address.Compare(b.Address), a.Started.Compare(b.Started)) })
}

// Latest returns the newest series of each cell. It leaves out cells that have left the lab, and
// those of a lab that was destroyed before the newest series began.
func (h History) Latest() History {
	if len(h) == 0 {
		return nil
	}
	lineage := slices.MaxFunc(h, func(a, b Stored) int { return a.Started.Compare(b.Started) }).Lineage
	var latest History
	for i, s := range h {
		if newest := i+1 == len(h) || h[i+1].Address != s.Address; newest && s.Lineage == lineage && !s.Retired {
			latest = append(latest, s)
		}
	}
	return latest
}
