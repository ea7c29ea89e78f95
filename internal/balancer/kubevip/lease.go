package kubevip

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"

	"vlab/internal/cluster"
	"vlab/internal/kube"
	"vlab/internal/phrase"
)

// perServicePrefix starts the name of a Service's own Lease.
const perServicePrefix = "kubevip-"

// leaseName names an election. That of a global one has no namespace, since releases differ in which they choose.
type leaseName kube.Name

func (n leaseName) matches(l *coordinationv1.Lease) bool {
	return l.Name == n.Name && (l.Namespace == n.Namespace || n.Namespace == "" && l.Namespace != corev1.NamespaceNodeLease)
}

// object returns the Lease as the watch last saw it, or nil.
func (n leaseName) object(conn *cluster.Conn) *coordinationv1.Lease {
	if found := conn.View.Leases.Where(n.matches); len(found) > 0 {
		return found[0]
	}
	return nil
}

func (n leaseName) read(conn *cluster.Conn) cluster.Lease { return conn.LeaseOf(n.object(conn)) }

// leaseFor names the Lease that decides who has the VIP. Under the election per Service, there is none without a Service.
func (in Install) leaseFor(service kube.Name) leaseName {
	switch {
	case in.OfAPI:
		return leaseName{Name: in.APILease}
	case !in.PerService:
		return leaseName{Name: in.ServicesLease}
	case service == kube.Name{}:
		return leaseName{}
	default:
		return leaseName{Namespace: service.Namespace, Name: perServicePrefix + service.Name}
	}
}

// contest is an election, with the timers that the plan has for it.
type contest struct {
	lease leaseName
	Timers
}

// contests returns the elections for the API server and for a Service, as far as the install holds them.
func (in Install) contests(service kube.Name) (all []contest) {
	if in.OfAPI { // then there is no Service
		service = kube.Name{}
	}
	for _, ofAPI := range []bool{true, false} {
		in.OfAPI = ofAPI
		if lease := in.leaseFor(service); lease.Name != "" {
			all = append(all, contest{lease, in.timersInForce()})
		}
	}
	return all
}

// checkDuration compares the plan with a Lease that kube-vip has just written.
func (c contest) checkDuration(conn *cluster.Conn, release Release) error {
	lease := c.lease.object(conn)
	if conn.LeaseOf(lease).Holder == "" { // one that is released lasts a second
		return nil
	}
	if live := time.Duration(kube.ValueOf(lease.Spec.LeaseDurationSeconds)) * time.Second; live != c.Lease {
		return fmt.Errorf("the Lease %s lasts %s, and the plan has %s. So the image does not act as kube-vip %s: set version to the release that it is built from",
			lease.Name, phrase.Duration(live), phrase.Duration(c.Lease), release.Version)
	}
	return nil
}

// Leases returns those of all of the install's elections.
func (in Install) Leases(conn *cluster.Conn) []*coordinationv1.Lease {
	return conn.View.Leases.Where(func(l *coordinationv1.Lease) bool {
		return l.Namespace != corev1.NamespaceNodeLease && (l.Name == in.APILease || l.Name == in.ServicesLease || strings.HasPrefix(l.Name, perServicePrefix))
	})
}

// DeleteLeases removes those of all elections. The Lease of old pods would keep their lease duration, and could pass for
// the new ones'.
func (in Install) DeleteLeases(ctx context.Context, conn *cluster.Conn) (err error) {
	for _, lease := range in.Leases(conn) {
		err = errors.Join(err, conn.Client.DeleteLease(ctx, lease.Namespace, lease.Name))
	}
	return err
}
