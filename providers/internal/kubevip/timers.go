package kubevip

import (
	"errors"
	"time"

	"github.com/hashicorp/hcl/v2"

	"vlab/internal/balancer/kubevip"
	"vlab/internal/phrase"
	"vlab/schema"
)

// The timers of a kube_vip.
var (
	leaseDuration = schema.Duration("lease_duration", "How long the others wait for a silent holder. Whole seconds.").
			Default(15 * time.Second).Check(wholeSeconds)
	renewDeadline = schema.Duration("renew_deadline", "How long the holder tries to renew before it gives up. Whole seconds.").
			Default(10 * time.Second).Check(wholeSeconds)
	retryPeriod = schema.Duration("retry_period", "The pause between two attempts to renew or to take the Lease. Whole seconds.").
			Default(2 * time.Second).Check(wholeSeconds)
	arpInterval = schema.Duration("arp_interval", "The pause between two gratuitous ARPs. At least 500ms.").
			Default(3 * time.Second).Check(arpRate)
)

func wholeSeconds(d time.Duration) error {
	if d < time.Second || d > time.Hour || d%time.Second != 0 {
		return errors.New("it must be a whole number of seconds from 1s to 1h, because kube-vip takes no fractions")
	}
	return nil
}

func arpRate(d time.Duration) error {
	if d < 500*time.Millisecond || d > time.Hour || d%time.Millisecond != 0 {
		return errors.New("it must be a whole number of milliseconds from 500ms to 1h, because kube-vip turns anything shorter into 3s")
	}
	return nil
}

// timersOf reads the timers from a kube_vip's arguments.
func timersOf(args *schema.Values) kubevip.Timers {
	return kubevip.Timers{Lease: leaseDuration.Get(args), Renew: renewDeadline.Get(args), Retry: retryPeriod.Get(args), ARP: arpInterval.Get(args)}
}

// checkTimers refuses timers on which client-go's election panics.
func checkTimers(args *schema.Values) (diags hcl.Diagnostics) {
	// Of the two timers that clash, point at one that is written.
	clash := func(a, b schema.Field, format string, x, y time.Duration) {
		if !args.Given(a) {
			a = b
		}
		diags = append(diags, args.Errorf(a, "Invalid timers",
			"The election needs lease_duration > renew_deadline > 1.2 × retry_period, but "+format+".", phrase.Duration(x), phrase.Duration(y)))
	}
	t := timersOf(args)
	if t.Lease <= t.Renew {
		clash(renewDeadline, leaseDuration, "lease_duration is %s and renew_deadline is %s", t.Lease, t.Renew)
	}
	if 10*t.Renew <= 12*t.Retry {
		clash(retryPeriod, renewDeadline, "renew_deadline is %s and retry_period is %s", t.Renew, t.Retry)
	}
	return diags
}
