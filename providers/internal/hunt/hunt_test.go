package hunt_test

import (
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/hcl/v2"

	"vlab/internal/record"
	search "vlab/internal/search/hunt"
	"vlab/plan"
	"vlab/providers"
	"vlab/providers/internal/hunt"
	"vlab/schema"
)

const kubeVIP = `
cluster "lab" { workers = 3 }
kube_vip "lb" { cluster = cluster.lab }
`

var huntAddr = schema.Addr{Type: hunt.TypeName, Name: "lb"}

func planned(t *testing.T, text string) (*plan.Lab, hcl.Diagnostics) {
	t.Helper()
	t.Chdir(t.TempDir())
	if err := os.WriteFile("main.hcl", []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	w, err := providers.Open(".", hclog.NewNullLogger())
	if err != nil {
		t.Fatal(err)
	}
	config, diags := schema.Load(".", w.Engine.Types())
	if diags.HasErrors() {
		t.Fatalf("%v in\n%s", diags, text)
	}
	vars, _ := config.Bind(nil)
	state, diags := w.Suppose(t.Context(), config, vars)
	return state.Lab, diags
}

func mustPlan(t *testing.T, text string) *plan.Lab {
	t.Helper()
	lab, diags := planned(t, text)
	if diags.HasErrors() {
		t.Fatalf("%v in\n%s", diags, text)
	}
	return lab
}

func values(r *plan.Resource) (all []string) {
	for _, s := range r.Args.Settings() {
		all = append(all, s.Path+"="+s.Text+s.Digest)
	}
	return all
}

func TestThePrintedCellIsTheOneThatIsPlayed(t *testing.T) {
	for name, text := range map[string]string{
		"global election": kubeVIP + `hunt "lb" { on = kube_vip.lb }`,
		"per service": `
			cluster "lab" { workers = 2 }
			kube_vip "lb" {
			  cluster  = cluster.lab
			  election = "per_service"
			}
			hunt "lb" {
			  on = kube_vip.lb
			  workload {
			    labels = { "a.example/b" = "c" }
			    readiness { period = "2 sec" }
			  }
			  clients {
			    name = "a"
			    path = "/$${x}"
			  }
			  clients {
			    name       = "b"
			    connection = "held"
			  }
			}`,
		"control plane": `
			cluster "lab" { control_planes = 3 }
			kube_vip "lb" {
			  cluster = cluster.lab
			  mode    = "both"
			}
			hunt "lb" {
			  on  = kube_vip.lb
			  vip = "control_plane"
			}`,
		"own announcer and Service": `
			cluster "lab" { workers = 2 }
			vip "lb" {
			  for_each = toset(["a"])
			  cluster  = cluster.lab
			  pods     = "kube-system/app=announcer"
			}
			hunt "lb" {
			  on = vip.lb["a"]
			  workload { service = "shop/web:80" }
			}`,
	} {
		t.Run(name, func(t *testing.T) {
			r := mustPlan(t, text).Get(huntAddr)
			question, space := hunt.SpaceOf(r)
			var trials []search.Trial
			for i := range 20 {
				s, ok := search.Next(question, space, trials)
				if !ok {
					t.Fatalf("there is no scenario %d", i)
				}
				trials, text = append(trials, search.Trial{Scenario: s}), text+"\n"+search.Cell(question, s, string(record.LeftoverAddress), fmt.Sprint("c", i), 1)
			}
			pasted := mustPlan(t, text)
			for i, trial := range trials {
				got, want := values(pasted.Get(schema.Addr{Type: "cell", Name: fmt.Sprint("c", i)})), values(hunt.CellOf(r, trial.Scenario))
				if !slices.Equal(got, want) {
					t.Errorf("pasted:\n%q\nplayed:\n%q", got, want)
				}
			}
			if result := search.Judge([]search.Shard{{Series: &record.Series{Hunt: question}, Trials: trials[:12]}}); len(result.Untried) > 0 {
				t.Errorf("12 scenarios have left out %v", result.Untried)
			}
		})
	}
}

func TestEveryKindIsDrawnOrLeftOutForAReason(t *testing.T) {
	var leftOut []string
	for kind, why := range hunt.LeftOutOf(mustPlan(t, kubeVIP+`hunt "lb" { on = kube_vip.lb }`).Get(huntAddr)) {
		if leftOut = append(leftOut, kind); why == "" {
			t.Errorf("add %s to the repertoire, or say why not", kind)
		}
	}
	if slices.Sort(leftOut); !slices.Equal(leftOut, []string{"cpu_throttle", "dns_blackhole", "idle", "node_killer", "node_reboot", "none", "script", "upgrade"}) {
		t.Errorf("it leaves out %v", leftOut)
	}
}

func TestWorkloads(t *testing.T) {
	const local = `traffic_policy = "Local"`
	for _, c := range []struct {
		election, workload string
		want               []string
	}{
		{"global", "", []string{"", "replicas = 3", "replicas = 1", local + " and replicas = 3"}},
		{"per_service", "", []string{"", "replicas = 3", "replicas = 1", local, local + " and replicas = 3", local + " and replicas = 1"}},
		{"per_service", "replicas = 4", []string{"", local}},
		{"global", local, []string{"", "replicas = 3"}},
		{"global", `service = "shop/web:80"`, []string{""}},
	} {
		_, space := hunt.SpaceOf(mustPlan(t, fmt.Sprintf(`
			cluster "lab" { workers = 3 }
			kube_vip "lb" {
			  cluster  = cluster.lab
			  election = %q
			}
			hunt "lb" {
			  on = kube_vip.lb
			  workload { %s }
			}`, c.election, c.workload)).Get(huntAddr))
		var got []string
		for _, w := range space.Workloads {
			got = append(got, search.Words(w.Args))
		}
		if !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s election, %s: got %q", c.election, c.workload, got)
		}
	}
}

