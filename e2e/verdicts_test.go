//go:build e2e

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// The exit codes of verdicts.
const holds, fails, inconclusive = 0, 3, 4

// testVerdicts gives two labs one cluster.
func testVerdicts(t *testing.T) {
	standIn, err := exec.LookPath("vlab-stand-in")
	check(t, err)
	l := newLab(t, "verdicts", "-var=stand_in="+standIn)
	t.Run("cases", func(t *testing.T) { testCases(t, l) })
	t.Run("sabotage", func(t *testing.T) {
		l.vlab(t, slices.Concat([]string{"destroy", "-auto-approve", "-target=kube_vip.lb"}, l.flags)...)
		check(t, os.Remove(filepath.Join(l.dir, "main.hcl")))
		l.install(t, "sabotage")
		testSabotage(t, l)
	})
}

func testSabotage(t *testing.T, l lab) {
	t.Run("none", func(t *testing.T) {
		if a := l.apply(t, "cell.plain").exits(t, holds).losesHolder(t); len(a.run(t).Findings) > 0 {
			t.Errorf("a sound announcer has the findings %+v", a.run(t).Findings)
		}
	})
	t.Run("hunt", func(t *testing.T) { testHunt(t, l) })
	var tests []namedTest
	try := func(name string, test func(*testing.T)) { tests = append(tests, namedTest{name, test}) }
	try("endless_double_claim", func(t *testing.T) {
		a := l.apply(t, "cell.endless_double_claim").exits(t, fails).
			says(t, `not recovered after \d+ s: the address is on "worker" and "worker2"`).says(t, `leftover_address: .*"worker2"`)
		if x := a.run(t).Metrics["double_claim"]; x != nil {
			t.Errorf("double_claim is %v, which is only when vlab stopped waiting", *x)
		}
	})
	try("never_announce", func(t *testing.T) {
		const defect = "-var=sabotage=never_announce"
		l.apply(t, "cell.plain", defect).exits(t, fails).says(t, `not recovered after \d+ s: "worker" has not announced the address`)
		// Now the holder is a successor too, so no run can start.
		l.apply(t, "cell.plain", defect, "-replace=cell.plain").exits(t, fails).says(t, `^unannounced: "worker2"`)
	})
	try("announce_late", func(t *testing.T) {
		l.apply(t, "cell.plain", "-var=sabotage=announce_late").exits(t, fails).losesHolder(t).spends(t, 10, "announcement", "total").
			says(t, `fails outage: expected at most 12s, but (run \d has (1[6-9]|2\d)|in run \d: not recovered in the \d+ s that the fault lasted)`)
	})
	for _, defect := range []struct{ name, reason string }{
		{"never_release", `not recovered after \d+ s: the address is on "worker" and "worker2"`},
		{"drop_address", `not recovered after \d+ s: "worker" has the Lease but not the address`},
		// Its pod takes the whole grace period to stop, so it comes last.
		{"hang_after_loss", `it cannot fail over again: kube-vip on "worker2" no longer competes`},
	} {
		try(defect.name, func(t *testing.T) {
			l.apply(t, "cell.plain", "-var=sabotage="+defect.name).exits(t, fails).says(t, defect.reason)
		})
	}
	for _, test := range share(seeded(t), 2, tests...) {
		t.Run(test.name, test.run)
	}
}

