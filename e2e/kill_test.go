//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

// The smallest lab in which a VIP can move.
const killLab = `
variable "lease" { default = "4s" }
variable "cells" { default = 1 }
variable "overlap" { default = false }

cluster "lab" { workers = 1 }

image "kube_vip" { ref = %q }

kube_vip "lb" {
  cluster        = cluster.lab
  image          = image.kube_vip
  nodes          = ["control-plane", "worker"]
  lease_duration = var.lease
  renew_deadline = "3s"
  retry_period   = "1s"
  arp_interval   = "500ms"
}

cell "loss" {
  count   = var.cells
  on      = kube_vip.lb
  runs    = 2
  warmups = 0
  workload { on_faulted_nodes = false }
  clients { count = 1 }
  fault "zone_loss" {}

  dynamic "fault" {
    for_each = var.overlap ? ["script"] : []
    labels   = [fault.value]
    content {
      node   = "worker"
      after  = "500ms"
      hold   = "3s"
      inject = "echo in $VLAB_VIP $VLAB_HOLDER >>/var/log/fault"
      undo   = "echo out >>/var/log/fault"
    }
  }
}
`

// moment is a time to kill vlab: at random within a span after a line of its progress.
type moment struct {
	name, line string
	span       time.Duration
	// before, if set, are the flags of an apply that runs to its end first.
	before []string
	// again are the flags of the apply that is killed, and of the next.
	again []string
	// agentsToo kills the keepers as well, so that only the journal has the undos.
	agentsToo bool
}

func moments() []moment {
	const ms = time.Millisecond
	// A kill before or outside a cell needs none, which keeps the test short.
	bare := []string{"-var=cells=0"}
	overlap := []string{"-var=overlap=true"}
	return []moment{
		{name: "two_faults", line: `run 2 of \d: script`, span: 2000 * ms, again: overlap},
		{name: "two_faults_and_agents", line: `run 1 of \d: script`, span: 2000 * ms, again: overlap, agentsToo: true},
		{name: "mid_fault", line: `run 2 of \d: zone_loss`, span: 3000 * ms},
		{name: "image", line: `create image.kube_vip: started`, again: bare},
		{name: "network", line: `create cluster.lab: getting`, span: 300 * ms, again: bare},
		{name: "nodes_early", line: `preparing nodes`, span: 1000 * ms, again: bare},
		{name: "nodes_late", line: `preparing nodes`, span: 4000 * ms, again: bare},
		{name: "control_plane", line: `starting control-plane`, span: 8000 * ms, again: bare},
		{name: "join", line: `joining worker nodes`, span: 2000 * ms, again: bare},
		{name: "labels", line: `waiting for the nodes`, span: 200 * ms, again: bare},
		{name: "load", line: `load .* into cluster.lab: started`, span: 2000 * ms, again: bare},
		{name: "install", line: `create kube_vip.lb: started`, span: 1000 * ms, again: bare},
		{name: "move", line: `move kube_vip.lb: started`, span: 500 * ms, again: bare},
		{name: "roll", line: `update kube_vip.lb: started`, span: 1500 * ms, before: bare, again: []string{"-var=cells=0", "-var=lease=5s"}},
		{name: "delete_kube_vip", line: `delete kube_vip.lb: started`, span: 500 * ms, before: bare, again: []string{"-var=cells=0", "-replace=kube_vip.lb"}},
		{name: "delete_cluster", line: `delete cluster.lab: started`, span: 1000 * ms, before: bare, again: []string{"-var=cells=0", "-replace=cluster.lab"}},
		{name: "probes", line: `starting the workload and the clients`, span: 2500 * ms},
		{name: "rest", line: `run 2 of \d: waiting for rest`, span: 2000 * ms},
		{name: "inject", line: `run 1 of \d: zone_loss`, span: 50 * ms},
		{name: "heal", line: `run 1 of \d: healing`, span: 2000 * ms},
		{name: "clean_up", line: `cleaning up`, span: 200 * ms},
		{name: "judge", line: `judge cell.*: started`},
	}
}

// testKills sends SIGKILL to a real apply. The next apply must finish with every saved run kept and
// none added twice, and destroy must leave Docker as it was, which [TestSideBySide] checks.
func testKills(t *testing.T) {
	random := seeded(t)
	for _, m := range share(random, 1, moments()...) {
		delay := time.Duration(random.Int64N(int64(m.span) + 1))
		t.Run(m.name, func(t *testing.T) { killAt(t, m, delay) })
	}
}

