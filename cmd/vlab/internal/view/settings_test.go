package view

import (
	"slices"
	"strings"
	"testing"

	"vlab/internal/judge"
	"vlab/internal/record"
	"vlab/schema"
)

func namesSettings(t *testing.T, s *record.Series, want ...string) {
	t.Helper()
	if got := each(settingsOf(judge.Cell{Series: s}), func(f fact) string { return f.Value }); !slices.Equal(got, want) {
		t.Errorf("%s has the settings %q, want %q", s.Address, got, want)
	}
}

func TestReleasedSeriesNameTheirSettings(t *testing.T) {
	history, err := record.ReadHistory("../../testdata/released/0.1.0/dot-vlab/runs")
	if err != nil {
		t.Fatal(err)
	}
	series := map[string]*record.Series{}
	for _, s := range history.Newest() {
		series[s.Address.Name] = s.Series
	}
	const (
		timers  = "kube_vip.lb: mode = services, election = global, lease_duration = 5s, renew_deadline = 3s, retry_period = 1s, arp_interval = 3s"
		cluster = "cluster.lab: workers = 2"
	)
	namesSettings(t, series["zone_loss"], timers, "cell.zone_loss: clients.count = 1, workload.on_faulted_nodes = false", cluster)
	namesSettings(t, series["replica_on_the_holder"], timers, "cell.replica_on_the_holder: clients.count = 1", cluster)
	// It runs on the cluster, so the load balancer beside it governs nothing.
	namesSettings(t, series["pod_delete"], `cell.pod_delete: fault["pod_delete"].count = 1`, cluster)
}

func TestSettingsHaveWhatWasChosenAndNoSecret(t *testing.T) {
	digest := "sha256:" + strings.Repeat("ab", 32)
	namesSettings(t, &record.Series{
		Address: schema.Addr{Type: "cell", Name: "c"}, Environments: []schema.Addr{{Type: "metallb", Name: "lb"}},
		Inputs: record.Inputs{
			"metallb.lb":  {"id": "0123456789abcdef", "cluster": "cluster.lab", "from": digest, "bgp.router": "router.tor"},
			"cell.c":      {"on": "metallb.lb", "clients.every": "20ms", "clients.timeout": "1s", `clients.headers["Authorization"]`: `"Bearer x"`, "clients.send": digest},
			"cluster.lab": {"id": "0123456789abcdef", "node_image": `"node@` + digest + `"`, `worker["a"]`: "{}", `worker["b"].zone`: `"east"`},
		},
		Chosen: map[string][]string{
			"metallb.lb":  {"cluster", "from", "bgp.router"},
			"cell.c":      {"on", "clients.timeout", `clients.headers["Authorization"]`, "clients.send"},
			"cluster.lab": {"node_image", `worker["a"]`, `worker["b"].zone`},
		},
		Derived: record.Inputs{"metallb.lb": {"mode": `"bgp"`, "bgp.hold_time": "1m30s"}},
	},
		"metallb.lb: mode = bgp, bgp.hold_time = 1m30s",
		`cell.c: clients.timeout = 1s, clients.headers["Authorization"] = (not shown), clients.send = (not shown)`,
		`cluster.lab: workers = 2, worker["b"].zone = east`)
}
