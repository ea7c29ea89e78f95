package daemon

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"vlab/internal/agent"
)

// node stands for what actions are performed on. It notes the first word of each.
type node struct {
	mu      sync.Mutex
	done    []string
	failing string
}

func (n *node) perform(an agent.Action) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.done = append(n.done, a.Command[0]); a.Command[0] == n.failing {
		return errors.New("refused")
	}
	return nil
}

func (n *node) want(t *testing.T, actions ...string) {
	t.Helper()
	n.mu.Lock()
	defer n.mu.Unlock()
	if !slices.Equal(n.done, actions) {
		t.Fatalf("performed %q, want %q", n.done, actions)
	}
}

func fault() agent.Fault {
	do := func(names ...string) (actions []agent.Action) {
		for _, name := range names {
			actions = append(actions, agent.Action{Command: []string{name}})
		}
		return actions
	}
	return agent.Fault{Inject: do("cut", "stop"), Undo: do("join", "resume"), Expiry: time.Minute}
}

func TestFaultExpires(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var n node
		k := keeper{perform: n.perform}
		if err := k.inject(fault()); err != nil {
			t.Fatal(err)
		}
		time.Sleep(time.Minute - time.Millisecond)
		n.want(t, "cut", "stop")
		time.Sleep(2 * time.Millisecond)
		n.want(t, "cut", "stop", "join", "resume")
		if expired, err := k.undo(); !expired || err != nil {
			t.Errorf("undo() = %v, %v, want the news that it had expired", expired, err)
		}
		n.want(t, "cut", "stop", "join", "resume")
	})
}

func TestUndoInTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var n node
		k := keeper{perform: n.perform}
		if err := k.inject(fault()); err != nil {
			t.Fatal(err)
		}
		if k.inject(fault()) == nil {
			t.Error("a second fault would overwrite the first one's undo")
		}
		if expired, err := k.undo(); expired || err != nil {
			t.Errorf("undo() = %v, %v", expired, err)
		}
		time.Sleep(time.Hour)
		n.want(t, "cut", "stop", "join", "resume")
	})
}

func TestFailedUndoDoesTheRestAndStaysPending(t *testing.T) {
	n := node{failing: "join"}
	k := keeper{perform: n.perform}
	if err := k.inject(fault()); err != nil {
		t.Fatal(err)
	}
	if _, err := k.undo(); err == nil {
		t.Error("the failure was not reported")
	}
	if k.close() == nil {
		t.Error("the failure was forgotten")
	}
	n.want(t, "cut", "stop", "join", "resume", "join", "resume")
}

// converse runs an agent. Ending the conversation closes its input, as vlab's death would.
func converse(t *testing.T, n *node, call agent.Call) (next func() agent.Message, end func() error) {
	in, calls := io.Pipe()
	messages, out := io.Pipe()
	exit := make(chan error, 1)
	go func() { exit <- newDaemon(out, n.perform).obey(context.WithoutCancel(t.Context()), in) }()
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
	n := node{failing: "stop"}
	f := fault()
	next, end := converse(t, &n, agent.Call{ID: 7, Inject: &f})
	if reply := next().Reply; reply.ID != 7 || reply.Error != "refused" {
		t.Errorf("reply = %+v", reply)
	}
	if err := end(); err != nil {
		t.Fatal(err)
	}
	n.want(t, "cut", "stop", "join", "resume")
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
		w.Header().Set(nodeHeader, "east")
	}))
	defer server.Close()
	const every = 5 * time.Millisecond
	next, end := converse(t, &node{}, agent.Call{Load: &agent.Load{Protocol: agent.HTTP, Address: server.Listener.Addr().String(), Every: every, Timeout: time.Minute}})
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