func killAt(t *testing.T, m moment, delay time.Duration) {
	dir := t.TempDir()
	vlab := func(args ...string) string {
		t.Helper()
		out, err := output("vlab", append([]string{"-chdir=" + dir}, args...)...)
		check(t, err)
		return out
	}
	check(t, os.WriteFile(filepath.Join(dir, "main.hcl"), fmt.Appendf(nil, killLab, kubeVIPImage(t)), 0o644))
	t.Cleanup(func() { finish(t, dir) })
	apply := []string{"apply", "-auto-approve"}
	if m.before != nil {
		vlab(append(apply, m.before...)...)
	}

	p, err := startProcess(dir, os.Environ(), "vlab", append(apply, m.again...)...)
	check(t, err)
	t.Cleanup(func() { _ = p.cmd.Process.Kill() })
	check(t, p.await(regexp.MustCompile(m.line)))
	time.Sleep(delay)
	if m.agentsToo {
		check(t, p.cmd.Process.Signal(syscall.SIGSTOP))
		// A cluster's kubeconfig is named by its ID.
		_, err := output("sh", "-c", `docker kill $(docker ps --quiet --filter=label=vlab.cluster=$(basename "$0"/.vlab/kubeconfigs/*.yaml .yaml))`, dir)
		check(t, err)
	}
	check(t, p.cmd.Process.Kill())
	// Judging takes milliseconds and comes last, so vlab can win that race.
	if code := p.wait(); code == 0 && m.name == "judge" {
		t.Log("vlab ended before the signal came")
	} else if code != -1 {
		t.Fatalf("vlab ended with %d before it could be killed:\n%s", code, p)
	}
	saved := savedRuns(t, dir)
	t.Logf("killed %s after %q, with %d runs saved", delay.Round(time.Millisecond), m.line, len(saved))

	log := vlab(append(apply, m.again...)...)
	variables := slices.DeleteFunc(slices.Clone(m.again), func(flag string) bool { return strings.HasPrefix(flag, "-replace") })
	vlab(append([]string{"plan", "-detailed-exitcode"}, variables...)...)
	if slices.Contains(m.again, "-var=overlap=true") {
		checkEachUndoneOnce(t, dir)
	}
	if !slices.Contains(m.again, "-var=cells=0") {
		now := savedRuns(t, dir)
		for path, content := range saved {
			if now[path] != content {
				t.Errorf("the finished run %s was lost or repeated:\n%s", path, log)
			}
		}
		if valid := validRuns(t, vlab("report", "-json")); valid != 2 || len(now) > 4 {
			t.Errorf("%d of %d runs are valid, want 2:\n%s", valid, len(now), log)
		}
	}

	vlab("destroy", "-auto-approve")
}

// checkEachUndoneOnce reads on the worker what the script has written, and looks for what either fault may have left.
func checkEachUndoneOnce(t *testing.T, dir string) {
	paired := regexp.MustCompile(`^(in [\d.]+ vlab-lab-\w+-worker\nout\n){2,}$`)
	for node, state := range nodeStates(t, dir) {
		log, _ := output("docker", "exec", node, "cat", "/var/log/fault") // without the file, nothing matches
		if strings.HasSuffix(node, "-worker") && !paired.MatchString(log) {
			t.Errorf("on %s, injections and undos do not take turns:\n%s", node, log)
		}
		if left := regexp.MustCompile(`(?m)vlab_fault|^T|^[0-9a-f]{12}$`).FindString(state); left != "" {
			t.Errorf("%s is left on %s:\n%s", left, node, state)
		}
	}
}

// kubeVIPImage returns the default image, by asking for a plan.
func kubeVIPImage(t *testing.T) string {
	out, err := output("vlab", "-chdir=../examples/quickstart", "plan", "-verbose")
	check(t, err)
	return regexp.MustCompile(`(?m)^ +image +"(.*)"`).FindStringSubmatch(out)[1]
}

func savedRuns(t *testing.T, dir string) map[string]string {
	paths, err := filepath.Glob(filepath.Join(dir, ".vlab", "runs", "*", "e*.run.json"))
	check(t, err)
	runs := map[string]string{}
	for _, path := range paths {
		content, err := os.ReadFile(path)
		check(t, err)
		runs[path] = string(content)
	}
	return runs
}

func validRuns(t *testing.T, reportJSON string) (valid int) {
	var report struct {
		Cells []struct{ Runs []struct{ Void *string } }
	}
	check(t, json.Unmarshal([]byte(reportJSON), &report))
	for _, run := range report.Cells[0].Runs {
		if run.Void == nil {
			valid++
		}
	}
	return valid
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
