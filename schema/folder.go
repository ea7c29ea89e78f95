package schema

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"sync"

	"github.com/hashicorp/hcl/v2"
)

// folder is all that a lab reads, by path from the lab's folder. It reads each file once, so every
// walk of one [Config] sees the same content.
type folder struct {
	Files
	// frozen folders come from a snapshot, and never look at the disk.
	frozen bool

	mu      sync.Mutex
	content map[string][]byte
	present map[string]bool      // what fileexists has answered
	sources map[string]*hcl.File // by the name that diagnostics use
}

func newFolder(files Files) *folder {
	return &folder{Files: files, content: map[string][]byte{}, present: map[string]bool{}, sources: map[string]*hcl.File{}}
}

// Snapshot returns the files that have been read so far, by path from the lab's folder: the HCL,
// that of modules, and what functions read in walks. A file that only fileexists saw is empty.
// Var files are left out, for they may hold sensitive values.
func (c *Config) Snapshot() map[string][]byte {
	f := c.folder
	f.mu.Lock()
	defer f.mu.Unlock()
	files := maps.Clone(f.content)
	for name, present := range f.present {
		if _, read := files[name]; present && !read {
			files[name] = []byte{}
		}
	}
	return files
}

// Files returns the sources that diagnostics point into, by name.
func (c *Config) Files() map[string]*hcl.File {
	c.folder.mu.Lock()
	defer c.folder.mu.Unlock()
	return maps.Clone(c.folder.sources)
}

// show makes a source available to [Config.Files].
func (f *folder) show(name string, file *hcl.File) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.sources[name] = file
}

// list returns the paths of the files in dir, in order.
func (f *folder) list(dir string) (names []string, err error) {
	if f.frozen {
		names = slices.Sorted(maps.Keys(f.content))
		return slices.DeleteFunc(names, func(name string) bool { return path.Dir(name) != dir }), nil
	}
	located, err := f.Locate(dir)
	if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(located)
	for _, entry := range entries {
		if !entry.IsDir() {
			names = append(names, path.Join(dir, entry.Name()))
		}
	}
	return names, err
}

func (f *folder) read(name string) ([]byte, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	name = path.Clean(name)
	if data, ok := f.content[name]; ok {
		return data, nil
	}
	if f.frozen {
		return nil, fmt.Errorf("%s was not read when the plan was saved", name)
	}
	located, err := f.Locate(name)
	if err != nil {
		return nil, err
	}
	data, err := readFile(located)
	if err == nil {
		f.content[name] = data
	}
	return data, err
}

func (f *folder) exists(name string) (bool, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	name = path.Clean(name)
	if _, read := f.content[name]; read || f.frozen {
		return read, nil
	}
	if present, asked := f.present[name]; asked {
		return present, nil
	}
	located, err := f.Locate(name)
	if err == nil {
		err = checkRegular(located)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return false, err
	}
	f.present[name] = err == nil
	return err == nil, nil
}

// checkRegular keeps a pipe or a device, which could block for ever, from being opened.
func checkRegular(name string) error {
	info, err := os.Stat(name)
	if err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file", name)
	}
	return err
}

func readFile(name string) ([]byte, error) {
	if err := checkRegular(name); err != nil {
		return nil, err
	}
	return readLimited(name)
}

// readLimited also reads pipes, as in -var-file=<(command).
func readLimited(name string) ([]byte, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return readAll(name, file)
}

func readAll(name string, r io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, maxFileSize+1))
	if len(data) > maxFileSize {
		return nil, fmt.Errorf("the file %s is larger than the limit of %d MiB", name, maxFileSize>>20)
	}
	return data, err
}
