package custom

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"vlab/internal/agent"
	"vlab/internal/balancer"
	"vlab/internal/cluster"
	"vlab/internal/election"
	"vlab/internal/kube"
	"vlab/internal/monitor"
	"vlab/internal/record"
)

// detection is how long a simulated announcer waits for a silent owner, and after its start.
const detection = 4 * time.Second

// lab simulates announcers on the nodes a, b and c, on virtual time. It stands for the API, the agents and the Lease, and
// moves on while the driver waits.
type lab struct {
	*monitor.Monitor
	nodes []*node
	// preempts is set if the first node that works takes the VIP. With a lease, the node that it names does.
	preempts, elects bool
	// Announcers that trust the kernel take a frozen owner for alive.
	trustsKernel bool
	// quorum is how many announcers must work for one to take the VIP.
	quorum int

	owner, leased string
	// clientsAt is the node whose MAC the clients have.
	clientsAt string
	deleted   []string
}

type node struct {
	name    string
	pod     *corev1.Pod
	started time.Time
	frozen  time.Time
	// hung announcers never take the VIP, until they get a new pod. leftover is an address that nobody removes.
	hung, leftover, crashes bool
	// A mute one sends no gratuitous ARP. One that yields answers for a moment beside the next node, which keeps the VIP.
	// One that resigns gives the Lease back to the first node, when the clients come.
	mute, yields, resigns bool
}

func newLab(owner string) *lab {
	l := &lab{Monitor: monitor.New([]string{"client"}), owner: owner, leased: owner, clientsAt: owner}
	l.Record(nil, monitor.Clock{Host: time.Now(), Agent: 1})
	for _, name := range []string{"a", "b", "c"} {
		n := &node{name: name}
		n.start(time.Now().Add(-time.Hour))
		l.nodes = append(l.nodes, n)
	}
	return l
}

func (n *node) start(at time.Time) {
	n.started, n.hung = at, false
	n.pod = &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{UID: types.UID(n.name + at.String()), OwnerReferences: []metav1.OwnerReference{{Kind: "DaemonSet", Controller: new(true)}}},
		Spec:       corev1.PodSpec{NodeName: n.name},
		Status: corev1.PodStatus{
			Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}},
			ContainerStatuses: []corev1.ContainerStatus{{
				ContainerID: "containerd://" + n.name, State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: metav1.NewTime(at)}},
			}},
		},
	}
	if n.crashes {
		n.pod.Status.Conditions, n.pod.Status.ContainerStatuses[0].RestartCount = nil, 2
	}
}

func (l *lab) node(name string) *node {
	return l.nodes[slices.IndexFunc(l.nodes, func(n *node) bool { return n.name == name })]
}

func (l *lab) works(n *node) bool {
	return !n.hung && !n.crashes && time.Since(n.started) >= detection && (n.frozen.IsZero() || l.trustsKernel || time.Since(n.frozen) < detection)
}

func (l *lab) step() {
	next, working := l.owner, slices.DeleteFunc(slices.Clone(l.nodes), func(n *node) bool { return !l.works(n) || n.yields })
	switch {
	case l.elects:
		if next = ""; l.leased != "" && l.works(l.node(l.leased)) {
			next = l.leased
		}
	case len(working) >= max(l.quorum, 1) && (l.preempts || next == "" || !l.works(l.node(next))):
		next = working[0].name
	}
	moves := next != l.owner && next != ""
	if moves && !l.node(next).mute {
		l.announce(next)
	}
	l.owner = next
	l.See("client", agent.Message{At: l.Now(), Request: &agent.Request{Outcome: agent.OK}})
	for _, n := range l.nodes {
		has := n.name == l.owner || n.leftover || !n.frozen.IsZero() || n.yields && moves
		l.See(n.name, agent.Message{At: l.Now(), Claim: &agent.Claim{MAC: n.name, Present: n.leftover}})
		l.See(monitor.Outside, agent.Message{At: l.Now(), Answer: &agent.Answer{MAC: n.name, Present: has}})
	}
}

