package images

import (
	"archive/tar"
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/moby/patternmatcher"
	"github.com/moby/patternmatcher/ignorefile"
)

// pack writes a build's context as a tar stream. It returns the stream's SHA-256, which is the
// image's content: what is not hashed is not sent, so it cannot change the image. It also returns
// the Dockerfile's name in the stream.
func (s *Store) pack(image Image, w io.Writer) (content, dockerfile string, err error) {
	root, err := s.realPath(image.Source)
	if err != nil {
		return "", "", fmt.Errorf("cannot read the folder: %w", err)
	}
	if info, err := os.Stat(root); err != nil || !info.IsDir() {
		return "", "", fmt.Errorf("%s is not a folder. Name the Dockerfile's folder in build, and the file in dockerfile", image.Source)
	}
	path, recipe, err := s.readDockerfile(image)
	if err != nil {
		return "", "", err
	}
	ignored, err := s.ignored(root, s.folder(image), path)
	if err != nil {
		return "", "", err
	}
	dir, base := filepath.Split(path)
	if dir, err = s.realPath(dir); err != nil {
		return "", "", err
	}
	hash := sha256.New()
	p := packer{Writer: tar.NewWriter(io.MultiWriter(w, hash)), root: root, ignored: ignored, recipe: filepath.Join(dir, base)}
	if err := filepath.WalkDir(root, p.visit); err != nil {
		return "", "", fmt.Errorf("cannot read the folder: %w. If the build does not need that, list it in .dockerignore", err)
	}
	if p.recipeName == "" { // it is ignored, a link, or elsewhere
		p.recipeName = ".vlab.Dockerfile"
		err = p.add(&tar.Header{Name: p.recipeName, Mode: 0o644, Size: int64(len(recipe))}, bytes.NewReader(recipe))
	}
	err = errors.Join(err, p.Close())
	fmt.Fprint(hash, p.recipeName, image.Generation)
	return fmt.Sprintf("%x", hash.Sum(nil)), p.recipeName, err
}

// folder is not cleaned, for it may be a link.
func (s *Store) folder(image Image) string { return s.files.Path(image.Source) + "/" }

func (s *Store) readDockerfile(image Image) (path string, recipe []byte, err error) {
	if path = cmp.Or(image.Dockerfile, "Dockerfile"); !filepath.IsAbs(path) {
		path = s.folder(image) + path
	}
	if recipe, err = s.readFile(path); err != nil {
		return "", nil, fmt.Errorf("cannot read the Dockerfile, whose path starts at %s: %w", image.Source, err)
	}
	return path, recipe, nil
}

func (s *Store) realPath(name string) (string, error) {
	path, err := s.files.Locate(name)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

var wildcard = regexp.MustCompile(`[*?\[\]\\!^]`)

// ignored leaves out what changes while the image does not: .git and the lab's HCL. The user's own
// patterns come after these, and so can take them back.
func (s *Store) ignored(root, folder, dockerfile string) (*patternmatcher.PatternMatcher, error) {
	patterns := []string{".git"}
	lab, _ := s.realPath(".")
	if inside, err := filepath.Rel(root, lab); err == nil && filepath.IsLocal(inside) {
		patterns = append(patterns, filepath.Join(wildcard.ReplaceAllString(inside, "?"), "*.hcl"))
	}
	text, err := s.readFile(dockerfile + ".dockerignore")
	if errors.Is(err, fs.ErrNotExist) {
		text, err = s.readFile(folder + ".dockerignore")
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	own, err := ignorefile.ReadAll(bytes.NewReader(text))
	if err != nil {
		return nil, fmt.Errorf("cannot read .dockerignore: %w", err)
	}
	matcher, err := patternmatcher.New(append(patterns, own...))
	if err != nil {
		return nil, fmt.Errorf("cannot use .dockerignore: %w", err)
	}
	return matcher, nil
}

type packer struct {
	*tar.Writer
	root    string
	ignored *patternmatcher.PatternMatcher
	// recipe is the Dockerfile's path, and recipeName its name once it is in the stream.
	recipe, recipeName string
}

// visit keeps of a file what git does, so that two checkouts of one commit have the same content.
func (p *packer) visit(path string, entry fs.DirEntry, err error) error {
	if err != nil || path == p.root {
		return err
	}
	name, err := filepath.Rel(p.root, path)
	if err != nil {
		return err
	}
	if entry.Name() == ".vlab" && entry.IsDir() {
		return fs.SkipDir
	}
	if skip, err := p.ignored.MatchesOrParentMatches(name); err != nil || skip {
		if err == nil && entry.IsDir() && !p.reachesInto(name) {
			return fs.SkipDir
		}
		return err
	}
	info, err := entry.Info()
	if err != nil {
		return err
	}
	header := &tar.Header{Name: name, Mode: 0o755}
	switch mode := info.Mode(); {
	case mode.IsDir():
		header.Typeflag, header.Name = tar.TypeDir, name+"/"
		return p.WriteHeader(header)
	case mode&fs.ModeSymlink != 0:
		header.Typeflag = tar.TypeSymlink
		header.Linkname, err = os.Readlink(path)
		return errors.Join(err, p.WriteHeader(header))
	case !mode.IsRegular():
		return nil
	case mode&0o100 == 0:
		header.Mode = 0o644
	}
	if path == p.recipe {
		p.recipeName = name
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	header.Size = info.Size()
	return p.add(header, file)
}

// reachesInto reports whether an exception may take back something in an ignored folder.
func (p *packer) reachesInto(dir string) bool {
	return slices.ContainsFunc(p.ignored.Patterns(), func(pattern *patternmatcher.Pattern) bool {
		literal := wildcard.Split(pattern.String(), 2)
		return pattern.Exclusion() && (strings.HasPrefix(literal[0], dir+"/") || len(literal) > 1 && strings.HasPrefix(dir+"/", literal[0]))
	})
}

func (p *packer) add(header *tar.Header, content io.Reader) error {
	if err := p.WriteHeader(header); err != nil {
		return err
	}
	_, err := io.CopyN(p, content, header.Size)
	return err
}
