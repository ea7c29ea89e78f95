package kubevip

import "testing"

func TestChooseAddress(t *testing.T) {
	for _, c := range []struct{ subnet, chosen, want string }{
		{"172.18.0.0/16", "", "172.18.255.250"},
		{"192.168.16.0/20", "", "192.168.31.250"},
		{"10.0.0.64/28", "", "10.0.0.74"},
		{"172.18.0.0/16", "172.18.9.9", "172.18.9.9"},
		{"172.18.0.0/16", "172.19.0.9", ""},
		{"172.18.0.0/16", "172.17.255.250", ""},
		{"172.18.0.0/16", "172.18.0.255", ""},
		{"172.18.0.0/16", "172.18.1.0", "172.18.1.0"},
		{"172.18.0.0/16", "172.18.255.255", ""},
	} {
		if got, err := chooseAddress(c.subnet, c.chosen); got != c.want || (err != nil) != (c.want == "") {
			t.Errorf("chooseAddress(%q, %q) = %q, %v, want %q", c.subnet, c.chosen, got, err, c.want)
		}
	}
}
