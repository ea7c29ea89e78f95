package keeper

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"vlab/internal/agent"
)

// node notes each call as "ID:what" when it ends. takes and failing are keyed in the same way.
type node struct {
	*testing.T
	takes map[string]time.Duration

	mu      sync.Mutex
	failing string
	done    []string
}

func (n *node) note(call string) error {
	time.Sleep(n.takes[call])
	n.mu.Lock()
	defer n.mu.Unlock()
	n.done = append(n.done, call)
	if call == n.failing {
		n.failing = ""
		return errors.New("refused")
	}
	return nil
}

func (n *node) Mark(id string) error   { return n.note(id + ":mark") }
func (n *node) Unmark(id string) error { return n.note(id + ":unmark") }
func (n *node) Perform(id string, a agent.Action) error {
	what := slices.Concat(a.Command, []string{string(a.Signal)})
	for _, pid := range a.PIDs {
		what = append(what, fmt.Sprint("+", pid))
	}
	for _, pid := range a.Except {
		what = append(what, fmt.Sprint("-", pid))
	}
	return n.note(id + ":" + strings.Join(what, ""))
}

// take returns the calls since it was last used, once all goroutines wait.
func (n *node) take() string {
	synctest.Wait()
	n.mu.Lock()
	defer n.mu.Unlock()
	calls := strings.Join(n.done, " ")
	n.done = nil
	return calls
}

func (n *node) want(calls string) {
	n.Helper()
	if got := n.take(); got != calls {
		n.Errorf("got %q, want %q", got, calls)
	}
}

func (n *node) ok(err error) {
	n.Helper()
	if err != nil {
		n.Error(err)
	}
}

func (n *node) fails(err error) {
	n.Helper()
	if err == nil {
		n.Error("got no error")
	}
}

func run(t *testing.T, name string, test func(*node, *Keeper)) {
	t.Run(name, func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			n := &node{T: t, takes: map[string]time.Duration{}}
			test(n, New(n))
		})
	})
}

func do(names ...string) (actions []agent.Action) {
	for _, name := range names {
		actions = append(actions, agent.Action{Command: []string{name}})
	}
	return actions
}

func cut(id string) agent.Fault {
	return agent.Fault{ID: id, Inject: do("cut", "drop"), Undo: do("join", "pass"), Expiry: time.Minute}
}

func stop(pids ...int) agent.Action { return agent.Action{Signal: agent.Stop, PIDs: pids} }
func cont(pids ...int) agent.Action { return agent.Action{Signal: agent.Continue, PIDs: pids} }

func freeze(id string, inject agent.Action, undo ...agent.Action) agent.Fault {
	return agent.Fault{ID: id, Inject: []agent.Action{inject}, Undo: undo, Expiry: time.Hour}
}

func undo(k *Keeper, id string) error {
	_, err := k.Undo(id)
	return err
}

func TestEachInjectionIsUndoneOnce(t *testing.T) {
	run(t, "by its own expiry or in time", func(n *node, k *Keeper) {
		n.ok(k.Inject(cut("a")))
		time.Sleep(time.Second)
		n.ok(k.Inject(cut("b")))
		time.Sleep(59*time.Second - 1)
		n.want("a:mark a:cut a:drop b:mark b:cut b:drop")
		time.Sleep(time.Nanosecond)
		n.want("a:join a:pass a:unmark")
		for _, id := range []string{"a", "b", "b"} {
			if expired, err := k.Undo(id); expired != (id == "a") || err != nil {
				n.Errorf("Undo(%s) = %v, %v", id, expired, err)
			}
		}
		time.Sleep(time.Hour)
		n.ok(k.Close())
		n.want("b:join b:pass b:unmark")
	})
	run(t, "by Close, last first", func(n *node, k *Keeper) {
		n.takes["b:cut"] = time.Second
		n.ok(k.Inject(cut("a")))
		go func() { n.fails(k.Inject(cut("b"))) }()
		n.take()
		n.ok(k.Close())
		n.fails(k.Inject(cut("c")))
		n.fails(k.Run(do("late")[0]))
		time.Sleep(time.Hour)
		n.want("b:cut b:join b:pass b:unmark a:join a:pass a:unmark")
	})
	for failing, retry := range map[string]string{"a:join": "a:join a:pass a:unmark", "a:unmark": "a:unmark"} {
		run(t, "after "+failing+" failed", func(n *node, k *Keeper) {
			n.failing = failing
			n.ok(k.Inject(cut("a")))
			n.take()
			n.fails(undo(k, "a"))
			n.want(map[string]string{"a:join": "a:join a:pass", "a:unmark": "a:join a:pass a:unmark"}[failing])
			n.ok(k.Close())
			n.want(retry)
		})
	}
	run(t, "after half of it failed", func(n *node, k *Keeper) {
		n.failing = "a:cut"
		n.fails(k.Inject(cut("a")))
		time.Sleep(time.Minute)
		n.want("a:mark a:cut a:join a:pass a:unmark")
	})
}

