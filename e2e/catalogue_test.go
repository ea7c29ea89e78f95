//go:build e2e

package e2e

import (
	"encoding/json"
	"flag"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/hashicorp/go-hclog"

	"vlab/providers"
)

var cellsLike = flag.String("cells", "", "a pattern for the cells of the whole catalogue that TestCatalogue runs")

// The catalogue is the examples, one for each family of faults. Their expectations are the effects.
const catalogueLab = `
variable "nginx" { default = "nginx:1.29" }
variable "kube_vip" { default = "ghcr.io/kube-vip/kube-vip:v1.2.3" }
variable "older" { default = "kindest/node:v1.33.4" }
variable "newer" { default = "kindest/node:v1.34.3" }

module "holder" {
  source   = "./holder-faults"
  clusters = 1
  runs     = 1
}

module "api" {
  source = "./control-plane"
  runs   = 1
}

module "own" {
  source = "./own-kube-vip"
  image  = var.kube_vip
  runs   = 1
}

module "replica" {
  source   = "./replica-faults"
  clusters = 1
  runs     = 1
}

module "network" {
  source          = "./network-faults"
  clusters        = 1
  runs            = 1
  kube_proxy_mode = "nftables"
}

module "node" {
  source   = "./node-faults"
  clusters = 1
  runs     = 1
}

module "scenario" {
  source = "./scenarios"
  runs   = 1
}

module "nginx" {
  source = "./own-service"
  image  = var.nginx
  runs   = 1
}

module "upgrade" {
  source = "./upgrade"
  from   = var.older
  to     = var.newer
}
`

// upgradeFamily leaves its cluster changed, and takes too long for a share.
const upgradeFamily = "upgrade"

// TestCatalogue runs every fault on real clusters.
func TestCatalogue(t *testing.T) {
	if !*whole {
		t.Skip("TestSideBySide has a share of it, and make catalogue runs all")
	}
	c := newCatalogue(t)
	ran := c.runAll(t, c.families(t))
	for _, kind := range faultKinds(t) {
		if *cellsLike == "" && !ran[kind] {
			t.Errorf("no cell has run the fault %s", kind)
		}
	}
}

// testShare runs one cell of the catalogue.
func testShare(t *testing.T) {
	if *whole {
		t.Skip("TestCatalogue runs all")
	}
	c := newCatalogue(t)
	families := c.families(t)
	delete(families, upgradeFamily)
	all := slices.Sorted(slices.Values(slices.Concat(slices.Collect(maps.Values(families))...)))
	cells := share(seeded(t), 1, all...)
	c.runAll(t, map[string][]string{familyOf(cells[0]): cells})
}

// runAll returns the kinds of fault that it ran. Each must have the effect that its example expects, and leave the
// nodes as it found them.
func (c catalogue) runAll(t *testing.T, families map[string][]string) map[string]bool {
	ran := map[string]bool{}
	for _, family := range slices.Sorted(maps.Keys(families)) {
		t.Run(family, func(t *testing.T) {
			t.Cleanup(func() { finish(t, c.dir) })
			c.vlab(t, "apply", "-auto-approve", "-target=module."+family+".cluster.lab")
			for _, cell := range families[family] {
				t.Run(strings.TrimPrefix(cell, "module."+family+".cell."), func(t *testing.T) { ran[c.run(t, family, cell)] = true })
			}
		})
	}
	return ran
}

type catalogue struct{ dir string }

func newCatalogue(t *testing.T) catalogue {
	dir := t.TempDir()
	check(t, os.CopyFS(dir, os.DirFS("../examples")))
	lab := catalogueLab
	if older := os.Getenv("TESTBED_OLDER_NODE_IMAGE"); older != "" {
		lab = strings.NewReplacer(
			"ghcr.io/kube-vip/kube-vip:v1.2.3", os.Getenv("VLAB_KUBE_VIP_IMAGE"),
			"nginx:1.29", os.Getenv("TESTBED_NGINX_IMAGE"), "kindest/node:v1.33.4", older, "kindest/node:v1.34.3", os.Getenv("VLAB_NODE_IMAGE"),
		).Replace(lab)
	}
	check(t, os.WriteFile(filepath.Join(dir, "main.hcl"), []byte(lab), 0o644))
	return catalogue{dir}
}

