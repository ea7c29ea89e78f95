package predict

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"vlab/providers/internal/cell/record"
	"vlab/providers/internal/lab"
)

func TestSilence(t *testing.T) {
	const s = time.Second
	type bands = map[string]record.Band
	takeover, announced := record.Band{Low: 13, High: 23.8}, record.Band{Low: 13, High: 27.3}
	noOutage := bands{"takeover": takeover, "arp_move": announced}
	for title, c := range map[string]struct {
		edit       func(*Situation)
		want       bands
		unmodelled string
	}{
		"stock timers": {func(*Situation) {}, bands{"takeover": takeover, "arp_move": announced, "outage": announced}, ""},
		"short timers": {
			func(x *Situation) { x.Timers = &lab.Timers{Lease: 5 * s, Renew: 3 * s, Retry: s, ARP: s} },
			bands{"takeover": {Low: 4, High: 9.4}, "arp_move": {Low: 4, High: 10.9}, "outage": {Low: 4, High: 10.9}}, "",
		},
		"patient clients":  {func(x *Situation) { x.ClientTimeout = 5 * s }, bands{"takeover": takeover, "arp_move": announced, "outage": {Low: 8, High: 27.3}}, ""},
		"sparse clients":   {func(x *Situation) { x.ClientEvery = 5 * s }, bands{"takeover": takeover, "arp_move": announced, "outage": {Low: 8, High: 32.3}}, ""},
		"clients on nodes": {func(x *Situation) { x.OutsideClients = false }, noOutage, "clients on nodes"},
		"replicas lost":    {func(x *Situation) { x.Replicas = true }, noOutage, "replicas"},
		"short hold":       {func(x *Situation) { x.Hold = 23 * s }, nil, "can take 23.8s"},
		"another zone":     {func(x *Situation) { x.Holder = false }, nil, "does not take the holder"},
		"no candidate":     {func(x *Situation) { x.AllCandidates = true }, nil, "every node"},
		"control plane":    {func(x *Situation) { x.ControlPlane = true }, nil, "control plane"},
		"no VIP":           {func(x *Situation) { x.Timers = nil }, nil, "kube_vip"},
	} {
		t.Run(title, func(t *testing.T) {
			situation := Situation{Timers: &lab.Timers{Lease: 15 * s, Renew: 10 * s, Retry: 2 * s, ARP: 3 * s}, Holder: true, OutsideClients: true, ClientTimeout: s}
			c.edit(&situation)
			m := Silence(situation)
			if diff := cmp.Diff(c.want, m.Bands); diff != "" {
				t.Errorf("bands (-want +got):\n%s", diff)
			}
			if !strings.Contains(m.Unmodelled, c.unmodelled) {
				t.Errorf("reason %q, want %q", m.Unmodelled, c.unmodelled)
			}
			if !m.Moves && !situation.Replicas && m.Shortest < 20*s {
				t.Errorf("the fault could end after %s, before any timer has run out", m.Shortest)
			}
			for metric, band := range m.Bands {
				if m.Longest.Seconds() < band.High {
					t.Errorf("a hold of %s could cut %s short", m.Longest, metric)
				}
			}
		})
	}
}
