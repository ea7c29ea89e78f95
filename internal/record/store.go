package record

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"vlab/internal/atomicfile"
	"vlab/internal/phrase"
	"vlab/internal/redact"
	"vlab/schema"
)

const (
	seriesFile   = "series.json"
	runSuffix    = ".run.json"
	eventsSuffix = ".events.jsonl.gz"
)

// Dir is the folder of one series.
type Dir string

// DirOf returns the folder below root for the cell with that address and ID.
func DirOf(root string, addr schema.Addr, id string) Dir {
	return Dir(filepath.Join(root, phrase.Slug(addr.Short(), addr.Type)+"-"+id))
}

func (d Dir) path(name string) string { return filepath.Join(string(d), name) }

// Series reads the series. The error is [fs.ErrNotExist] if it has not been written.
func (d Dir) Series() (*Series, error) {
	series, err := readJSON[Series](d.path(seriesFile))
	if err == nil && series.Address.IsZero() {
		return nil, damaged(d.path(seriesFile), errors.New("it has no address"))
	}
	return series, err
}

// SaveSeries writes the series.
func (d Dir) SaveSeries(s *Series, r *redact.Redactor) error {
	s.FormatVersion = format
	return atomicfile.WriteJSON(d.path(seriesFile), s.redacted(r))
}

// Runs reads the finished runs, in the order in which they started.
func (d Dir) Runs() ([]*Run, error) {
	entries, err := readDir(string(d))
	if err != nil {
		return nil, err
	}
	var runs []*Run
	for _, entry := range entries {
		if name, ok := strings.CutSuffix(entry.Name(), runSuffix); ok && !strings.HasPrefix(name, ".") {
			run, err := readJSON[Run](d.path(entry.Name()))
			if err != nil {
				return nil, err
			}
			for _, group := range run.GroupNames() {
				if err := CheckGroupName(group); err != nil {
					return nil, damaged(d.path(entry.Name()), fmt.Errorf("the name %q of some clients: %w", group, err))
				}
			}
			// Like the run's own name, that of its capture is never a path that the file dictates.
			if run.Capture != nil {
				run.Capture.File = name + captureSuffix
			}
			run.Name, runs = name, append(runs, run)
		}
	}
	slices.SortFunc(runs, func(a, b *Run) int { return cmp.Or(a.Started.Compare(b.Started), cmp.Compare(a.Name, b.Name)) })
	return runs, d.migrate(runs)
}

// SaveRun writes a run's summary. That makes the run count, so its events must be complete.
func (d Dir) SaveRun(run *Run, r *redact.Redactor) error {
	run.FormatVersion = format
	return atomicfile.WriteJSON(d.path(run.Name+runSuffix), run.redacted(r))
}

// Files returns the paths of the series' records, with the events of a run that never finished, and those of its trials.
func (d Dir) Files() ([]string, error) {
	entries, err := readDir(string(d))
	if err != nil {
		return nil, err
	}
	var paths []string
	for _, entry := range entries {
		name := entry.Name()
		isRecord := name == seriesFile || strings.HasSuffix(name, runSuffix) || strings.HasSuffix(name, eventsSuffix) || strings.HasSuffix(name, captureSuffix)
		if isRecord && entry.Type().IsRegular() && !strings.HasPrefix(name, ".") {
			paths = append(paths, d.path(name))
		}
	}
	trials, err := d.trialNumbers()
	for _, n := range trials {
		own, err := d.Trial(n).Files()
		if err != nil {
			return nil, err
		}
		paths = append(paths, own...)
	}
	return paths, err
}

// readDir takes a missing folder for an empty one.
func readDir(path string) ([]fs.DirEntry, error) {
	entries, err := os.ReadDir(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return entries, err
}

func readJSON[T Series | Run](path string) (*T, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var head struct {
		FormatVersion int `json:"format_version"`
	}
	var value T
	switch err := json.NewDecoder(bytes.NewReader(data)).Decode(&head); {
	case err != nil:
		return nil, damaged(path, err)
	case head.FormatVersion > format:
		return nil, fmt.Errorf("a newer vlab wrote %s in format %d, and this one reads up to %d. Upgrade vlab", path, head.FormatVersion, format)
	case head.FormatVersion < 1:
		return nil, damaged(path, errors.New("it has no format_version"))
	}
	if err := json.Unmarshal(data, &value); err != nil {
		return nil, damaged(path, err)
	}
	return &value, nil
}

func damaged(path string, cause error) error {
	const advice = "Restore it, or move its folder away to measure the cell afresh"
	switch {
	case errors.Is(cause, fs.ErrNotExist):
		return fmt.Errorf("%s is missing. %s", path, advice)
	case errors.Is(cause, io.EOF), errors.Is(cause, io.ErrUnexpectedEOF):
		return fmt.Errorf("%s is damaged: it is cut short. %s", path, advice)
	default:
		return fmt.Errorf("%s is damaged: %w. %s", path, cause, advice)
	}
}