// testCases has the labs that are easy to judge wrongly. None is left to a share.
func testCases(t *testing.T, l lab) {
	t.Run("mistake", func(t *testing.T) {
		if a := l.apply(t, "cell.mistake").exits(t, 1).says(t, "there is no Deployment nowhere/nothing"); strings.Contains(a.text, "void") {
			t.Errorf("a mistake has cost a run:\n%s", a.text)
		}
	})
	t.Run("drain", func(t *testing.T) {
		l.apply(t, `cell.drain["default"]`).exits(t, holds).metric(t, "endpoint_removal")
		l.apply(t, `cell.drain["spared"]`).exits(t, inconclusive).says(t, "void: the fault would take no replica")
	})
	t.Run("flapping", func(t *testing.T) { l.apply(t, "cell.flapping").exits(t, holds) })
	t.Run("stopping_replica", func(t *testing.T) { l.apply(t, "cell.stopping_replica").exits(t, holds) })
	t.Run("upgrade", func(t *testing.T) {
		l.apply(t, "cell.upgrade").exits(t, holds)
		// The old revision is back, or the kube_vip would have drifted.
		l.vlab(t, slices.Concat([]string{"plan", "-detailed-exitcode", "-target=cell.upgrade"}, l.flags)...)
	})
	t.Run("two_faults", func(t *testing.T) {
		a := l.apply(t, "cell.two_faults").exits(t, holds)
		timeline := l.vlab(t, "report", "-verbose", "-run="+strconv.Itoa(len(a.cell.Runs)), a.cell.Series)
		if !regexp.MustCompile(`(?s)api_partition of "worker" is undone.*held by worker,.*undoing zone_loss`).MatchString(timeline) {
			t.Errorf("the takeover does not lie between the two undos:\n%s", timeline)
		}
	})
	t.Run("idle", func(t *testing.T) { l.apply(t, "cell.idle").exits(t, fails).says(t, "^fails newcomer_outage") })
	t.Run("pooled", func(t *testing.T) { l.apply(t, "cell.pooled").exits(t, holds) })
	t.Run("no_new_connection", func(t *testing.T) {
		l.apply(t, "cell.no_new_connection").exits(t, fails).says(t, "^holds outage").says(t, "^fails newcomer_outage")
	})
	t.Run("deaf", func(t *testing.T) {
		l.apply(t, "cell.deaf").exits(t, fails).says(t, `^fails unclaimed: .* has (2\.9|3s|3\.[0-2])`)
	})
	t.Run("vip_alone", func(t *testing.T) {
		w := startWitness(t, l)
		a := l.apply(t, "cell.vip_alone").exits(t, holds)
		if w.agrees(t, a, "node_reboot"); !strings.Contains(a.cell.LeftOut, "on_faulted_nodes") {
			t.Errorf("the result leaves out %q", a.cell.LeftOut)
		}
	})
	t.Run("vip_gone", func(t *testing.T) {
		w := startWitness(t, l)
		w.agrees(t, l.apply(t, "cell.vip_gone").exits(t, fails).says(t, "^holds outage").says(t, "^fails unclaimed"), "api_stall")
	})
	t.Run("api_restart", func(t *testing.T) {
		a := l.apply(t, "cell.api_restart").exits(t, holds)
		timeline := l.vlab(t, "report", "-verbose", "-run="+strconv.Itoa(len(a.cell.Runs)), a.cell.Series)
		added := regexp.MustCompile(`\+([\d.]+)s +claim +worker +has the VIP`).FindStringSubmatch(timeline)
		if added == nil || !strings.Contains(timeline, "caught up after a gap") {
			t.Fatalf("no takeover, or no gap in the watches:\n%s", timeline)
		}
		at, err := strconv.ParseFloat(added[1], 64)
		if check(t, err); a.metric(t, "takeover") > at+0.1 {
			t.Errorf("takeover is %v, and the winner had the address at %v", a.metric(t, "takeover"), at)
		}
	})
	t.Run("replica_on_lost_node", func(t *testing.T) {
		l.apply(t, "cell.replica_on_lost_node").exits(t, fails).losesHolder(t).spends(t, 15, "endpoint_removal", "partial").
			says(t, `^fails outage: expected at most 15s, but run \d has [3-5]\d[.s]`).says(t, "^holds outage: every run is within the predicted")
	})
	t.Run("no_standby", func(t *testing.T) {
		l.apply(t, "cell.no_standby", "-var=election=per_service").exits(t, fails).
			says(t, "^holds outage").says(t, `cannot fail over again: under the policy Local, no node with kube-vip but "worker"`)
	})
	t.Run("dead_standby", func(t *testing.T) {
		t.Cleanup(func() {
			_, err := output("docker", "exec", l.vlab(t, "output", "-raw", "worker"), "nft", "delete table ip dead")
			check(t, err)
		})
		l.apply(t, "cell.dead_standby").exits(t, fails).says(t, `cannot fail over again: "worker" takes the VIP, and the requests of client1 fail`)
	})
	t.Run("shared_address", func(t *testing.T) {
		l.apply(t, "cell.shared_address", "-var=election=per_service", "-var=shared=true").exits(t, inconclusive).
			says(t, `void: .*the address is on "worker" and "worker2", because the VIP is also that of default/other`)
	})
}