func TestRefusedInjectionDoesNothing(t *testing.T) {
	run(t, "bad or used ID", func(n *node, k *Keeper) {
		n.ok(k.Inject(agent.Fault{ID: "used", Inject: do("kill")}))
		n.ok(undo(k, "overtaken"))
		for _, id := range []string{"", ".", "..", "a/b", "used", "overtaken"} {
			n.fails(k.Inject(cut(id)))
		}
		n.ok(k.Close())
		n.want("used:kill") // without an undo it has no mark
	})
	run(t, "no mark", func(n *node, k *Keeper) {
		n.failing = "a:mark"
		n.fails(k.Inject(cut("a")))
		n.ok(k.Close())
		n.want("a:mark")
	})
}

func TestSlowActionBlocksNoOtherInjection(t *testing.T) {
	for _, slow := range []string{"a:cut", "a:join"} {
		run(t, slow, func(n *node, k *Keeper) {
			n.takes[slow] = time.Hour
			go func() { n.ok(errors.Join(k.Inject(cut("a")), undo(k, "a"))) }()
			n.take()
			n.ok(errors.Join(k.Inject(freeze("b", stop(), cont())), k.Inject(cut("c")), undo(k, "b")))
			time.Sleep(time.Minute)
			n.want("b:mark b:STOP c:mark c:cut c:drop b:CONT b:unmark c:join c:pass c:unmark")
			time.Sleep(time.Hour)
		})
	}
}

func TestContinueSparesWhatOthersStopped(t *testing.T) {
	allBut7 := agent.Action{Signal: agent.Stop, Except: []int{7}}
	for name, c := range map[string]struct {
		other, resume agent.Action
		want          string
	}{
		"all of all":     {stop(), cont(), ""},
		"some of all":    {stop(), cont(5), ""},
		"all of some":    {stop(5, 6), cont(), ":CONT-5-6"},
		"overlap":        {stop(5), cont(5, 6), ":CONT+6"},
		"none left":      {stop(5, 6), cont(5), ""},
		"all of nearly":  {allBut7, cont(), ":CONT+7"},
		"some of nearly": {allBut7, cont(6, 7), ":CONT+7"},
	} {
		run(t, name, func(n *node, k *Keeper) {
			n.ok(errors.Join(k.Inject(freeze("a", c.other, cont())), k.Inject(freeze("b", stop(c.resume.PIDs...), c.resume))))
			n.take()
			n.ok(undo(k, "b"))
			n.want(strings.TrimPrefix("b"+c.want+" b:unmark", "b "))
			n.ok(k.Run(c.resume))
			n.want(c.want)
			n.ok(undo(k, "a"))
			n.want("a:CONT a:unmark")
		})
	}
}

func TestStopsAndContinuesAtOnce(t *testing.T) {
	run(t, "the last of two undos resumes", func(n *node, k *Keeper) {
		n.takes["a:join"] = time.Second
		n.ok(errors.Join(k.Inject(freeze("a", stop(), cont(), do("join")[0])), k.Inject(freeze("b", stop(), cont()))))
		go func() { n.ok(undo(k, "a")) }()
		n.take()
		n.ok(undo(k, "b"))
		time.Sleep(time.Second)
		n.want("b:CONT b:unmark a:join a:unmark")
	})
	run(t, "a Stop lands after a Continue in flight", func(n *node, k *Keeper) {
		n.takes[":CONT"] = time.Second
		go func() { n.ok(k.Run(cont())) }()
		n.take()
		n.ok(k.Inject(freeze("a", stop(5), cont())))
		time.Sleep(time.Second)
		n.want("a:mark :CONT a:STOP+5")
	})
	run(t, "a Continue spares a Stop in flight", func(n *node, k *Keeper) {
		n.takes["a:STOP+5"] = time.Second
		go func() { n.ok(k.Inject(freeze("a", stop(5), cont()))) }()
		n.take()
		n.ok(k.Run(cont()))
		n.want("a:STOP+5 :CONT-5")
	})
}

func TestHowLongAStopCounts(t *testing.T) {
	run(t, "past a failed Continue", func(n *node, k *Keeper) {
		n.failing = "a:CONT"
		n.ok(k.Inject(freeze("a", stop(5), cont())))
		n.fails(undo(k, "a"))
		n.ok(k.Run(cont()))
		n.want("a:mark a:STOP+5 a:CONT :CONT-5")
	})
	run(t, "only while an undo is pending", func(n *node, k *Keeper) {
		n.ok(errors.Join(k.Inject(freeze("a", stop())), k.Inject(freeze("b", stop(), do("restart")...)), undo(k, "b")))
		n.take()
		n.ok(k.Run(cont()))
		n.want(":CONT")
	})
}
