package daemon

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"syscall"
	"testing"

	"vlab/internal/agent"
)

// recordingNode sends no signal, and notes each as "PID NAME".
func recordingNode(pids func() []int) (*kindNode, *[]string) {
	sent := new([]string)
	return &kindNode{pids: pids, kill: func(pid int, signal syscall.Signal) error {
		*sent = append(*sent, fmt.Sprint(pid, " ", map[syscall.Signal]string{syscall.SIGSTOP: "STOP", syscall.SIGCONT: "CONT"}[signal]))
		return nil
	}}, sent
}

func wantSent(t *testing.T, sent *[]string, want ...string) {
	t.Helper()
	if !slices.Equal(*sent, want) {
		t.Errorf("sent %q, want %q", *sent, want)
	}
	*sent = nil
}

func kindRoot(t *testing.T) string {
	root := t.TempDir()
	check(t, os.Mkdir(root+"/kind", 0o700))
	check(t, os.WriteFile(root+"/kind/version", nil, 0o600))
	return root
}

func TestOnlyAKindNodeIsTouched(t *testing.T) {
	n, sent := recordingNode(nil)
	n.root = t.TempDir()
	if n.Perform("a", agent.Action{Signal: agent.Stop}) == nil || n.Mark("a") == nil {
		t.Error("an empty folder passed for a kind node")
	}
	wantSent(t, sent)
}

func TestMarkIsAFile(t *testing.T) {
	n := &kindNode{root: kindRoot(t)}
	check(t, n.Mark("a"))
	_, err := os.Stat(n.root + "/var/lib/vlab/a")
	check(t, err)
	check(t, n.Unmark("a"))
	if _, err := os.Stat(n.root + "/var/lib/vlab/a"); err == nil {
		t.Error("the mark is still there")
	}
	check(t, n.Unmark("a"))
}

func TestCommandGetsEnvAndStdin(t *testing.T) {
	out, err := new(kindNode).output(agent.Action{Command: []string{"sh", "-c", `echo "$A $(cat)"`}, Env: []string{"A=b c"}, Stdin: "d"})
	if string(out) != "b c d\n" || err != nil {
		t.Errorf("got %q, %v", out, err)
	}
}

func TestEndDelaysEndsOnlyThoseOfItsInjection(t *testing.T) {
	n := &kindNode{root: kindRoot(t)}
	var ended []string
	for _, id := range []string{"", "a", "b"} {
		// A bad address fails before anything touches the network.
		if n.Perform(id, agent.Action{Delay: &agent.Delay{To: "no address"}}) == nil {
			t.Fatal("the delay started")
		}
		n.delays[id][0].ends = []func() error{func() error { ended = append(ended, id); return nil }}
	}
	for _, id := range []string{"", "a", "a"} {
		check(t, n.Perform(id, agent.Action{EndDelays: true}))
	}
	if !slices.Equal(ended, []string{"a"}) {
		t.Errorf("ended the delays of %q", ended)
	}
}

func TestSignalToAllSparesExcept(t *testing.T) {
	listings := 0
	n, sent := recordingNode(func() []int {
		listings++
		return []int{1, os.Getpid(), 2, 3, 4}[:min(3+listings, 5)] // 4 is forked after the first listing
	})
	check(t, n.signal(agent.Action{Signal: agent.Stop, Except: []int{2}}))
	wantSent(t, sent, "3 STOP", "4 STOP")
	check(t, n.signal(agent.Action{Signal: agent.Continue, Except: []int{3}}))
	wantSent(t, sent, "2 CONT", "4 CONT")
}

func TestStopToAllResumesOwnCommands(t *testing.T) {
	var pids []int
	n, sent := recordingNode(func() []int { return pids })
	// timeout moves to a process group of its own, before its child prints its PID.
	cmd := commandIn(t.Context(), "", "sh", "-c", `timeout 60 sh -c 'echo $PPID; cat'; true`)
	in, err := cmd.StdinPipe()
	check(t, err)
	out, err := cmd.StdoutPipe()
	check(t, err)
	wait, err := n.start(cmd)
	check(t, err)
	lines := bufio.NewScanner(out)
	lines.Scan()
	child, err := strconv.Atoi(lines.Text())
	check(t, err)
	pids = []int{os.Getpid(), cmd.Process.Pid, child}

	check(t, n.signal(agent.Action{Signal: agent.Stop}))
	wantSent(t, sent, "-1 STOP", fmt.Sprint(-cmd.Process.Pid, " CONT"), fmt.Sprint(-child, " CONT"))
	check(t, in.Close())
	check(t, wait())
	if len(n.sessions) > 0 {
		t.Errorf("%v is still spared after its end", n.sessions)
	}
}

// startHook is a context that calls a function when [exec.Cmd.Start] looks at it, just before the fork.
type startHook struct {
	context.Context
	hook func()
}

func (s startHook) Done() <-chan struct{} { s.hook(); return nil }

func TestStopToAllAndForkExcludeEachOther(t *testing.T) {
	n, held := new(kindNode), map[string]bool{}
	note := func(during string) {
		free := n.forking.TryLock()
		if free {
			n.forking.Unlock()
		}
		held[during] = !free
	}
	n.kill = func(int, syscall.Signal) error { note("stop"); return nil }
	check(t, n.signal(agent.Action{Signal: agent.Stop}))
	wait, err := n.start(commandIn(startHook{t.Context(), func() { note("fork") }}, "", "true"))
	check(t, err)
	check(t, wait())
	if !held["stop"] || !held["fork"] {
		t.Errorf("the lock was held: %v", held)
	}
}
