package images

import (
	"archive/tar"
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"vlab/schema"
)

// Field case 26: the lab lies inside the folder that it builds.
func TestContextLeavesOutWhatIsNotTheImage(t *testing.T) {
	root := t.TempDir()
	write := func(name, text string) {
		t.Helper()
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	store := NewStore(nil, schema.Files{Dir: filepath.Join(root, "lab [1]")}, "")
	pack := func() (content, sent string) {
		t.Helper()
		var stream bytes.Buffer
		content, _, err := store.pack(Image{Kind: Build, Source: ".."}, &stream)
		if err != nil {
			t.Fatal(err)
		}
		var names []string
		for files := tar.NewReader(&stream); ; {
			header, err := files.Next()
			if err != nil {
				return content, strings.Join(names, ",")
			}
			names = append(names, header.Name)
		}
	}
	write(".dockerignore", "docs\n!docs/**/LICENSE\nDockerfile\n!**/.vlab")
	counted := []string{"Dockerfile", "app.hcl", "docs/legal/LICENSE", "lab [1]/app.conf"}
	ignored := []string{".git/index", ".vlab/lock", "lab [1]/.vlab/state.json", "lab [1]/main.hcl", "docs/guide.md"}
	for _, name := range append(counted, "lab [1]/main.hcl") {
		write(name, "old")
	}
	before, _ := pack()
	for _, name := range ignored {
		write(name, "new")
	}
	after, sent := pack()
	if want := ".dockerignore,app.hcl,docs/legal/LICENSE,lab [1]/,lab [1]/app.conf,.vlab.Dockerfile"; after != before || sent != want {
		t.Errorf("content %s -> %s, sent %s, want %s", before, after, sent, want)
	}
	for _, name := range counted {
		write(name, "new")
		if before, after = after, first(pack()); after == before {
			t.Errorf("%s is not part of the content", name)
		}
	}
	write("Dockerfile.dockerignore", "!.git")
	if _, sent := pack(); !strings.Contains(sent, ".git/index") || !strings.Contains(sent, "docs/guide.md") {
		t.Errorf("with the Dockerfile's own patterns, sent %s", sent)
	}
}

func first(a, _ string) string { return a }
