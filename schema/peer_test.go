package schema

import (
	"slices"
	"strings"
	"testing"
)

func TestPeers(t *testing.T) {
	against := Peer("rival", "", "race")
	types := []*Type{boxType, {Name: "race", Last: true, Computed: trialType.Computed, Args: Block{
		Attrs:  []Field{boxNote},
		Blocks: []*Nested{{Name: "expect", Occurs: Many, Body: Block{Attrs: []Field{against}}}},
	}}}
	const first = "\nrace \"z\" {}\n"
	for lab, problem := range map[string]string{
		"race \"a\" {\nexpect { rival = race.z }\n}" + first:                                           "",
		"locals { z = race.z }\nrace \"a\" {\nexpect { rival = local.z }\n}" + first:                   "",
		"race \"a\" {\ndynamic \"expect\" {\nfor_each = [1]\ncontent { rival = race.z }\n}\n}" + first: "",
		"race \"a\" { note = race.z.verdict }" + first:                                                 "Only outputs and rivals may depend on race.z",
		"race \"a\" { depends_on = [race.z] }" + first:                                                 "Only outputs and rivals",
		"race \"a\" {\nexpect { rival = race.a }\n}":                                                   "race.a -> race.a",
		"race \"a\" {\nexpect { rival = race.z }\n}\nrace \"z\" {\nexpect { rival = race.a }\n}":       "race.a -> race.z -> race.a",
		"race \"a\" {\nexpect { rival = { resource = \"race.q\", id = \"\" } }\n}":                     "Refer to race.q itself",
		"box \"b\" {}\nrace \"a\" {\nexpect { rival = box.b }\n}":                                      "must name one race",
		"module \"m\" {\nsource = \"./m\"\nz = race.z\n}" + first + "-- m/main.hcl --\nvariable \"z\" {}\n" +
			"race \"a\" {\nexpect { rival = var.z }\n}": "",
	} {
		o := runConfig(LoadSnapshot(filesOf(lab), types))
		if problem != "" || o.diags.HasErrors() {
			if problem == "" || !strings.Contains(o.diags.Error(), problem) {
				t.Errorf("%s\ngot %v, want %q", lab, o.diags, problem)
			}
			continue
		}
		z, a := o.instances[0], o.instances[1]
		if !slices.Equal(a.Args.Peers(), []Addr{z.Addr}) || len(a.DependsOn) > 0 {
			t.Errorf("%s\nhas the peers %v and depends on %v", lab, a.Args.Peers(), a.DependsOn)
		}
		stored := a.Args.Clone()
		stored.SetIDs(func(Addr) string { return "1d" })
		data, err := stored.MarshalJSON()
		if err == nil {
			stored, err = types[1].Args.Unmarshal(data)
		}
		if err != nil || len(Diff(stored, a.Args)) > 0 {
			t.Errorf("%s\ndiffers from its stored form %s: %v", lab, data, err)
		}
	}
}