func (c catalogue) vlab(t *testing.T, args ...string) string {
	t.Helper()
	out, err := output("vlab", append([]string{"-chdir=" + c.dir}, args...)...)
	check(t, err)
	return out
}

// families returns the addresses of each module's cells.
func (c catalogue) families(t *testing.T) map[string][]string {
	var plan struct{ Cells []string }
	check(t, json.Unmarshal([]byte(c.vlab(t, "plan", "-json")), &plan))
	wanted, err := regexp.Compile(*cellsLike)
	check(t, err)
	families := map[string][]string{}
	for _, cell := range plan.Cells {
		if family := familyOf(cell); wanted.MatchString(cell) {
			families[family] = append(families[family], cell)
		}
	}
	return families
}

func familyOf(cell string) string { return strings.Split(cell, ".")[1] }

// run returns the kind of the cell's fault.
func (c catalogue) run(t *testing.T, family, cell string) string {
	before := nodeStates(t, c.dir)
	log := c.vlab(t, "apply", "-auto-approve", "-target="+cell)
	var report struct {
		Cells []struct{ Verdict, Fault string }
	}
	check(t, json.Unmarshal([]byte(c.vlab(t, "report", "-json", cell)), &report))
	if report.Cells[0].Verdict != "holds" {
		t.Fatalf("the cell expects nothing of its fault:\n%s", log)
	}
	t.Log(strings.Join(regexp.MustCompile(`run \d+ of \d+: (void|\w+ \d).*`).FindAllString(log, -1), "\n"))

	if family == upgradeFamily {
		if plan := c.vlab(t, "plan", "-target="+cell); !strings.Contains(plan, "tainted") {
			t.Errorf("the upgraded cluster is not tainted:\n%s", plan)
		}
	} else {
		// A kubelet takes a moment to remove the workload's pods.
		diff := cmp.Diff(before, nodeStates(t, c.dir))
		for deadline := time.Now().Add(20 * time.Second); diff != "" && time.Now().Before(deadline); time.Sleep(time.Second) {
			diff = cmp.Diff(before, nodeStates(t, c.dir))
		}
		if diff != "" {
			t.Errorf("the undo has left the nodes changed (-before +now):\n%s", diff)
		}
	}
	return strings.Trim(strings.Fields(report.Cells[0].Fault)[0], ",;")
}

// nodeState prints all that a fault may change, without asking vlab.
const nodeState = `
nft list tables | grep vlab
ip -o link | grep -v veth | cut -d' ' -f2,3 | sed 's/@if[0-9]*//'
ip -4 route | grep -v veth
ps -eo stat=,comm= | grep ^T
systemctl is-active kubelet containerd
ls /run | grep vlab
ls /var/lib/vlab 2>/dev/null
grep -rs --include=cpu.cfs_quota_us --include=cpu.max -h ^1000 /sys/fs/cgroup/ | grep -v '^100000'
if [ -e /etc/kubernetes/admin.conf ]; then
  kubectl get nodes --no-headers | awk '{ print $1, $2 }'
fi
true`

// nodeStates looks at each node in a lab's state.
func nodeStates(t *testing.T, dir string) map[string]string {
	state, err := os.ReadFile(filepath.Join(dir, ".vlab", "state.json"))
	check(t, err)
	nodes := regexp.MustCompile(`vlab-[a-z0-9-]+-(control-plane|worker)\d*`).FindAllString(string(state), -1)
	states := map[string]string{}
	for _, node := range slices.Compact(slices.Sorted(slices.Values(nodes))) {
		states[node], err = output("docker", "exec", node, "sh", "-c", nodeState)
		check(t, err)
	}
	if len(states) == 0 {
		t.Fatal("there is no node to look at")
	}
	return states
}

func faultKinds(t *testing.T) []string {
	workspace, err := providers.Open(".", hclog.NewNullLogger())
	check(t, err)
	for _, blockType := range workspace.Engine.Types() {
		for _, nested := range blockType.Args.Blocks {
			if nested.Name == "fault" {
				return slices.Sorted(maps.Keys(nested.Variants))
			}
		}
	}
	t.Fatal("no block has a fault")
	return nil
}
