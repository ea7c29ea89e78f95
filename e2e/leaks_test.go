//go:build e2e

package e2e

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/testscript"
)

// dockerContents lists all containers, networks and volumes, and the images that vlab makes.
// Pulled images are the user's cache, and stay.
func dockerContents() ([]string, error) {
	var all []string
	for _, args := range [][]string{
		{"ps", "--all", "--format", "container {{.Names}}"},
		{"network", "ls", "--format", `network {{.Name}} {{.Label "vlab.owner"}}`},
		{"volume", "ls", "--format", "volume {{.Name}}"},
		{"images", "--format", "image {{.Repository}}:{{.Tag}}", "vlab.invalid/*"},
	} {
		out, err := output("docker", args...)
		if err != nil {
			return nil, err
		}
		all = slices.AppendSeq(all, strings.Lines(out))
	}
	slices.Sort(all)
	return all, nil
}

// dockerStillHas returns an error unless [dockerContents] is what it was.
func dockerStillHas(before []string) error {
	now, err := dockerContents()
	if err != nil {
		return err
	}
	if diff := cmp.Diff(before, now); diff != "" {
		return fmt.Errorf("the contents of Docker have changed (-before +now):\n%s", diff)
	}
	return nil
}

// docker-contents makes [dockerContents] the script's stdout. A script beside another test looks there for what is its own.
func printDockerContents(ts *testscript.TestScript, _ []string) {
	fmt.Fprint(ts.Stdout(), strings.Join(must(dockerContents())(ts), ""))
}

// docker-is-as-it-was is for a script that runs alone.
func dockerIsAsItWas(ts *testscript.TestScript, _ []string) {
	ts.Check(dockerStillHas(ts.Value(dockerKey{}).([]string)))
}

// credential matches a private key, also in base64 as kubeconfigs have it, a service account's
// token and a bootstrap token.
var credential = regexp.MustCompile(`PRIVATE KEY|LS0tLS1CRUdJTi|eyJhbGciOi|\b[a-z0-9]{6}\.[a-z0-9]{16}\b`)

func noCredentials(ts *testscript.TestScript, _ []string) {
	texts, err := readAll(ts.Getenv("WORK"))
	ts.Check(err)
	ts.Check(onlyKubeconfigsHaveCredentials(texts))
}

// onlyKubeconfigsHaveCredentials takes the content of files by their paths. One must have a credential, or the search would
// prove nothing.
func onlyKubeconfigsHaveCredentials(texts map[string]string) error {
	found := false
	for path, text := range texts {
		switch match := credential.FindString(text); {
		case match == "":
		case filepath.Base(filepath.Dir(path)) != "kubeconfigs":
			return fmt.Errorf("%s contains %q", path, match)
		default:
			found = true
			if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
				return fmt.Errorf("others can read %s", path)
			}
		}
	}
	if !found {
		return errors.New("the search did not even find a kubeconfig's key")
	}
	return nil
}

// readAll returns the content of every file below a folder, by its path.
func readAll(root string) (map[string]string, error) {
	texts := map[string]string{}
	return texts, filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			texts[path], err = readUnpacked(path)
		}
		return err
	})
}

// readUnpacked reads a file that may be compressed.
func readUnpacked(path string) (string, error) {
	data, err := os.ReadFile(path)
	if unzipped, zipErr := gzip.NewReader(bytes.NewReader(data)); zipErr == nil {
		data, _ = io.ReadAll(unzipped) // that of a killed run is cut off
	}
	return string(data), err
}
