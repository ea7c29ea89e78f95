package kubevip

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"vlab/internal/cluster"
	"vlab/internal/kube"
	"vlab/internal/wait"
)

const (
	// podTime is how long a pod may take to start or to stop.
	podTime = time.Minute
	// mirrorTime is how long a kubelet may take to report a new static pod.
	mirrorTime = 25 * time.Second
)

// Mover puts kube-vip's pods, and with them the VIP, where an install wants them.
type Mover struct {
	conn *cluster.Conn
	vip  Install
	// Without contests, only pods are moved.
	contests []contest
	// inherited pods were there before the mover, and deleted ones may still look alive in the view.
	inherited, deleted map[types.UID]bool
	// hung is set once the holder's pod has been replaced because it left a free Lease alone.
	hung bool
}

// NewMover returns a mover for an install. Without a Service, an election for each has no Lease to move.
func NewMover(conn *cluster.Conn, vip Install, service kube.Name) *Mover {
	m := &Mover{conn: conn, vip: vip, contests: vip.contests(service), inherited: map[types.UID]bool{}, deleted: map[types.UID]bool{}}
	for _, pod := range m.pods() {
		m.inherited[pod.UID] = true
	}
	return m
}

func (m *Mover) pods() []*corev1.Pod { return m.vip.Pods(m.conn) }

// Move returns when each of the nodes has one ready pod that has never restarted, with its sessions under BGP, and the
// holder has the Leases. It stops no pod that it need not.
func (m *Mover) Move(ctx context.Context) error {
	if err := m.replaceWorn(ctx); err != nil {
		return err
	}
	if err := m.gather(ctx); err != nil {
		return err
	}
	return m.awaitSessions(ctx, m.vip.Nodes)
}

// gather starts the pods in an order that leaves the Leases with the holder.
func (m *Mover) gather(ctx context.Context) error {
	if len(m.contests) == 0 {
		return m.runOn(ctx, m.vip.Nodes)
	}
	// The pods that join may find a Lease free, if the holder lost it just then.
	const tries = 3
	for range tries {
		elsewhere := func(c contest) bool { return c.lease.read(m.conn).Holder != m.vip.Holder }
		if slices.ContainsFunc(m.contests, elsewhere) || !m.running(m.vip.Holder) {
			if err := m.Seat(ctx); err != nil {
				return err
			}
		}
		var seated []cluster.Lease
		for _, c := range m.contests {
			seated = append(seated, c.lease.read(m.conn))
		}
		if err := m.runOn(ctx, m.vip.Nodes); err != nil {
			return err
		}
		for i, c := range m.contests {
			if err := m.awaitRenewal(ctx, c, seated[i]); err != nil {
				return err
			}
		}
		if !slices.ContainsFunc(m.contests, elsewhere) {
			return nil
		}
	}
	return m.explain(ctx, fmt.Errorf("the Lease does not stay with %q", m.vip.Holder))
}

// unseated reports whether a node other than the holder has won an election.
func (m *Mover) unseated() bool {
	return slices.ContainsFunc(m.contests, func(c contest) bool {
		holder := c.lease.read(m.conn).Holder
		return holder != "" && holder != m.vip.Holder
	})
}

// Seat returns when kube-vip runs on the holder alone, and that has the Leases.
func (m *Mover) Seat(ctx context.Context) error {
	// The others stop while the holder's pod starts, which then finds a Lease free at its first look.
	if err := m.runOn(ctx, []string{m.vip.Holder}); err != nil {
		return err
	}
	for _, c := range m.contests {
		if err := m.awaitWin(ctx, c); err != nil {
			return err
		}
	}
	return nil
}

func (m *Mover) awaitWin(ctx context.Context, c contest) error {
	holder, last, written := m.vip.Holder, c.lease.read(m.conn), time.Now()
	return m.await(ctx, c.electionTime(), "the Lease "+c.lease.Name+" to move", func() error {
		if now := c.lease.read(m.conn); now != last {
			last, written = now, time.Now()
		}
		if last.Holder == holder {
			return nil
		}
		// kube-vip 1.2.3 can hang when it loses the Lease. Its pod stays ready, and never competes again.
		if time.Since(written) > c.takeoverTime(last)+time.Second {
			before := len(m.deleted)
			if err := m.replace(ctx, []string{holder}); err != nil {
				return wait.Hopeless(err)
			}
			m.hung = m.hung || len(m.deleted) > before
		}
		return fmt.Errorf("its holder is %q, not %q", last.Holder, holder)
	})
}

// replace has fresh pods take the place of those on some nodes, and does not wait for them.
func (m *Mover) replace(ctx context.Context, nodes []string) error {
	return m.replaceInherited(ctx, func(pod *corev1.Pod) bool {
		return slices.Contains(m.conn.Cluster.Containers(nodes), pod.Spec.NodeName)
	})
}

// runsAt reports whether a node has a pod of kube-vip, in whatever state.
func (m *Mover) runsAt(node string) bool {
	return slices.ContainsFunc(m.pods(), func(pod *corev1.Pod) bool { return pod.Spec.NodeName == m.conn.Cluster.Container(node) })
}

