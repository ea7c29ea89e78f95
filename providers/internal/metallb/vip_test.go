package metallb

import (
	"encoding/json"
	"maps"
	"testing"

	"vlab/internal/balancer/metallb"
	"vlab/plan"
)

func TestDerivedHasTheTimersInForce(t *testing.T) {
	wan, err := json.Marshal(metallb.WAN())
	if err != nil {
		t.Fatal(err)
	}
	typ := Provider{}.Type()
	r := &plan.Resource{Args: typ.Args.Defaults(), Computed: typ.Computed.Defaults()}
	for settings, want := range map[string]map[string]string{
		string(wan): {"mode": `"layer2"`, "memberlist.ProbeInterval": "5s", "memberlist.SuspicionMult": "6"},
		"{}":        {"mode": `"layer2"`, "memberlist": "false"},
	} {
		memberlist.Set(r.Computed, settings)
		if got := (Provider{}).Derived(r); !maps.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
