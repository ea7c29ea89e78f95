package artifact

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"vlab/internal/record"
)

// Results is the series in some folders.
type Results struct {
	// Current has each cell and each tune once, and each shard of a hunt once.
	// History also has the series that those replaced.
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
	if err := checkOverlap(sources); err != nil {
		return nil, err
	}
	merged := &Results{Errors: absent}
	for _, s := range sources {
		merged.Current, merged.History = append(merged.Current, s.Current...), append(merged.History, s.History...)
		merged.Errors = append(merged.Errors, s.Errors...)
		merged.Labs = append(merged.Labs, s.Labs...)
	}
	// Copies of a lab may have shared its cells out among them.
	anywhere := merged.Current.IDs()
	for _, s := range sources {
		here := s.Current.IDs()
		for _, gap := range s.Gaps {
			if anywhere[gap.Address] == "" || here[gap.Address] != "" {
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
