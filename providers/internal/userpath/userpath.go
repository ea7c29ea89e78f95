// Package userpath turns a path in a lab into Kubernetes objects.
package userpath

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"vlab/internal/kube"
	"vlab/internal/redact"
	"vlab/schema"
)

// IsPath tells a path from YAML or JSON with objects in it, and from nothing.
func IsPath(text string) bool { return text != "" && !strings.ContainsAny(text, "\n{") }

// Read returns the objects in a file, in a Kustomize folder or its kustomization, or in any other folder
// and those below it. It tells secrets the values of the Secrets.
func Read(files schema.Files, secrets *redact.Redactor, path string) (kube.Documents, error) {
	docs, err := ReadAll(files, secrets, path)
	docs = docs.Authored()
	docs.AddSecrets(secrets)
	return docs, err
}

// ReadAll is to [Read] what [kube.ParseAll] is to [kube.ParseYAML]. It leaves the Secrets to its caller.
func ReadAll(files schema.Files, secrets *redact.Redactor, path string) (kube.Documents, error) {
	r := reader{files: files, secrets: secrets, seen: map[string]bool{}}
	if err := r.add(path); err != nil {
		return nil, err
	}
	built, err := r.buildOutermost(path)
	if err != nil {
		return nil, err
	}
	return append(r.docs, built...), nil
}

// reader collects what is at and below one path.
type reader struct {
	files   schema.Files
	secrets *redact.Redactor

	seen       map[string]bool // folders, by their real paths
	docs       kube.Documents  // of plain files
	kustomized []string        // folders
}

func (r *reader) add(path string) error {
	switch {
	case r.isFolder(path):
		return r.addFolder(path, "")
	case isKustomization(path):
		r.kustomized = append(r.kustomized, filepath.Dir(path))
		_, err := kube.ReadFile(r.files, path) // the folder may have one of another name
		return err
	}
	return r.addFile(path)
}

func (r *reader) addFile(path string) error {
	text, err := kube.ReadFile(r.files, path)
	if err != nil {
		return err
	}
	docs, err := kube.ParseAll(path, text)
	r.docs = append(r.docs, docs...)
	return err
}

// addFolder takes the real path of the folder that has dir as an entry, if there is one.
func (r *reader) addFolder(dir, parent string) error {
	resolved, err := resolve(r.files, dir)
	if err != nil {
		return err
	}
	if parent != "" && within(parent, resolved) {
		return fmt.Errorf("the link %s leads to a folder that contains it. Remove it, or name the files", dir)
	}
	if r.seen[resolved] {
		return nil
	}
	r.seen[resolved] = true
	entries, err := os.ReadDir(resolved)
	if err != nil {
		return fmt.Errorf("cannot read the folder: %w", err)
	}
	if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return !e.IsDir() && isKustomization(e.Name()) }) {
		r.kustomized = append(r.kustomized, dir)
		return nil
	}
	if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == "Chart.yaml" }) {
		return fmt.Errorf("the folder %s is a Helm chart, which is not read file by file. Give it to a chart block, and name the other paths one by one", dir)
	}
	for _, entry := range entries {
		switch path := filepath.Join(dir, entry.Name()); {
		case strings.HasPrefix(entry.Name(), "."):
		case r.isFolder(path):
			err = r.addFolder(path, resolved)
		case slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path))):
			err = r.addFile(path)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) isFolder(path string) bool {
	located, err := r.files.Locate(path)
	if err != nil {
		return false
	}
	info, err := os.Stat(located)
	return err == nil && info.IsDir()
}

// buildOutermost builds the kustomizations that no other one includes.
func (r *reader) buildOutermost(path string) (docs kube.Documents, err error) {
	var builds []*build
	for _, dir := range r.kustomized {
		builds = append(builds, kustomize(r.files, r.secrets, dir))
	}
	users := map[string]*build{} // of each folder
	for _, b := range builds {
		included := slices.ContainsFunc(builds, func(other *build) bool { return other.includes(b) && !b.includes(other) })
		switch {
		case included, b.component && len(builds) > 1:
			continue
		case b.component && len(b.docs) == 0:
			return nil, fmt.Errorf("the folder %s is a Kustomize component, which cannot be built alone. Name a kustomization that includes it", b.dir)
		case b.err != nil:
			return nil, b.err
		}
		for _, base := range b.bases {
			if other := users[base]; other != nil {
				return nil, fmt.Errorf("the folder %s has the overlays %s and %s, which both include %s. Name each overlay that you mean", path, other.dir, b.dir, base)
			}
		}
		for _, base := range b.bases {
			users[base] = b
		}
		docs = append(docs, b.docs...)
	}
	return docs, nil
}

// resolve returns the absolute path, without links, at which this version of the lab has a file or a folder.
func resolve(files schema.Files, path string) (string, error) {
	located, err := files.Locate(path)
	if err != nil {
		return "", err
	}
	if !filepath.IsAbs(located) {
		here, err := os.Getwd()
		if err != nil {
			return "", err
		}
		located = here + "/" + located // not cleaned, for here may be a link
	}
	return filepath.EvalSymlinks(located)
}

func within(path, dir string) bool {
	relative, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(relative)
}
