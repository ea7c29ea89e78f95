package artifact

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"vlab/internal/phrase"
	"vlab/internal/record"
	"vlab/schema"
)

// Results is the series in some folders.
type Results struct {
	// Current has each cell once. History also has the series that those replaced.
	Current, History record.History
	// Errors says what keeps the results from being whole: a missing shard or cell, a failed apply.
	Errors []string
	// Gaps and Labs come from the folders of labs.
	Gaps []Gap
	Labs []Lab

	// The rest comes from [LoadBuilds]. Warnings says what earlier builds lack.
	Builds   int
	Warnings []string
	// Forks has copies of series in History to which another build added other runs.
	Forks record.History
}

// source is one folder of results. Only artifacts have a manifest.
type source struct {
	dir      string
	manifest *Manifest
	Results
}

func (s source) isShard() bool { return s.manifest != nil && s.manifest.Shards > 1 }

// Load merges folders. Each holds artifacts, or folders that do, or a lab, or series. What cannot
// be merged is an error, and what is only incomplete is in [Results.Errors].
func Load(dirs ...string) (*Results, error) {
	var sources []source
	for _, dir := range dirs {
		found, err := find(dir)
		if err != nil {
			return nil, err
		}
		if len(found) == 0 {
			return nil, noResults(dir)
		}
		sources = append(sources, found...)
	}
	absent, err := checkShards(sources)
	if err != nil {
		return nil, err
	}
	merged, home := &Results{Errors: absent}, map[schema.Addr]string{}
	for _, s := range sources {
		for _, series := range s.Current {
			if other, twice := home[series.Address]; twice {
				return nil, fmt.Errorf("%s is in both %s and %s. To set them side by side, use vlab compare", series.Address, other, s.dir)
			}
			home[series.Address] = s.dir
		}
		merged.Current, merged.History = append(merged.Current, s.Current...), append(merged.History, s.History...)
		merged.Errors = append(merged.Errors, s.Errors...)
		merged.Labs = append(merged.Labs, s.Labs...)
	}
	// Copies of a lab may have shared its cells out among them.
	for _, s := range sources {
		for _, gap := range s.Gaps {
			if dir, found := home[gap.Address]; !found || dir == s.dir {
				merged.Gaps = append(merged.Gaps, gap)
			}
		}
	}
	merged.Current.Sort()
	merged.History.Sort()
	merged.Errors = append(merged.Errors, unassigned(sources)...)
	return merged, nil
}

func noResults(dir string) error {
	return fmt.Errorf("there are no results in %s: name a folder that apply -artifacts wrote, a folder of those, or a lab's folder", dir)
}

// readFolder returns one source if dir itself holds artifacts, a series or a lab, and otherwise none.
func readFolder(dir string) ([]source, error) {
	if found, err := readArtifacts(dir); found != nil || err != nil {
		return found, err
	}
	if found, err := readSeries(dir); found != nil || err != nil {
		return found, err
	}
	// A bare runs folder is not among these: it may be a shard that has lost its manifest.
	lab, err := ReadLab(dir)
	if err != nil || len(lab.History)+len(lab.Errors)+len(lab.Gaps) == 0 {
		return nil, err
	}
	return []source{{dir: dir, Results: *lab}}, nil
}

func readSeries(dir string) ([]source, error) {
	series, err := record.Dir(dir).Series()
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	one := record.History{{Series: series, Dir: record.Dir(dir)}}
	return []source{{dir: dir, Results: Results{Current: one, History: one}}}, nil
}

func find(dir string) ([]source, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, fmt.Errorf("cannot read results: %w", err)
	}
	if found, err := readFolder(dir); found != nil || err != nil {
		return found, err
	}
	var all []source
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			found, err := readArtifacts(path)
			if err != nil {
				return nil, err
			}
			if found == nil && hasRecords(path) {
				return nil, fmt.Errorf("%s has records but no %s: if it is a lab's folder, name it with a -from of its own", path, manifestFile)
			}
			all = append(all, found...)
		}
	}
	return all, nil
}

func hasRecords(dir string) bool {
	_, bare := os.Stat(filepath.Join(dir, runsFolder))
	_, inLab := os.Stat(filepath.Join(dir, ".vlab", runsFolder))
	return bare == nil || inLab == nil
}

// stoppedError is for a folder whose manifest is there, and perhaps not all of its files.
type stoppedError struct {
	dir      string
	manifest *Manifest
}

func (e *stoppedError) Error() string {
	return fmt.Sprintf("the artifacts in %s are incomplete: vlab was stopped while it saved them", e.dir)
}

