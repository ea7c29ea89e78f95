package artifact

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// deepest is how many levels below a named folder results may be, as in BUILD/ATTEMPT/SHARD/artifacts.
const deepest = 4

// build is the folders that one CI build left: one source, or shards.
type build []source

// LoadBuilds reads the results of many builds. Each folder is one that [Load] takes, or has such
// folders below it. What the newest build lacks is in [Results.Errors], as is a folder that cannot
// be read. What an earlier build lacks is in [Results.Warnings]. It leaves [Results.Current] empty.
func LoadBuilds(dirs ...string) (*Results, error) {
	w := walk{seen: map[string]bool{}}
	var named [][]source
	for _, dir := range dirs {
		if _, err := os.ReadDir(dir); err != nil {
			return nil, fmt.Errorf("cannot read results: %w", err)
		}
		before := w.found
		if named = append(named, w.folder(dir, 0)); w.found == before {
			return nil, noResults(dir)
		}
	}
	// The shards of one build may be spread over the named folders in any way.
	loose := slices.Concat(named...)
	if !build(loose).whole() {
		loose = nil
		for _, sources := range named {
			loose = append(loose, w.alone(sources)...)
		}
	}
	w.group(loose)
	if len(w.builds) == 0 {
		return nil, errors.Join(w.unreadable...)
	}
	slices.SortStableFunc(w.builds, func(a, b build) int { return a.ended().Compare(b.ended()) })

	r := &Results{Builds: len(w.builds)}
	for i, b := range w.builds {
		for _, problem := range b.problems() {
			if len(w.builds) > 1 {
				problem = b.name() + ": " + problem
			}
			// A lab's folder tells only of its last apply, which is never an earlier one.
			if i == len(w.builds)-1 || b[0].manifest == nil {
				r.Errors = append(r.Errors, problem)
			} else {
				r.Warnings = append(r.Warnings, problem)
			}
		}
		for _, s := range b {
			r.History, r.Gaps = append(r.History, s.History...), append(r.Gaps, s.Gaps...)
		}
	}
	for _, err := range w.unreadable {
		r.Errors = append(r.Errors, err.Error())
	}
	r.History, r.Forks = distinct(r.History)
	return r, nil
}

// walk gathers the builds below some folders.
type walk struct {
	builds     []build
	unreadable []error
	// found counts the folders with results. seen has their real paths, for flags and links may lead to one twice.
	found int
	seen  map[string]bool
}

// folder returns the sources in and below dir that are in no build yet.
func (w *walk) folder(dir string, depth int) (loose []source) {
	own, err := readFolder(dir)
	if own == nil && err == nil && depth > 0 && hasSeries(filepath.Join(dir, runsFolder)) {
		err = fmt.Errorf("%s has records but no %s", dir, manifestFile)
	}
	if own != nil || err != nil {
		return w.take(dir, own, err)
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return w.take(dir, nil, fmt.Errorf("cannot read results: %w", err))
	}
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		// The series in a bare runs folder may be those of a shard that has lost its manifest.
		if depth == deepest || strings.HasPrefix(entry.Name(), ".") || entry.Name() == runsFolder && hasSeries(path) {
			continue
		}
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			loose = append(loose, w.folder(path, depth+1)...)
		}
	}
	if depth == 0 {
		return loose
	}
	return w.alone(loose)
}

// alone passes on a source that is the only one in its folder, for it may be a shard whose peers are
// beside the folder. Of several it makes builds.
func (w *walk) alone(sources []source) []source {
	if len(sources) == 1 {
		return sources
	}
	w.group(sources)
	return nil
}

func hasSeries(dir string) bool {
	entries, _ := os.ReadDir(dir) // what cannot be listed has none
	return slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		found, err := readSeries(filepath.Join(dir, entry.Name()))
		return entry.IsDir() && (found != nil || err != nil)
	})
}

func (w *walk) take(dir string, own []source, err error) []source {
	w.found++
	path, _ := filepath.Abs(dir) // at worst a folder is read twice, and its runs still count once
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if w.seen[path] {
		return nil
	}
	w.seen[path] = true
	// A job that was cancelled is a failed build like any other.
	if stopped, ok := errors.AsType[*stoppedError](err); ok {
		return []source{{dir: dir, manifest: stopped.manifest, Results: Results{Errors: []string{err.Error()}}}}
	} else if err != nil {
		w.unreadable = append(w.unreadable, err)
	}
	return own
}

// group makes builds of sources that are side by side.
func (w *walk) group(sources []source) {
	var shards []source
	for _, s := range sources {
		if !s.isShard() {
			w.builds = append(w.builds, build{s})
		} else {
			shards = append(shards, s)
		}
	}
	// Shards that make up one build may differ in their labels, as after a second attempt at one of them.
	if len(shards) > 0 && build(shards).whole() {
		w.builds = append(w.builds, shards)
		return
	}
	var builds []build
	for _, s := range shards {
		i := slices.IndexFunc(builds, func(b build) bool {
			return b[0].manifest.Build.Label == s.manifest.Build.Label && append(slices.Clone(b), s).whole()
		})
		if i < 0 {
			builds = append(builds, build{s})
		} else {
			builds[i] = append(builds[i], s)
		}
	}
	w.builds = append(w.builds, builds...)
}

// whole reports whether the sources can all be shards of one build.
func (b build) whole() bool {
	apart := func(s source) bool { return !s.isShard() || s.manifest.Build.Commit != b[0].manifest.Build.Commit }
	_, err := checkShards(b)
	return err == nil && !slices.ContainsFunc(b, apart)
}

func (b build) problems() []string {
	problems, _ := checkShards(b) // group has kept apart what it refuses
	for _, s := range b {
		problems = append(problems, s.Errors...)
	}
	return append(problems, unassigned(b)...)
}

// ended is zero for a build of release 0.1.0 that began no series.
func (b build) ended() (last time.Time) {
	times := []time.Time{last}
	for _, s := range b {
		times = append(times, cmp.Or(s.manifest, &Manifest{}).Saved)
		for _, series := range s.History {
			times = append(times, series.Started)
		}
	}
	return slices.MaxFunc(times, time.Time.Compare)
}

// name is the build's label, if it has one, and where it is.
func (b build) name() string {
	place := b[0].dir
	if len(b) > 1 && filepath.Dir(place) == filepath.Dir(b[1].dir) {
		place = filepath.Dir(place)
	}
	if m := b[0].manifest; m != nil && m.Build.Label != "" {
		return fmt.Sprintf("build %q in %s", m.Build.Label, place)
	}
	return "the build in " + place
}
