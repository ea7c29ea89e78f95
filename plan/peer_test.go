package plan

import (
	"strings"
	"testing"

	"vlab/schema"
)

const rivals = `
host "a" {}
host "b" {}
host "c" {}
trial "old" { on = host.a }
trial "new" {
  on    = host.b
  rival = trial.old
}
trial "other" { on = host.c }
`

func TestOnlyTheJudgingWaitsForAPeer(t *testing.T) {
	p := newWorld(t).plan(rivals)
	wantOrder(t, p, "judge trial.old", "judge trial.new")
	for _, s := range p.Steps {
		if s.ID == "run trial.new on host.b" {
			wantSet(t, "the run waits for", ids(ancestry(s.Waits())), "create host.b", "load probe into host.b")
		}
	}
}

func TestAPeerThatChangesRunsNothingElse(t *testing.T) {
	w := applied(t, rivals)
	wantSet(t, "a second plan", actions(w.plan(rivals)))
	p := w.plan(strings.Replace(rivals, `host "a" {}`, `host "a" { size = 2 }`, 1))
	wantSet(t, "a new peer", actions(p), "replace host.a", "replace trial.old", "update trial.new")

	p, err := w.engine.Destroy(w.state(), addr("host.a"))
	if err != nil {
		t.Fatal(err)
	}
	wantSet(t, "a peer that goes", actions(p), "delete host.a", "delete trial.old")
}

func TestPeersGoTogether(t *testing.T) {
	w := newWorld(t)
	wantSet(t, "a target", actions(w.planWith(rivals, Options{Partial: true, Targets: addrs("trial.new")})),
		"create host.a", "create host.b", "create trial.old", "create trial.new")

	p, all := w.plan(rivals), addrs("trial.old", "trial.new", "trial.other")
	names := func(addrs []schema.Addr) (all []string) {
		for _, a := range addrs {
			all = append(all, a.String())
		}
		return all
	}
	wantSet(t, "the first shard", names(p.Shard(all, 1, 3)), "trial.old", "trial.new")
	wantSet(t, "the second", names(p.Shard(all, 2, 3)), "trial.other")
	wantSet(t, "with its peers", names(p.WithPeers(addrs("trial.new"))), "trial.old", "trial.new")
}

func TestAPeerIsReadAfterItsTeardown(t *testing.T) {
	w := newWorld(t)
	w.most = 1
	p := w.planWith(rivals, Options{Teardown: &Teardown{Most: 1, Of: "host"}})
	wantOrder(t, p, "tear down trial.old", "judge trial.new")
	result := w.try(p)
	if got := total.Get(result.Reached.Get(addr("trial.new")).Computed); !result.OK() || got != 2 {
		t.Errorf("it counts %d runs with its peer's: %v", got, result.Err())
	}
}