func (l *lab) announce(name string) {
	l.clientsAt = name
	l.See(monitor.Outside, agent.Message{At: l.Now(), ARP: &agent.ARP{MAC: name}})
}

func (l *lab) pass(d time.Duration) {
	time.Sleep(d)
	l.step()
}

// stepping is a context whose every use is a moment in the lab, so that it moves on while the driver waits.
type stepping struct {
	context.Context
	lab *lab
}

func (s stepping) Done() <-chan struct{} {
	s.lab.step()
	return s.Context.Done()
}

// open returns a driver whose holder is a node, and the context for its calls.
func (l *lab) open(t *testing.T, holder string) (balancer.Driver, context.Context) {
	conn := &cluster.Conn{}
	for _, n := range l.nodes {
		conn.Cluster.Members = append(conn.Cluster.Members, cluster.Node{Name: n.name, Container: n.name})
	}
	in := &install{
		Announcer: Announcer{Addresses: []netip.Addr{netip.MustParseAddr("192.0.2.1")}, Nodes: conn.Cluster.Nodes(), Holder: holder, LongestTakeover: 20 * time.Second},
		Env:       balancer.Env{Conn: conn, Monitor: l.Monitor, Agents: l, Service: l}, api: l,
	}
	l.step()
	if l.elects {
		in.Lease = &Lease{Timers: election.Timers{Lease: 5 * time.Second, Renew: 3 * time.Second, Retry: time.Second}}
		return newElected(in, l), stepping{t.Context(), l}
	}
	return newPeers(in), stepping{t.Context(), l}
}

func (l *lab) pods() (all []*corev1.Pod) {
	for _, n := range l.nodes {
		all = append(all, n.pod)
	}
	return all
}

func (l *lab) replace(_ context.Context, pods []*corev1.Pod) error {
	time.Sleep(time.Second)
	for _, pod := range pods {
		l.node(pod.Spec.NodeName).start(time.Now())
		l.deleted = append(l.deleted, pod.Spec.NodeName)
	}
	l.step()
	return nil
}

func (*lab) describe(context.Context) string { return "\n(the pods)" }

func (l *lab) Try(_ context.Context, name string, call agent.Call) (reply agent.Reply, _ error) {
	switch n := l.node(name); {
	case call.Survey:
		reply.Survey = &agent.Survey{Processes: []agent.Process{{PID: 1}, {PID: 7, Container: name}, {PID: 8, Container: name}}}
	case call.Inject != nil && slices.Equal(call.Inject.Inject[0].PIDs, []int{7, 8}):
		n.frozen = time.Now()
	case call.Undo != "":
		n.frozen = time.Time{}
	case call.Run != nil:
		n.leftover = false
	default:
		return reply, fmt.Errorf("an unexpected call: %+v", call)
	}
	l.step()
	return reply, nil
}

func (l *lab) Reconnect(context.Context) (agent.Time, error) {
	if l.node(l.owner).resigns {
		l.leased = l.nodes[0].name
	}
	return l.Now(), nil
}

func (l *lab) ForgetNeighbours(context.Context) error {
	l.clientsAt = l.owner
	return nil
}

func (*lab) Name() kube.Name        { return kube.Name{} }
func (*lab) ServesFrom(string) bool { return true }

func (l *lab) holder() string                        { return l.leased }
func (*lab) History() election.History               { return election.History{} }
func (l *lab) Renewed(time.Time, time.Duration) bool { return l.owner != "" }
func (*lab) check(context.Context) error             { return nil }
func (*lab) record()                                 {}
func (*lab) close(context.Context) error             { return nil }

func (l *lab) give(_ context.Context, name string) error {
	l.leased = name
	return nil
}

// atRest is that of clients which need a second.
func (l *lab) atRest(since agent.Time) error {
	if l.Now().Sub(since) < time.Second {
		return fmt.Errorf("the clients have been served for %s", l.Now().Sub(since))
	}
	return nil
}

func kinds(run *record.Run) (all []record.FindingKind) {
	for _, f := range run.Findings {
		all = append(all, f.Kind)
	}
	return all
}
