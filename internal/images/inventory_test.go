package images

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hashicorp/go-hclog"

	"vlab/internal/docker"
	"vlab/schema"
)

func TestNodesAreAskedForTheirImagesOnceBetweenLoads(t *testing.T) {
	dir := t.TempDir()
	write := func(name, content string) {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	write("docker", "#!/bin/sh\ncd \"${0%/*}\" && echo \"$*\" >>calls && cat tags\n")
	t.Setenv("PATH", dir+string(os.PathListSeparator)+os.Getenv("PATH"))
	store, nodes := NewStore(docker.New(hclog.NewNullLogger()), schema.Files{}, dir), []string{"east", "west"}
	web, cache := Image{Kind: Ref, Source: "web", Content: "aa"}, Image{Kind: Ref, Source: "cache", Content: "bb"}
	ask := func(image Image, cluster string, want bool, wantCalls int) {
		t.Helper()
		write("calls", "")
		got := len(must(store.Lacking(t.Context(), image, cluster, nodes))) == 0
		if calls := strings.Count(string(must(os.ReadFile(filepath.Join(dir, "calls")))), "\n"); got != want || calls != wantCalls {
			t.Errorf("%s in %s: got %v after %d calls of docker, want %v after %d", image.Source, cluster, got, calls, want, wantCalls)
		}
	}

	write("tags", web.Tag())
	ask(web, "first", true, 2)
	ask(web, "first", true, 0)
	ask(web, "second", true, 2)
	ask(cache, "first", false, 0)

	write("tags", cache.Tag())
	if err := store.Load(t.Context(), cache, nodes); err != nil {
		t.Fatal(err)
	}
	ask(cache, "first", true, 2)

	write("tags", "")
	if err := store.Survey(t.Context(), "first", nodes); err != nil {
		t.Fatal(err)
	}
	ask(cache, "first", false, 0)
}
