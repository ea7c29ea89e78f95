package daemon

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/fstest"
	"testing/synctest"
	"time"

	"vlab/internal/agent"
)

// fakeNode notes the first word of each command. The command "slow" takes as long as one may.
type fakeNode struct {
	mu      sync.Mutex
	done    []string
	failing string
}

func (n *fakeNode) Perform(_ string, a agent.Action) error {
	if a.Command[0] == "slow" {
		time.Sleep(agent.ActionLimit)
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.done = append(n.done, a.Command[0]); a.Command[0] == n.failing {
		return errors.New("refused")
	}
	return nil
}

func (n *fakeNode) output(a agent.Action) ([]byte, error) { return nil, n.Perform("", a) }
func (*fakeNode) podLogs() fs.FS                          { return fstest.MapFS{} }
func (*fakeNode) Mark(string) error                       { return nil }
func (*fakeNode) Unmark(string) error                     { return nil }

func (n *fakeNode) want(t *testing.T, actions ...string) {
	t.Helper()
	n.mu.Lock()
	defer n.mu.Unlock()
	if !slices.Equal(n.done, actions) {
		t.Fatalf("performed %q, want %q", n.done, actions)
	}
}

func do(names ...string) (actions []agent.Action) {
	for _, name := range names {
		actions = append(actions, agent.Action{Command: []string{name}})
	}
	return actions
}

// converse runs an agent. Ending the conversation closes its input, as vlab's death would.
func converse(t *testing.T, n *fakeNode, call agent.Call) (next func() agent.Message, end func() error) {
	in, calls := io.Pipe()
	messages, out := io.Pipe()
	exit := make(chan error, 1)
	go func() { exit <- newDaemon(out, n).obey(context.WithoutCancel(t.Context()), in) }()
	if err := json.NewEncoder(calls).Encode(call); err != nil {
		t.Fatal(err)
	}
	decoder := json.NewDecoder(messages)
	next = func() (m agent.Message) {
		if err := decoder.Decode(&m); err != nil {
			t.Fatal(err)
		}
		return m
	}
	return next, func() error { return errors.Join(messages.Close(), calls.Close(), <-exit) }
}

func TestEndOfInputUndoesEvenHalfAFault(t *testing.T) {
	n := fakeNode{failing: "stop"}
	f := agent.Fault{ID: "a", Inject: do("cut", "stop"), Undo: do("join", "resume"), Expiry: time.Minute}
	next, end := converse(t, &n, agent.Call{ID: 7, Inject: &f})
	if reply := next().Reply; reply.ID != 7 || reply.Error != "refused" {
		t.Errorf("reply = %+v", reply)
	}
	if err := end(); err != nil {
		t.Fatal(err)
	}
	n.want(t, "cut", "stop", "join", "resume")
}

func TestSlowCallsHoldUpNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var n fakeNode
		in, calls := io.Pipe()
		messages, out := io.Pipe()
		go func() { _ = out.CloseWithError(newDaemon(out, &n).obey(t.Context(), in)) }()
		replies := make(chan int, 10)
		go func() {
			defer close(replies)
			for m, decoder := new(agent.Message), json.NewDecoder(messages); decoder.Decode(m) == nil; {
				replies <- m.Reply.ID
			}
		}()
		for id, call := range []agent.Call{
			{Inject: &agent.Fault{ID: "a", Undo: do("slow"), Expiry: time.Hour}},
			{Undo: "a"},
			{Run: &do("slow")[0]},
			{Read: []string{"slow"}},
			{Inject: &agent.Fault{ID: "b", Inject: do("slow", "never"), Undo: do("join"), Expiry: time.Hour}},
			{},
		} {
			call.ID = id
			check(t, json.NewEncoder(calls).Encode(call))
			time.Sleep(time.Second)
		}
		if got := []int{<-replies, <-replies}; !slices.Equal(got, []int{0, 5}) {
			t.Errorf("the first replies are %v, want 0 and 5", got)
		}
		// The input ends while b is half way in.
		check(t, calls.Close())
		for range replies {
		}
		n.want(t, "slow", "slow", "slow", "slow", "join")
	})
}

func TestCallsThatWaitForTheNetworkAreSlow(t *testing.T) {
	for _, call := range []agent.Call{{Dial: &agent.Dial{}}, {Check: &agent.Load{}}, {Fetch: &agent.Fetch{}}, {Survey: true}} {
		if !isSlow(call) {
			t.Errorf("%+v would hold up later calls", call)
		}
	}
	if isSlow(agent.Call{Pause: time.Second}) {
		t.Error("a Resume could overtake its Pause")
	}
}

// The first request is answered only after five more have come, which a closed loop would never send.
func TestLoadIsOpenLoopAndReportsInOrder(t *testing.T) {
	var arrived atomic.Int32
	sixth := make(chan struct{})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		switch arrived.Add(1) {
		case 1:
			<-sixth
		case 6:
			close(sixth)
		}
		w.Header().Set("Vlab-Node", "east")
	}))
	defer server.Close()
	const every = 5 * time.Millisecond
	next, end := converse(t, &fakeNode{}, agent.Call{Load: &agent.Load{Protocol: agent.HTTP, Address: server.Listener.Addr().String(), Every: every, Timeout: time.Minute}})
	var due []agent.Time
	for len(due) < 10 {
		if m := next(); m.Request != nil {
			if m.Request.Outcome != agent.OK || m.Request.Node != "east" {
				t.Errorf("request = %+v", m.Request)
			}
			due = append(due, m.At.Add(-m.Request.Late))
		}
	}
	for i := range due {
		if got := due[i].Sub(due[0]); got != time.Duration(i)*every {
			t.Errorf("request %d was due after %s", i, got)
		}
	}
	if err := end(); err != nil {
		t.Error(err)
	}
}
