package providers_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/hashicorp/go-hclog"

	"vlab/providers"
)

// The fixture is from real clusters. Every later vlab must read it, and lose nothing of it.
func TestStateFormat1(t *testing.T) {
	fixture, err := os.ReadFile("testdata/state-1.json")
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	if err := os.Mkdir(filepath.Join(dir, ".vlab"), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(dir, ".vlab", "state.json"), fixture, 0o644); err != nil {
		t.Fatal(err)
	}
	w, err := providers.Open(dir, hclog.NewNullLogger())
	if err != nil {
		t.Fatal(err)
	}
	state, err := w.Store.Load()
	if err != nil {
		t.Fatal(err)
	}
	written, err := json.Marshal(state)
	var before, after any
	if err != nil || json.Unmarshal(fixture, &before) != nil || json.Unmarshal(written, &after) != nil || !reflect.DeepEqual(before, after) {
		t.Errorf("read and written again, the state is %s: %v", written, err)
	}
	if p, err := w.Engine.Destroy(state); err != nil || len(p.Changes) != 5 {
		t.Errorf("destroy does not plan the two clusters, their kube_vips and the cell: %v", err)
	}
}
