package observe

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"vlab/internal/lab"
	"vlab/internal/phrase"
	"vlab/internal/record"
)

// findSharers notes the other Services that ask for the VIP. With an election for each Service, every one
// can put it on another node.
func (s *Session) findSharers(ctx context.Context) error {
	if s.VIP == nil || !s.VIP.PerService() {
		return nil
	}
	services, err := s.conn.Client.Core.Services(metav1.NamespaceAll).List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	for _, service := range services.Items {
		name := lab.Name{Namespace: service.Namespace, Name: service.Name}
		asked := strings.Fields(strings.ReplaceAll(service.Annotations[addressAnnotation]+","+service.Spec.LoadBalancerIP, ",", " "))
		if name != s.serviceName() && service.Spec.Type == corev1.ServiceTypeLoadBalancer && slices.Contains(asked, s.VIP.Address()) {
			s.sharers = append(s.sharers, name)
		}
	}
	return nil
}

// sharedOn reports whether a node has won the VIP for another Service.
func (s *Session) sharedOn(node string) bool {
	return slices.ContainsFunc(s.sharers, func(service lab.Name) bool { return s.conn.Lease(s.VIP.LeaseFor(service)).Holder == node })
}

// checkSharing notes that the VIP is shared. It returns a [void] if that has put it on several nodes, for a move
// would gather all Leases on the holder and hide that.
func (s *Session) checkSharing(ctx context.Context, run *record.Run) error {
	if !slices.ContainsFunc(s.VIP.Nodes(), s.sharedOn) {
		return nil
	}
	var names []string
	for _, service := range s.sharers {
		names = append(names, service.String())
	}
	text := "the VIP is also that of " + phrase.And(names) + ", and each Service has a Lease of its own"
	run.Findings = append(run.Findings, record.Finding{Kind: record.SharedAddress, Text: text})
	_, err := watch(ctx, restLimit, func() error {
		if !slices.Contains(s.live.claimants(), s.lease().Holder) {
			return errors.New("the election is not over")
		}
		return nil
	})
	if claimants := s.live.claimants(); err == nil && len(claimants) > 1 {
		return void{fmt.Errorf("the lab was not at rest: the address is on %s, because %s", phrase.And(phrase.Quoted(claimants)), text)}
	}
	return err
}
