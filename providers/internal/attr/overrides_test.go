package attr

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"vlab/internal/redact"
	"vlab/plan"
	"vlab/schema"
)

func TestOverridesAreComparedWithThoseOfTheState(t *testing.T) {
	computed := schema.Block{Attrs: []schema.Field{Overrides}}
	// install plans from a stored resource, and returns the next one.
	install := func(stored string, hadNone bool, lines ...Line) (statuses []string, next string) {
		c := &plan.Change{Planned: &plan.Resource{Computed: computed.Defaults()}}
		if stored != "" {
			prior, err := computed.Unmarshal([]byte(stored))
			if err != nil {
				t.Fatal(err)
			}
			c.Prior = &plan.Resource{Computed: prior}
		}
		Describe(c, &redact.Redactor{}, lines, hadNone)
		for _, d := range c.Diffs {
			statuses = append(statuses, d.Setting().Path+" "+string(d.Status))
		}
		data, err := json.Marshal(c.Planned.Computed)
		if err != nil {
			t.Fatal(err)
		}
		return statuses, string(data)
	}
	role := func(name string) Line { return Line{Path: "installs Role", Installed: name} }
	_, stored := install("", false, role("b"), Override("nic", "bond0", "eth0"), Override("address", "x", schema.UnknownText), Override("lease", "5", "6"), Override("host", "h", "(none)"))
	if strings.Contains(stored, "bond0") {
		t.Errorf("the state quotes the manifest: %s", stored)
	}
	got, _ := install(stored, false, role("a"), role("b"), Override("nic", "bond0", "eth0"), Override("address", "x", "192.0.2.1"), Override("lease", "5", "7"))
	want := []string{
		"installs Role new", "installs Role unchanged", "overrides nic unchanged", "overrides address unchanged", "overrides lease changed", "overrides host dropped",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	// The state of an earlier vlab has no digests.
	for hadNone, want := range map[bool]string{false: "installs Role unrecorded", true: "installs Role new"} {
		if got, _ := install("{}", hadNone, role("a")); !slices.Equal(got, []string{want}) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
