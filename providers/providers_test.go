package providers_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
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
	if err != nil {
		t.Fatal(err)
	}
	// A later vlab may add values, such as the default of a new argument.
	kept := leaves("state", written)
	for path, stored := range leaves("state", fixture) {
		if kept[path] != stored {
			t.Errorf("%s was stored as %s, and opens as %s", path, stored, cmp.Or(kept[path], "nothing"))
		}
	}
	if p, err := w.Engine.Destroy(state); err != nil || len(p.Changes) != 5 {
		t.Errorf("destroy does not plan the two clusters, their kube_vips and the cell: %v", err)
	}
}

// leaves returns the scalars of a JSON value, and the lengths of its arrays, by their paths.
func leaves(path string, value json.RawMessage) map[string]string {
	var object map[string]json.RawMessage
	var array []json.RawMessage
	all := map[string]string{}
	switch {
	case json.Unmarshal(value, &object) == nil:
		for key, member := range object {
			maps.Copy(all, leaves(path+"."+key, member))
		}
	case json.Unmarshal(value, &array) == nil:
		all[path] = fmt.Sprintf("%d elements", len(array))
		for i, element := range array {
			maps.Copy(all, leaves(fmt.Sprintf("%s[%d]", path, i), element))
		}
	default:
		all[path] = string(value)
	}
	return all
}
