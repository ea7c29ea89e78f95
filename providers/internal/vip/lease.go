package vip

import (
	"cmp"
	"errors"
	"strings"
	"time"

	"github.com/hashicorp/hcl/v2"
	"k8s.io/apimachinery/pkg/util/validation"

	"vlab/internal/balancer/custom"
	"vlab/internal/election"
	"vlab/internal/kube"
	"vlab/internal/phrase"
	"vlab/providers/internal/attr"
	"vlab/providers/internal/peering"
	"vlab/schema"
)

// The announcer's Lease. Its timers only describe the announcer, and their defaults are those of Kubernetes' own electors.
var (
	lease = schema.String("lease", "The Lease that the nodes compete for, as `namespace/name`. Each node must compete under its own name. "+
		"`{namespace}` and `{service}` are replaced by the namespace and the name of the cell's Service.").Check(checkLeaseName)
	leaseDuration = schema.Duration("lease_duration", "With `lease`, how long the other nodes wait for a silent holder before they take the Lease. "+
		"The default is 15s.").
		Check(attr.Between(time.Second, time.Hour))
	renewDeadline = schema.Duration("renew_deadline", "With `lease`, how long the holder tries to renew the Lease before it gives up. The default is 10s.").
			Check(attr.Between(10*time.Millisecond, time.Hour))
	retryPeriod = schema.Duration("retry_period", "With `lease`, the pause between two attempts to renew or take the Lease. The default is 2s.").
			Check(attr.Between(10*time.Millisecond, time.Hour))
	arpInterval = schema.Duration("arp_interval", "With `lease`, the pause between two announcements of the VIP. "+
		"Set it if a new holder waits for its next periodic announcement. By default vlab assumes that a new holder announces the VIP at once.").Check(attr.Between(10*time.Millisecond, time.Hour))
)

func leaseName(s string) kube.Name {
	namespace, name, _ := strings.Cut(s, "/")
	return kube.Name{Namespace: namespace, Name: name}
}

func checkLeaseName(s string) error {
	name := custom.Lease{Name: leaseName(s)}.For(kube.Name{Namespace: "a", Name: "a"})
	if len(validation.IsDNS1123Label(name.Namespace)) > 0 || len(validation.IsDNS1123Subdomain(name.Name)) > 0 {
		return errors.New(`it must be namespace/name, such as "kube-system/cilium-l2announce-{namespace}-{service}"`)
	}
	return nil
}

// leaseOf returns nil without one.
func leaseOf(args *schema.Values) *custom.Lease {
	if !lease.IsSet(args) {
		return nil
	}
	return &custom.Lease{Name: leaseName(lease.Get(args)), ARP: arpInterval.Get(args), Timers: election.Timers{
		Lease: cmp.Or(leaseDuration.Get(args), 15*time.Second), Renew: cmp.Or(renewDeadline.Get(args), 10*time.Second), Retry: cmp.Or(retryPeriod.Get(args), 2*time.Second),
	}}
}

// checkLease also fills in the timers, so that the plan shows them.
func checkLease(args *schema.Values) (diags hcl.Diagnostics) {
	l := leaseOf(args)
	if l == nil {
		for _, timer := range []schema.Attr[time.Duration]{leaseDuration, renewDeadline, retryPeriod, arpInterval} {
			if timer.IsSet(args) {
				diags = append(diags, args.Errorf(timer, "A timer without a Lease", "Set lease, or remove %s.", timer.Name()))
			}
		}
		return diags
	}
	if peering.In(args) {
		return hcl.Diagnostics{args.Errorf(lease, "Both lease and bgp", "With bgp, all nodes advertise the VIP at once, and none is elected. Remove one of the two.")}
	}
	leaseDuration.Set(args, l.Lease)
	renewDeadline.Set(args, l.Renew)
	retryPeriod.Set(args, l.Retry)
	if l.LeaseTooShort() || l.RenewTooShort() {
		return hcl.Diagnostics{args.Errorf(lease, "Invalid timers", "An elector needs lease_duration > renew_deadline > 1.2 × retry_period, but they are %s, %s and %s. "+
			"Set all three to the announcer's.", phrase.Duration(l.Lease), phrase.Duration(l.Renew), phrase.Duration(l.Retry))}
	}
	return nil
}
