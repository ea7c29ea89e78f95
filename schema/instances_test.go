package schema

import (
	"slices"
	"testing"

	"github.com/hashicorp/hcl/v2"
)

func TestInstancesDoNotShareANestedBlock(t *testing.T) {
	size := Int("size", "", 0, 9)
	part := &Nested{Name: "part", Occurs: Many, Body: Block{Attrs: []Field{size}}}
	config, diags := LoadSnapshot(map[string][]byte{"main.hcl": []byte(`box "b" {
		count = 3
		part { size = 7 }
		part { size = count.index }
	}`)}, []*Type{{Name: "box", Args: Block{Blocks: []*Nested{part}}}})
	var sizes []int
	_, more := config.Walk(Variables{}, func(inst *Instance) hcl.Diagnostics {
		for _, block := range part.All(inst.Args) {
			sizes = append(sizes, size.Get(block))
			size.Set(block, 9)
		}
		return nil
	})
	if want := []int{7, 0, 7, 1, 7, 2}; len(diags)+len(more) > 0 || !slices.Equal(sizes, want) {
		t.Errorf("got %v, %v, %v, want %v", sizes, diags, more, want)
	}
}

func TestACallerCannotChangeAStoredCollection(t *testing.T) {
	names := Strings("names", "")
	v := Block{Attrs: []Field{names}}.Defaults()
	given := []string{"a", "b"}
	names.Set(v, given)
	given[0], names.Get(v)[1] = "x", "y"
	if got := names.Get(v); !slices.Equal(got, []string{"a", "b"}) {
		t.Errorf("got %q, want what was set", got)
	}
	names.SetUnknown(v)
	if got, known := names.Lookup(v); known {
		t.Errorf("an unknown list reads as %q", got)
	}
}
