package run_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"vlab/internal/agent"
	"vlab/internal/cluster"
	"vlab/internal/experiment"
	"vlab/internal/fault"
	"vlab/internal/journal"
	"vlab/internal/monitor"
	"vlab/internal/record"
	"vlab/internal/run"
	"vlab/internal/wait"
	"vlab/internal/workload"
)

// world is every part of a run, in a bubble of virtual time. The faults, the keepers and the journal's replay are the
// real ones. It fails the test when an action ends a fault other than its own.
type world struct {
	// unsettled is what the load balancer says of itself after the first fault, and backsOffUntil when a container restarts.
	unsettled     error
	backsOffUntil agent.Time
	t             *testing.T
	e             experiment.Experiment
	monitor       *monitor.Monitor
	began         time.Time
	// amend gives the fault none what only faults that need a cluster have.
	amend func(*fault.Injection)
	// lateUndo is how long vlab stalls before each undo.
	lateUndo time.Duration
	// connected is when the clients last made the connections that they keep. Those from before routable lead nowhere.
	connected atomic.Int64
	routable  agent.Time
	// taps is nil without a capture, and capture is the file that was saved.
	taps    run.Taps
	capture []byte

	mu     sync.Mutex
	random *rand.Rand
	nodes  map[string]*node
	// deaf is set once vlab has died, so that nothing it does has an effect.
	deaf    bool
	journal []journal.Entry
	// uses has what became of each injection on each node.
	uses   map[place]*use
	events []record.Event
	vip    election
}

type place struct{ id, node string }

type use struct {
	// made has its effects so far. They must last until it is due to end, by its undo or its expiry.
	made []string
	due  time.Time
	// undone counts the times that each effect was taken away for it, and rebooted is set if a reboot did that.
	undone   map[string]int
	rebooted bool
	// cutShort is set if its undo had begun when the agents were killed.
	cutShort bool
}

func newWorld(t *testing.T, e experiment.Experiment, seed uint64) *world {
	w := &world{
		t: t, e: e, monitor: monitor.New(e.ClientNames()), began: time.Now().Add(-time.Hour), random: rand.New(rand.NewPCG(seed, 1)),
		nodes: map[string]*node{}, uses: map[place]*use{}, vip: election{owner: e.Holder()},
	}
	for _, name := range append(e.Cluster.Nodes(), monitor.Outside) {
		w.nodes[name] = &node{name: name, effects: map[string]string{}, marks: map[string]bool{}}
		w.startDaemon(w.nodes[name])
	}
	return w
}

// run performs one, under load.
func (w *world) run(ctx context.Context) (*record.Run, error) {
	loaded, unload := context.WithCancel(ctx)
	defer unload()
	go w.serve(loaded)
	runner := run.NewRunner(w.e, run.Parts{
		Cluster: sound{w}, Workload: sound{w}, Watches: sound{w}, Balancer: driver{w}, Agents: w, Faults: w, Journal: w, Monitor: w.monitor,
		Taps: w.taps,
	})
	summary := new(runner.Outline())
	return summary, runner.Run(ctx, summary, w, func(string) {})
}

func (w *world) now() agent.Time { return agent.Time(time.Since(w.began)) }

func (w *world) locked(do func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	do()
}

// pause is the time that an action or a call takes.
func (w *world) pause() {
	var d time.Duration
	w.locked(func() { d = time.Duration(1 + w.random.Int64N(int64(longestPause))) })
	time.Sleep(d)
}

const longestPause = 20 * time.Millisecond

func (w *world) perform(n *node, id string, a agent.Action) {
	names, undoes := effectsOf(id, a)
	own := w.uses[place{id, n.name}]
	for _, name := range names {
		if !undoes {
			n.effects[name], own.made = a.Stdin, append(own.made, name)
			continue
		}
		delete(n.effects, name)
		if own != nil { // or else vlab only tries the undo
			own.undone[name]++
		}
	}
	w.checkOthers(n, id)
}

// checkOthers fails unless each injection on a node, apart from one, still has all its effects.
func (w *world) checkOthers(n *node, except string) {
	for at, other := range w.uses {
		for _, name := range other.made {
			if _, there := n.effects[name]; !there && at.node == n.name && at.id != except && time.Now().Before(other.due) {
				w.t.Errorf("at %s on %s, %q has ended %q of %s", time.Duration(w.now()), n.name, except, name, at.id)
			}
		}
	}
}

var errDead = errors.New("vlab is dead")

// Call implements [run.Agents] and [fault.Agents].
func (w *world) Call(ctx context.Context, name string, call agent.Call) (reply agent.Reply, err error) {
	var (
		d    *daemon
		deaf bool
	)
	w.locked(func() {
		d, deaf = w.nodes[name].daemon, w.deaf
		if call.Inject != nil && !deaf {
			w.uses[place{call.Inject.ID, name}] = &use{due: time.Now().Add(call.Inject.Expiry), undone: map[string]int{}}
		}
	})
	if deaf {
		return reply, errDead
	}
	// The agent goes on with a call that vlab has stopped waiting for.
	answered := make(chan agent.Reply, 1)
	go func() { answered <- w.answer(d, call) }()
	select {
	case reply = <-answered:
	case <-ctx.Done():
		return reply, context.Cause(ctx)
	}
	if reply.Error != "" {
		return reply, errors.New(reply.Error)
	}
	return reply, nil
}