// readArtifacts returns one source, or none if the folder has no manifest.
func readArtifacts(dir string) ([]source, error) {
	m, err := readManifest(dir)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, err
	case !m.Complete:
		return nil, &stoppedError{dir, m}
	}
	// The loss of one run could turn a verdict.
	for _, name := range m.Files {
		if _, err := os.Stat(filepath.Join(dir, name)); err != nil && strings.HasPrefix(name, runsFolder+"/") {
			return nil, fmt.Errorf("the artifacts in %s are incomplete: %s is missing", dir, name)
		}
	}
	s := source{dir: dir, manifest: m}
	if m.Error != "" {
		s.Errors = append(s.Errors, fmt.Sprintf("%s failed: %s", m.apply(), m.Error))
	}
	for _, cell := range m.Cells {
		stored := record.Stored{Dir: cell.dir(filepath.Join(dir, runsFolder))}
		switch stored.Series, err = stored.Dir.Series(); {
		case errors.Is(err, fs.ErrNotExist):
			s.Errors = append(s.Errors, fmt.Sprintf("%s has no results: %s never began it", cell.Address, m.apply()))
		case err != nil:
			return nil, err
		default:
			s.Current = append(s.Current, stored)
		}
	}
	s.History = s.Current
	return []source{s}, nil
}

func (m *Manifest) apply() string {
	if m.Shards == 1 {
		return "the apply"
	}
	return fmt.Sprintf("the apply of shard %d/%d", m.Shard, m.Shards)
}

// checkShards refuses shards that do not belong together, and says which are absent.
func checkShards(sources []source) (absent []string, err error) {
	shards := slices.DeleteFunc(slices.Clone(sources), func(s source) bool { return !s.isShard() })
	if len(shards) == 0 {
		return nil, nil
	}
	// A shard that failed before it had read the lab cannot differ from it, and its error must get through.
	knowsLab := func(s source) bool { return s.manifest.Configuration != "" || s.manifest.Error == "" }
	first, home := shards[max(slices.IndexFunc(shards, knowsLab), 0)], map[int]string{}
	for _, s := range shards {
		switch a, b := first.manifest, s.manifest; {
		case a.Shards != b.Shards:
			return nil, fmt.Errorf("%s is one of %d shards and %s one of %d: they are not from the same apply", first.dir, a.Shards, s.dir, b.Shards)
		case knowsLab(s) && !slices.Equal(sorted(a.All), sorted(b.All)):
			return nil, fmt.Errorf("%s and %s are shards of labs with different cells", first.dir, s.dir)
		case knowsLab(s) && a.Configuration != b.Configuration:
			return nil, fmt.Errorf("%s and %s are shards of different configurations. Apply all shards with the same files and variables", first.dir, s.dir)
		case home[b.Shard] != "":
			return nil, fmt.Errorf("shard %d/%d is there twice: in %s and in %s", b.Shard, b.Shards, home[b.Shard], s.dir)
		}
		home[s.manifest.Shard] = s.dir
	}
	if err := checkImages(shards); err != nil {
		return nil, err
	}
	const mostNamed = 20
	for i, n := 1, first.manifest.Shards; i <= n && len(absent) < mostNamed; i++ {
		if home[i] == "" {
			absent = append(absent, fmt.Sprintf("shard %d/%d is missing", i, n))
		}
	}
	return absent, nil
}

// checkImages refuses shards on whose hosts one name stood for two images.
func checkImages(shards []source) error {
	first := map[string]source{}
	for _, s := range shards {
		for _, ref := range slices.Sorted(maps.Keys(s.manifest.Images)) {
			if other, seen := first[ref]; !seen {
				first[ref] = s
			} else if other.manifest.Images[ref] != s.manifest.Images[ref] {
				return fmt.Errorf("%s and %s are shards with different content in %s. Name the image by its digest", other.dir, s.dir, ref)
			}
		}
	}
	return nil
}

// unassigned says, in at most one sentence, which cells some manifest counts on and none has taken.
func unassigned(sources []source) []string {
	var names []string
	var all []schema.Addr
	taken := map[schema.Addr]bool{}
	for _, s := range sources {
		m := cmp.Or(s.manifest, &Manifest{})
		all = append(all, m.All...)
		for _, cell := range m.Cells {
			taken[cell.Address] = true
		}
	}
	for _, addr := range slices.Compact(sorted(all)) {
		if !taken[addr] {
			names = append(names, addr.String())
		}
	}
	if names == nil {
		return nil
	}
	return []string{"there are no results for " + phrase.And(names)}
}

func sorted(addrs []schema.Addr) []schema.Addr {
	return slices.SortedFunc(slices.Values(addrs), schema.Addr.Compare)
}