func TestSecretsArePlayedAndNotPrinted(t *testing.T) {
	r := mustPlan(t, kubeVIP+`
		hunt "lb" {
		  on = kube_vip.lb
		  workload { service = "shop/web:80" }
		  clients {
		    protocol = "websocket"
		    headers  = { Authorization = "hunter2" }
		    send     = sensitive("swordfish")
		    receive  = "ok"
		  }
		}`).Get(huntAddr)
	question, _ := hunt.SpaceOf(r)
	text := search.Cell(question, record.Scenario{}, search.NotRecovered, "c", 1)
	if strings.Contains(text, "hunter2") || strings.Contains(text, "swordfish") || !strings.Contains(text, "# Add headers here") || !strings.Contains(text, "# Add send here") {
		t.Errorf("the cell is\n%s", text)
	}
	if played := strings.Join(values(hunt.CellOf(r, record.Scenario{})), "\n"); !strings.Contains(played, "hunter2") || !strings.Contains(played, "clients.send="+schema.SensitiveText) {
		t.Errorf("it plays\n%s", played)
	}
}

func TestShardsShareTheLimits(t *testing.T) {
	r := mustPlan(t, kubeVIP+"hunt \"lb\" {\non = kube_vip.lb\nbudget = \"9m\"\nscenarios = 8\n}").Get(huntAddr)
	for shard, want := range map[int]int{1: 3, 2: 3, 3: 2} {
		if q := hunt.ShareOf(r, shard, 3); q.Budget != 3*time.Minute || q.Scenarios != want {
			t.Errorf("the shard %d has %s for %d scenarios", shard, q.Budget, q.Scenarios)
		}
	}
}

func TestMistakesPointAtTheirLine(t *testing.T) {
	for argument, want := range map[string]string{
		`faults = ["link_dwon"]`:           `There is no fault "link_dwon". Did you mean "link_down"?`,
		`faults = ["upgrade"]`:             `Remove "upgrade": it uses the cluster up.`,
		`faults = ["idle"]`:                `Remove "idle": a cell would refuse it: no connection would lie idle.`,
		`faults = []`:                      "at least one kind of fault",
		`budget = "5s"`:                    "must be from 1m",
		`vip = "control_plane"`:            "has no VIP for control_plane",
		`workload { pre_stop = "40s" }`:    "Make pre_stop shorter",
		`clients { tcp_keepalive = "1s" }`: "Each ends with its request",
	} {
		_, diags := planned(t, kubeVIP+"hunt \"lb\" {\non = kube_vip.lb\n"+argument+"\n}")
		if len(diags) != 1 || !strings.Contains(diags[0].Detail, want) || diags[0].Subject.Start.Line != 6 {
			t.Errorf("%s: got %v", argument, diags)
		}
	}
}