func (w *world) answer(d *daemon, call agent.Call) (reply agent.Reply) {
	var err error
	switch reply.Began = w.now(); {
	case call.Inject != nil:
		err = d.Inject(*call.Inject)
	case call.Undo != "":
		time.Sleep(w.lateUndo)
		w.locked(func() { w.uses[place{call.Undo, d.node.name}].due = time.Now() })
		reply.Expired, err = d.Undo(call.Undo)
	case call.Run != nil:
		err = d.Run(*call.Run)
	case call.Survey:
		w.locked(func() { reply.Survey = d.node.survey() })
	case call.Dial != nil:
		reply.Outcome = w.dial(d.node, *call.Dial)
	}
	if reply.Ended = w.now(); err != nil {
		reply.Error = err.Error()
	}
	return reply
}

func (w *world) dial(from *node, call agent.Dial) agent.Outcome {
	address, takes := netip.MustParseAddrPort(call.Address), time.Millisecond
	w.locked(func() {
		to := w.nodes[w.e.Cluster.Nodes()[address.Addr().As4()[3]]]
		switch {
		case to.cutOff(), address.Port() == cluster.APIPort && !from.reachesAPI(), to.has("table", "numgen") && w.random.IntN(10) == 0:
			takes = time.Hour
		case to.has("delay", ""):
			takes = 100 * time.Millisecond
		}
	})
	if time.Sleep(min(takes, call.Timeout)); takes >= call.Timeout {
		return agent.Timeout
	}
	return agent.OK
}

func (w *world) Addresses(node string) []netip.Addr {
	return []netip.Addr{netip.AddrFrom4([4]byte{192, 0, 2, byte(slices.Index(w.e.Cluster.Nodes(), node))})}
}

func (w *world) CallPersistentClients(context.Context, agent.Call) ([]string, error) { return nil, nil }
func (w *world) ForgetUnanswered(context.Context) error                              { return nil }

func (w *world) Reconnect(context.Context) (agent.Time, error) {
	w.connected.Store(int64(w.now()))
	return w.now(), nil
}

func (w *world) Arm(ctx context.Context, f experiment.Fault, at fault.Moment, _ bool) (*fault.Injection, error) {
	in, err := f.Ready(ctx, fault.Env{
		Conn: &cluster.Conn{Cluster: w.e.Cluster}, Agents: w, Monitor: w.monitor, Workload: workload.New(workload.Spec{None: true}, nil, w.e.VIP, nil), VIP: w.e.VIP,
		ClientTimeout: w.e.Clients.Timeout(), Moment: at,
	})
	if err == nil && f.Kind == "none" && w.amend != nil {
		w.amend(in)
	}
	return in, err
}

func (w *world) Save(entries []journal.Entry) (err error) {
	w.locked(func() {
		if w.deaf {
			err = errDead
		} else {
			w.journal = entries
		}
	})
	return err
}

// Write is called under the monitor's lock.
func (w *world) Write(e record.Event) { w.events = append(w.events, e) }

func (w *world) SaveCapture(pcapng []byte) (string, error) {
	w.capture = pcapng
	return "run.pcapng", nil
}

// Events lets the judge read them.
func (w *world) Events(_ *record.Run, see func(record.Event)) error {
	for _, e := range w.events {
		see(e)
	}
	return nil
}

// sound is a cluster and a workload with which nothing is ever wrong.
type sound struct{ *world }

func (sound) Reset(context.Context) error            { return nil }
func (sound) NodesAlive() error                      { return nil }
func (sound) Healthy() error                         { return nil }
func (sound) Enough() error                          { return nil }
func (sound) AtRest() error                          { return nil }
func (sound) Endpoints() (nodes, addresses []string) { return nil, nil }
func (sound) Record()                                {}
func (sound) Logs(context.Context, record.Marks)     {}

func (sound) ClearBackOff(context.Context, *record.Run) error { return nil }
func (sound) RouteByZone(context.Context, *record.Run) error  { return nil }
func (s sound) Recovering(context.Context) func() error       { return s.Healthy }

func (s sound) Restarts() (int, bool) { return 0, s.now() < s.backsOffUntil }

func (sound) WatchThroughBackOff(ctx context.Context, limit, _ time.Duration, over func() error) (unmet, err error) {
	return wait.Watch(ctx, limit, over)
}

// PowerCycle ends all on a node, which must be no more than the injections that asked for it.
func (s sound) PowerCycle(_ context.Context, name string) (_ agent.Time, err error) {
	s.pause()
	s.locked(func() {
		if s.deaf {
			err = errDead
			return
		}
		n, ended := s.nodes[name], 0
		for at, u := range s.uses {
			if at.node == name && n.marks[at.id] {
				u.made, u.rebooted, ended = nil, true, ended+1
			}
		}
		if ended != 1 {
			s.t.Errorf("a reboot of %s has ended %d injections", name, ended)
		}
		clear(n.effects)
		clear(n.marks)
		n.daemon.dead = true
		s.startDaemon(n)
	})
	return s.now(), err
}

// tidy is what the next vlab does, once the agents are gone.
type tidy struct {
	*world
	id string
}

func (t *tidy) Marked(_ context.Context, container, id string) (bool, error) {
	t.id = id
	return t.nodes[container].marks[id], nil
}

func (t *tidy) Perform(_ context.Context, container string, a agent.Action) error {
	names, _ := effectsOf(t.id, a)
	for _, name := range names {
		delete(t.nodes[container].effects, name)
		t.uses[place{t.id, container}].undone[name]++
	}
	return nil
}

func (t *tidy) Unmark(_ context.Context, container, id string) error {
	delete(t.nodes[container].marks, id)
	return nil
}

// leftovers describes all that is not as on sound nodes.
func (w *world) leftovers() string {
	var all []string
	for _, n := range w.nodes {
		if len(n.effects)+len(n.marks) > 0 {
			all = append(all, fmt.Sprint(n.name, n.effects, n.marks))
		}
	}
	return strings.Join(all, ", ")
}
