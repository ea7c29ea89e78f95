//go:build e2e

package e2e

import (
	"bytes"
	"compress/gzip"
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
		{"network", "ls", "--format", "network {{.Name}}"},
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

func dockerIsAsItWas(ts *testscript.TestScript, _ []string) {
	ts.Check(dockerStillHas(ts.Value(dockerKey{}).([]string)))
}

// credential matches a private key, also in base64 as kubeconfigs have it, a service account's
// token and a bootstrap token.
var credential = regexp.MustCompile(`PRIVATE KEY|LS0tLS1CRUdJTi|eyJhbGciOi|\b[a-z0-9]{6}\.[a-z0-9]{16}\b`)

// noCredentials reads every file that the script has, and unpacks those that are compressed. Only
// kubeconfigs may have a credential, and one of them must, or the search would prove nothing.
func noCredentials(ts *testscript.TestScript, _ []string) {
	found := false
	ts.Check(filepath.WalkDir(ts.Getenv("WORK"), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		data, err := os.ReadFile(path)
		if unzipped, zipErr := gzip.NewReader(bytes.NewReader(data)); zipErr == nil {
			data, _ = io.ReadAll(unzipped) // that of a killed run is cut off
		}
		switch match := credential.Find(data); {
		case match == nil:
		case filepath.Base(filepath.Dir(path)) != "kubeconfigs":
			ts.Fatalf("%s contains %q", path, match)
		default:
			found = true
			if info, err := entry.Info(); err != nil || info.Mode().Perm() != 0o600 {
				ts.Fatalf("others can read %s", path)
			}
		}
		return err
	}))
	if !found {
		ts.Fatalf("the search did not even find a kubeconfig's key")
	}
}
