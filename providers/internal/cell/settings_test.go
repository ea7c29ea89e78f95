package cell_test

import (
	"os"
	"slices"
	"testing"

	"github.com/hashicorp/go-hclog"

	"vlab/internal/record"
	"vlab/plan"
	"vlab/providers"
	"vlab/providers/internal/cell"
	"vlab/schema"
)

const ownKubeVIP = `
cluster "lab" { workers = 2 }

kube_vip "lb" {
  cluster = cluster.lab
  from    = <<-YAML
    apiVersion: apps/v1
    kind: DaemonSet
    metadata: {name: lb}
    spec:
      template:
        spec:
          containers:
            - {name: lb, image: "kube-vip:v1.2.3", args: [manager, --arp, --services], env: [{name: vip_leaseduration, value: "20"}]}
  YAML
}

cell "loss" {
  on   = kube_vip.lb
  runs = 3

  clients { timeout = "1s" }

  fault "zone_loss" {}
}
`

func TestASeriesNamesTheTimersInForceAndWhatWasWritten(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("main.hcl", []byte(ownKubeVIP), 0o600); err != nil {
		t.Fatal(err)
	}
	w, err := providers.Open(".", hclog.NewNullLogger())
	if err != nil {
		t.Fatal(err)
	}
	config, loading := schema.Load(".", w.Engine.Types())
	vars, binding := config.Bind(nil)
	p, planning := w.Engine.Plan(t.Context(), plan.Request{Config: config, Variables: vars, State: plan.NewState()})
	if diags := slices.Concat(loading, binding, planning); diags.HasErrors() {
		t.Fatal(diags)
	}
	r := p.Planned.Get(schema.Addr{Type: cell.TypeName, Name: "loss"})
	series := record.Series{Address: r.Addr, Environments: []schema.Addr{{Type: "kube_vip", Name: "lb"}}, Inputs: cell.InputsOf(r, p.Planned)}
	series.Chosen = cell.ChosenOf(r, p.Planned, series.Inputs)
	var got []string
	for _, s := range series.Settings() {
		got = append(got, s.Name+"="+s.Value)
	}
	want := []string{"mode=services", "election=global", "lease_duration=20s", "renew_deadline=10s", "retry_period=2s", "arp_interval=3s", "clients.timeout=1s", "workers=2"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
