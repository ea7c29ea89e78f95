package run_test

import (
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"vlab/internal/agent"
	"vlab/internal/agent/keeper"
)

// node is a machine that understands the actions of the real faults. The world's lock guards it.
type node struct {
	name string
	// effects has all that is not as on a sound node, by a name such as "link" or "stopped etcd".
	effects map[string]string
	marks   map[string]bool
	// daemon is the agent that runs on it now.
	daemon *daemon
}

// processes are those of every node. A PID is the index, and one more.
func processes() []string { return []string{"kubelet", "containerd", "kube-proxy", "kube-apiserver"} }

var tableName = regexp.MustCompile(`table inet (\w+)`)

// effectsOf returns what an action of an injection brings about, or else takes away.
func effectsOf(id string, a agent.Action) (names []string, undoes bool) {
	command := strings.Join(a.Command, " ")
	switch {
	case a.Signal == agent.Stop || a.Signal == agent.Continue:
		for i, name := range processes() {
			if (a.PIDs == nil || slices.Contains(a.PIDs, i+1)) && !slices.Contains(a.Except, i+1) {
				names = append(names, "stopped "+name)
			}
		}
		return names, a.Signal == agent.Continue
	case a.Delay != nil || a.EndDelays:
		return []string{"delay " + id}, a.EndDelays
	case strings.HasPrefix(command, "nft"):
		return []string{tableName.FindString(a.Stdin)}, strings.Contains(a.Stdin, "delete table")
	case strings.Contains(command, "ip link set eth0"):
		return []string{"link"}, strings.Contains(command, "eth0 up")
	case strings.HasPrefix(command, "systemctl"):
		return []string{"no services"}, a.Command[1] == "start"
	default: // a script: "make NAME" or "remove NAME"
		verb, name, _ := strings.Cut(a.Command[2], " ")
		return []string{"file " + name}, verb == "remove"
	}
}

func (n *node) has(prefix, text string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(n.effects)), func(name string) bool {
		return strings.HasPrefix(name, prefix) && strings.Contains(n.effects[name], text)
	})
}

func (n *node) cutOff() bool { return n.has("link", "") || n.has("table", `iifname "eth0" drop`) }

func (n *node) reachesAPI() bool { return !n.cutOff() && !n.has("table", "6443 drop") }

func (n *node) survey() *agent.Survey {
	s := &agent.Survey{Wall: time.Now(), Idle: uint64(time.Now().UnixMilli())}
	for i, name := range processes() {
		if i > 1 || !n.has("no services", "") {
			s.Processes = append(s.Processes, agent.Process{PID: i + 1, Name: name, Stopped: n.has("stopped "+name, "")})
		}
	}
	return s
}

// daemon is an agent with the real keeper. Once dead, it does nothing more.
type daemon struct {
	*keeper.Keeper
	world *world
	node  *node
	dead  bool
}

func (w *world) startDaemon(n *node) {
	n.daemon = &daemon{world: w, node: n}
	n.daemon.Keeper = keeper.New(n.daemon)
}

// do takes a moment, and then changes the node at once.
func (d *daemon) do(change func()) error {
	d.world.pause()
	d.world.mu.Lock()
	defer d.world.mu.Unlock()
	if d.dead {
		return errors.New("the agent is dead")
	}
	change()
	return nil
}

func (d *daemon) Perform(id string, a agent.Action) error {
	return d.do(func() { d.world.perform(d.node, id, a) })
}

func (d *daemon) Mark(id string) error   { return d.do(func() { d.node.marks[id] = true }) }
func (d *daemon) Unmark(id string) error { return d.do(func() { delete(d.node.marks, id) }) }
