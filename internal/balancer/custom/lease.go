package custom

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"

	"vlab/internal/balancer"
	"vlab/internal/cluster"
	"vlab/internal/election"
	"vlab/internal/kube"
	"vlab/internal/phrase"
	"vlab/internal/wait"
)

// What stands for the cell's Service in the name of a [Lease].
const (
	namespaceMark = "{namespace}"
	serviceMark   = "{service}"
)

// Lease is the one for which the announcer competes with client-go's elector.
type Lease struct {
	Name kube.Name
	election.Timers
	// ARP is the pause between two announcements, or zero if there is one at once and no other.
	ARP time.Duration
}

// For returns the Lease's name under a Service.
func (l Lease) For(service kube.Name) kube.Name {
	marks := strings.NewReplacer(namespaceMark, service.Namespace, serviceMark, service.Name)
	return kube.Name{Namespace: marks.Replace(l.Name.Namespace), Name: marks.Replace(l.Name.Name)}
}

type liveLease struct {
	*election.Watch
	spec Lease
	name kube.Name
	conn *cluster.Conn
}

func (l Lease) follow(env balancer.Env) liveLease {
	name := l.For(env.Service.Name())
	watch := election.Follow(env.Conn, env.Monitor, func(object *coordinationv1.Lease) bool {
		return object.Namespace == name.Namespace && object.Name == name.Name
	})
	return liveLease{watch, l, name, env.Conn}
}

func (l liveLease) holder() string { return l.conn.Lease(l.name).Holder }

func (l liveLease) record() { l.Record(l.conn.Lease(l.name)) }

func (l liveLease) check(ctx context.Context) error {
	var object *coordinationv1.Lease
	err := wait.Until(ctx, 2*balancer.Margin, "the Lease "+l.name.String(), func() error {
		if object = l.conn.View.Leases.Get(l.name.Namespace, l.name.Name); l.conn.LeaseOf(object).Holder == "" {
			return fmt.Errorf("nobody has taken it. Set lease to the announcer's: those with a holder are %s", phrase.And(l.held()))
		}
		return nil
	})
	if err != nil {
		return err
	}
	if holder := l.conn.LeaseOf(object).Holder; !slices.Contains(l.conn.Cluster.Nodes(), holder) {
		return fmt.Errorf("the Lease %s names %q, which is no node: have the announcer compete under its node's name, or remove lease", l.name, holder)
	}
	if live := time.Duration(kube.ValueOf(object.Spec.LeaseDurationSeconds)) * time.Second; live != l.spec.Lease.Truncate(time.Second) {
		return fmt.Errorf("the Lease %s lasts %s, and the plan has %s: set lease_duration, renew_deadline and retry_period to the announcer's",
			l.name, phrase.Duration(live), phrase.Duration(l.spec.Lease))
	}
	return nil
}

// held names the Leases that are no heartbeats, and have a holder.
func (l liveLease) held() (names []string) {
	for _, other := range l.conn.View.Leases.All() {
		if other.Namespace != corev1.NamespaceNodeLease && l.conn.LeaseOf(other).Holder != "" {
			names = append(names, other.Namespace+"/"+other.Name)
		}
	}
	return names
}

func (l liveLease) give(ctx context.Context, node string) error {
	if err := l.conn.Client.GiveLease(ctx, l.name.Namespace, l.name.Name, l.conn.Cluster.Container(node)); err != nil {
		return err
	}
	return wait.Until(ctx, balancer.Margin, "the Lease to move", func() error {
		if l.holder() != node {
			return errors.New("another node has it")
		}
		return nil
	})
}

// close removes a Lease of the cell's Service, which an announcer may leave in the user's namespace.
func (l liveLease) close(ctx context.Context) error {
	if !strings.Contains(l.spec.Name.Name, serviceMark) {
		return nil
	}
	return l.conn.Client.DeleteLease(ctx, l.name.Namespace, l.name.Name)
}
