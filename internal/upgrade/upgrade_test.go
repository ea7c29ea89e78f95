package upgrade

import (
	"slices"
	"strings"
	"testing"
)

func TestCheckSkew(t *testing.T) {
	for _, test := range []struct{ from, to, kubelet, want string }{
		{"v1.33.4", "v1.34.3", "v1.33.4", ""},
		{"v1.34.0", "v1.34.3", "v1.31.0", ""},
		{"v1.9.9", "v1.10.0", "v1.9.9", ""},
		{"v1.34.3", "v1.34.3", "v1.34.3", "already"},
		{"v1.34.3", "v1.34.2", "v1.34.3", "v1.34.2 is older"},
		{"v1.32.0", "v1.34.3", "v1.32.0", "an image of v1.33"},
		{"v1.33.4", "v2.0.0", "v1.33.4", "an image of v1.34"},
		{"v1.33.4", "v1.34.0-rc.1", "v1.33.4", "not a release"},
		{"v1.33.4", "v1.34.3", "v1.30.9", "a kubelet of v1.30.9"},
		{"v1.33.4", "latest", "v1.33.4", `"latest"`},
	} {
		err := checkSkew(test.from, test.to, []string{test.kubelet})
		if (err == nil) != (test.want == "") || err != nil && !strings.Contains(err.Error(), test.want) {
			t.Errorf("%+v: got %v", test, err)
		}
	}
}

func TestChooseWorkers(t *testing.T) {
	all := []string{"control-plane", "east", "west"}
	for chosen, want := range map[string]string{"": "east west", "west east west": "west east", "control-plane": ""} {
		if got, err := chooseWorkers(all, strings.Fields(chosen)); err != nil || !slices.Equal(got, strings.Fields(want)) {
			t.Errorf("%q: got %q, %v; want %q", chosen, got, err, want)
		}
	}
	if _, err := chooseWorkers(all, []string{"north"}); err == nil || !strings.Contains(err.Error(), `"north"`) {
		t.Errorf("an unknown node: got %v", err)
	}
}
