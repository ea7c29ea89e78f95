package schema

import "path/filepath"

// Locator returns where a version of the lab keeps the file or folder that the present version has
// at path. The error is [io/fs.ErrNotExist] if that version does not have it.
type Locator func(path string) (string, error)

// Files finds what a lab reads. Every path from its HCL must go through [Files.Locate], or -base
// would compare the present file with itself.
type Files struct {
	// Dir is the lab's folder, where relative paths start.
	Dir string
	// Version is nil for the lab as it is now.
	Version Locator
}

// Path returns the place that a path in the lab means.
func (f Files) Path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(f.Dir, name)
}

// Locate returns the path to open for a path in the lab.
func (f Files) Locate(name string) (string, error) {
	if f.Version == nil {
		return f.Path(name), nil
	}
	return f.Version(f.Path(name))
}