// Clear stops all pods, so that the next ones start from the DaemonSet as it is then.
func (m *Mover) Clear(ctx context.Context) error {
	for _, pod := range m.pods() {
		m.deleted[pod.UID] = true // whatever is wrong with them is about to end
	}
	return m.runOn(ctx, nil)
}

// takeoverTime is the longest that a candidate leaves a Lease alone which nobody writes.
func (t Timers) takeoverTime(lease cluster.Lease) time.Duration {
	if lease.Holder == "" {
		return t.poll()
	}
	return t.Lease + 2*t.poll()
}

// electionTime is ample for a Lease to expire and be taken, also by a second pod.
func (t Timers) electionTime() time.Duration { return 2*(t.Lease+2*t.poll()) + 30*time.Second }

// awaitRenewal waits for a write to the Lease, for a name in it proves no living process. The write must fit the plan.
func (m *Mover) awaitRenewal(ctx context.Context, c contest, before cluster.Lease) error {
	err := m.await(ctx, c.electionTime(), "the Lease "+c.lease.Name+" to be renewed", func() error {
		if now := c.lease.read(m.conn); now == before || now.Holder == "" {
			return errors.New("nobody writes it")
		}
		return nil
	})
	if err != nil {
		return err
	}
	return c.checkDuration(m.conn, m.vip.Release)
}

// runOn places kube-vip on exactly the given nodes, and waits until the pods have followed.
func (m *Mover) runOn(ctx context.Context, nodes []string) error {
	if err := m.placeOn(ctx, nodes); err != nil {
		return err
	}
	deaf := time.Now().Add(mirrorTime)
	return m.await(ctx, podTime, "kube-vip's pods", func() error {
		if m.vip.Static && time.Now().After(deaf) {
			deaf = deaf.Add(podTime) // once
			if err := m.restartKubelets(ctx, slices.DeleteFunc(slices.Clone(nodes), m.running)); err != nil {
				return wait.Hopeless(err)
			}
		}
		return m.runsOn(nodes)
	})
}

// runsOn returns nil if kube-vip has a ready pod on each of the nodes, and no other pod.
func (m *Mover) runsOn(nodes []string) error {
	for _, node := range nodes {
		if !m.running(node) {
			return fmt.Errorf("kube-vip has no ready pod on %q", node)
		}
	}
	if pods := m.pods(); len(pods) > len(nodes) {
		return errors.New("an old pod of kube-vip has not stopped")
	}
	return nil
}

func (m *Mover) running(node string) bool {
	return slices.ContainsFunc(m.pods(), func(pod *corev1.Pod) bool {
		return pod.Spec.NodeName == m.conn.Cluster.Container(node) && kube.PodReady(pod) && !m.deleted[pod.UID]
	})
}

// replaceWorn replaces the inherited pods that have restarted or are about to. That clears the
// kubelet's back-off, which would make each run differ from the last.
func (m *Mover) replaceWorn(ctx context.Context) error {
	return m.replaceInherited(ctx, func(pod *corev1.Pod) bool {
		return kube.Restarts(pod) > 0 || kube.Broken(pod) || pod.Status.Phase != corev1.PodPending && !kube.PodReady(pod)
	})
}

func (m *Mover) replaceInherited(ctx context.Context, unfit func(*corev1.Pod) bool) error {
	for _, pod := range m.pods() {
		if unfit(pod) && m.inherited[pod.UID] && !m.deleted[pod.UID] {
			if err := m.replacePod(ctx, pod); err != nil {
				return err
			}
			m.deleted[pod.UID] = true
		}
	}
	return nil
}

// await is [wait.Until] for something that needs a working kube-vip. Its errors show the pods.
func (m *Mover) await(ctx context.Context, limit time.Duration, what string, condition func() error) error {
	return m.explain(ctx, wait.Until(ctx, limit, what, m.whileSound(ctx, condition)))
}

// whileSound makes a condition hopeless once kube-vip crashes or is denied a permission.
func (m *Mover) whileSound(ctx context.Context, condition func() error) func() error {
	// Reading logs costs requests, so it starts only when things take longer than they should.
	const patience = 5 * time.Second
	nextLook := time.Now().Add(patience)
	return func() error {
		// A kubelet may report what the last fault did to a pod only seconds later.
		if err := m.replaceWorn(ctx); err != nil {
			return err
		}
		unmet := condition()
		if unmet == nil {
			return nil
		}
		look := time.Now().After(nextLook)
		if look {
			nextLook = time.Now().Add(patience)
		}
		for _, pod := range m.pods() {
			switch {
			case m.deleted[pod.UID]:
			case kube.Broken(pod):
				return wait.Hopeless(errors.New("kube-vip does not keep running"))
			case look && denied(m.conn.Client.Logs(ctx, pod, 10)):
				return wait.Hopeless(errors.New("kube-vip lacks a permission"))
			}
		}
		return unmet
	}
}

// denied wants two refusals, because a new role takes a moment to come into force.
func denied(log []kube.LogLine) bool {
	return len(slices.DeleteFunc(log, func(line kube.LogLine) bool { return !strings.Contains(line.Text, "is forbidden") })) >= 2
}

func (m *Mover) explain(ctx context.Context, err error) error {
	if err == nil || ctx.Err() != nil {
		return err
	}
	return fmt.Errorf("%w%s", err, m.conn.Client.Describe(ctx, m.conn.View, m.pods()))
}
