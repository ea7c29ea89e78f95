package kubevip

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"vlab/internal/balancer"
	"vlab/internal/kube"
	"vlab/internal/phrase"
	"vlab/internal/record"
	"vlab/internal/wait"
)

// findSharers notes the other Services that ask for the VIP. With an election for each Service, every one
// can put it on another node.
func (d *driver) findSharers(ctx context.Context) error {
	if !d.PerService || d.OfAPI {
		return nil
	}
	services, err := d.Conn.Client.Core.Services(metav1.NamespaceAll).List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	for _, service := range services.Items {
		name := kube.Name{Namespace: service.Namespace, Name: service.Name}
		asked := strings.Fields(strings.ReplaceAll(service.Annotations[addressAnnotation]+","+service.Spec.LoadBalancerIP, ",", " "))
		ours := func(text string) bool {
			address, _ := netip.ParseAddr(text) // a host's name is none of ours
			return slices.Contains(d.Addresses, address)
		}
		if name != d.Service.Name() && service.Spec.Type == corev1.ServiceTypeLoadBalancer && slices.ContainsFunc(asked, ours) {
			d.sharers = append(d.sharers, name)
		}
	}
	return nil
}

// sharedOn reports whether a node has won the VIP for another Service.
func (d *driver) sharedOn(node string) bool {
	return slices.ContainsFunc(d.sharers, func(service kube.Name) bool { return d.leaseFor(service).read(d.Conn).Holder == node })
}

// checkSharing notes that the VIP is shared. It returns [balancer.Unsettled] if that has put it on several nodes, for a move
// would gather all Leases on the holder and hide that.
func (d *driver) checkSharing(ctx context.Context, run *record.Run) error {
	if !slices.ContainsFunc(d.Nodes, d.sharedOn) {
		return nil
	}
	var names []string
	for _, service := range d.sharers {
		names = append(names, service.String())
	}
	text := "the VIP is also that of " + phrase.And(names) + ", and each Service has a Lease of its own"
	run.Findings = append(run.Findings, record.Finding{Kind: record.SharedAddress, Text: text})
	_, err := wait.Watch(ctx, restLimit, func() error {
		if !slices.Contains(d.claimants(), d.holder()) {
			return errors.New("the election is not over")
		}
		return nil
	})
	if claimants := d.claimants(); err == nil && len(claimants) > 1 {
		return balancer.Unsettled{Err: fmt.Errorf("the address is on %s, because %s", phrase.And(phrase.Quoted(claimants)), text)}
	}
	return err
}
