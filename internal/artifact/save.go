package artifact

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"vlab/internal/atomicfile"
	"vlab/internal/record"
	"vlab/internal/redact"
)

// content reads one file when its turn comes, so that only one is in memory.
type content func() ([]byte, error)

// Save copies the manifest's series from below root to dir, beside the extra files. It replaces
// what an earlier Save of the same shard left there, and touches nothing else.
func Save(dir, root string, m Manifest, extra map[string][]byte, r *redact.Redactor) error {
	m.FormatVersion, m.Shard, m.Shards = format, max(m.Shard, 1), max(m.Shards, 1)
	files, err := m.gather(root, extra, r)
	if err != nil {
		return err
	}
	names := slices.Sorted(maps.Keys(files))
	m.Files = names
	if err := m.check(); err != nil {
		return err
	}
	earlier, err := m.claim(dir)
	if err != nil {
		return err
	}
	stale := slices.DeleteFunc(earlier, func(name string) bool { return files[name] != nil })

	// The manifest goes first, so that the next Save knows what a killed one left.
	m.Files, m.Complete = slices.Concat(names, stale), false
	if err := atomicfile.WriteJSON(filepath.Join(dir, manifestFile), m); err != nil {
		return err
	}
	if err := remove(dir, stale); err != nil {
		return err
	}
	for _, name := range names {
		data, err := files[name]()
		if err != nil {
			return err
		}
		if err := atomicfile.Write(filepath.Join(dir, name), data, 0o644); err != nil {
			return err
		}
	}
	m.Files, m.Complete = names, true
	return atomicfile.WriteJSON(filepath.Join(dir, manifestFile), m)
}

// gather lists what is to be saved, and blanks the ID of each series that has no records.
func (m *Manifest) gather(root string, extra map[string][]byte, r *redact.Redactor) (map[string]content, error) {
	files := map[string]content{}
	for name, data := range extra {
		if name == manifestFile {
			return nil, fmt.Errorf("%s is the name of the manifest", name)
		}
		files[name] = func() ([]byte, error) { return data, nil }
	}
	m.Cells = slices.Clone(m.Cells)
	for i, series := range m.Cells {
		records, err := series.dir(root).Files()
		if err != nil {
			return nil, err
		}
		if len(records) == 0 {
			m.Cells[i].ID = ""
		}
		for _, file := range records {
			name, err := filepath.Rel(root, file)
			if err != nil {
				return nil, err
			}
			files[path.Join(runsFolder, filepath.ToSlash(name))] = func() ([]byte, error) { return record.Export(file, r) }
		}
	}
	return files, nil
}

// claim returns the files of an earlier Save, and fails if one of the manifest's would replace any other.
func (m *Manifest) claim(dir string) (earlier []string, err error) {
	switch old, err := readManifest(dir); {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return nil, err
	case old.Shards == m.Shards && old.Shard != m.Shard:
		return nil, fmt.Errorf("it holds shard %d/%d. Give each shard a folder of its own", old.Shard, old.Shards)
	default:
		earlier = slices.Sorted(slices.Values(old.Files))
	}
	for _, name := range m.Files {
		if _, own := slices.BinarySearch(earlier, name); own {
			continue
		}
		if _, err := os.Lstat(filepath.Join(dir, name)); err == nil {
			return nil, fmt.Errorf("it has a file %s that is no artifact of vlab. Name another folder", name)
		}
	}
	return earlier, nil
}

func remove(dir string, names []string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, name := range names {
		if err := root.Remove(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		// This stops, as it should, at a folder that has anything else.
		for folder := path.Dir(name); folder != "." && root.Remove(folder) == nil; {
			folder = path.Dir(folder)
		}
	}
	return nil
}
