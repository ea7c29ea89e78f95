package record

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"vlab/schema"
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
		default:
			// Passing over its runs would let an older series stand in for this one.
			if runs, err := dir.Runs(); len(runs) > 0 || err != nil {
				return nil, fmt.Errorf("%s is missing. Restore it, or move its folder away", dir.path(seriesFile))
			}
		}
	}
	all.Sort()
	return all, nil
}

// Sort restores the order after an append.
func (h History) Sort() {
	slices.SortStableFunc(h, func(a, b Stored) int { return cmp.Or(a.Address.Compare(b.Address), a.Started.Compare(b.Started)) })
}

// Newest returns the newest series of each cell.
func (h History) Newest() (newest History) {
	for i, s := range h {
		if i+1 == len(h) || h[i+1].Address != s.Address {
			newest = append(newest, s)
		}
	}
	return newest
}

// Latest is [History.Newest] without the cells that have left the lab.
func (h History) Latest() History {
	return slices.DeleteFunc(h.Newest(), func(s Stored) bool { return s.Retired })
}

// IDs returns the ID of each cell's last series.
func (h History) IDs() map[schema.Addr]string {
	ids := map[schema.Addr]string{}
	for _, s := range h {
		ids[s.Address] = s.ID
	}
	return ids
}

// RunID is the same in every copy of a run. Copies of a series that grew apart have different runs of one name.
type RunID struct {
	address      schema.Addr
	series, name string
	started      int64
}

// IDOf returns that of one of the series' runs.
func (s *Series) IDOf(run *Run) RunID {
	return RunID{s.Address, s.ID, run.Name, run.Started.UnixNano()}
}

// NotShown stands for a value that a report withholds.
const NotShown = "(not shown)"

// MayBeCredential reports whether a setting may hold one that nobody marked as sensitive. Reports
// travel further than plans, and do not show its value.
func MayBeCredential(path string) bool { return strings.Contains(path, ".headers[") }
