package schema

import (
	"cmp"
	"encoding/json"
	"testing"
)

func TestParseAddr(t *testing.T) {
	for _, test := range []struct{ in, want, typ, short string }{
		{"box.a", "", "box", "a"},
		{"box.zürich-1", "", "box", "zürich-1"},
		{"box.a[12]", "", "box", "a[12]"},
		{"box.a[007]", "box.a[7]", "box", "a[7]"},
		{`box.a[""]`, "", "box", `a[""]`},
		{`box.a["x].y[\"z"]`, "", "box", `a["x].y[\"z"]`},
		{`box.a["\u00e9"]`, `box.a["é"]`, "box", `a["é"]`},
		{"module.m", "", "module", "m"},
		{`module.m["k.]"].box.a[0]`, "", "box", `m["k.]"].a[0]`},
		{"module.m[01].module.n.app.a", "module.m[1].module.n.app.a", "app", "m[1].n.a"},
	} {
		addr := mustAddr(t, test.in)
		equal(t, addr.String(), cmp.Or(test.want, test.in))
		equal(t, addr.Type, test.typ)
		equal(t, addr.Short(), test.short)

		var back Addr
		data, _ := json.Marshal(addr)
		if err := json.Unmarshal(data, &back); err != nil || back != addr {
			t.Errorf("%s came back from JSON as %s, %v", addr, back, err)
		}
	}
}

func TestParseAddrRefuses(t *testing.T) {
	for _, s := range []string{
		"", "box", "box.", ".a", "box.1", "box.a b", "box.a.b", "box.a.app.b", "box.a[", "box.a[]", "box.a[-1]", "box.a[k]", "box.a['k']",
		"box.a[`k`]", `box.a["k]`, `box.a["k"`, `box.a["k"x]`, "box.a[0]x", "box.a[0][1]", "module.m.", "module.m.box", "module.m[0]box.a",
	} {
		if addr, err := ParseAddr(s); err == nil {
			t.Errorf("%q parsed as %s", s, addr)
		}
	}
}

func TestCovers(t *testing.T) {
	for _, test := range []struct {
		a, b string
		want bool
	}{
		{"box.a", "box.a", true},
		{"box.a", "box.a[1]", true},
		{"box.a[1]", "box.a", false},
		{"box.a[1]", "box.a[10]", false},
		{"box.a[1]", `box.a["1"]`, false},
		{"box.a", "box.ab", false},
		{"box.a", "app.a", false},
		{"box.a", "module.m.box.a", false},
		{"module.m.box.a", "box.a", false},
		{"module.m", `module.m["k"].module.n.box.a`, true},
		{"module.m", "module.mm.box.a", false},
		{"module.n", "module.m.module.n.box.a", false},
		{"module.m[0]", "module.m[0].box.a", true},
		{"module.m[0]", "module.m[1].box.a", false},
		{"module.m.box.a", "module.m[1].box.a[2]", true},
		{"module.m.box.a", "module.m[1].box.b", false},
		{"module.m.box.a", "module.m", false},
	} {
		if got := mustAddr(t, test.a).Covers(mustAddr(t, test.b)); got != test.want {
			t.Errorf("%s covers %s: got %v", test.a, test.b, got)
		}
	}
}

func TestCompare(t *testing.T) {
	sorted := []string{
		"app.z", "box.a", `box.a["10"]`, `box.a["9"]`, "box.a[2]", "box.a[10]", "box.b", "trial.a",
		"module.m[2].trial.a", "module.m[2].module.n.app.a", "module.m[10].app.a", "module.n.app.a",
	}
	for i, a := range sorted {
		for j, b := range sorted {
			if got := mustAddr(t, a).Compare(mustAddr(t, b)); got != cmp.Compare(i, j) {
				t.Errorf("%s against %s: got %d", a, b, got)
			}
		}
	}
}
