package kubevip

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/hashicorp/hcl/v2"

	"vlab/internal/balancer/kubevip"
	"vlab/internal/phrase"
	"vlab/providers/internal/peering"
	"vlab/schema"
)

// The timers of a kube_vip. Their defaults are the release's own.
var (
	leaseDuration = schema.Duration("lease_duration", "How long the other nodes wait for a silent holder before they take the Lease, in whole seconds. "+
		"The default depends on the release: 15s from v1.1.0, and 5s before.").Check(wholeSeconds)
	renewDeadline = schema.Duration("renew_deadline", "How long the holder tries to renew the Lease before it gives up, in whole seconds. "+
		"The default depends on the release: 10s from v1.1.0, and 3s before.").Check(wholeSeconds)
	retryPeriod = schema.Duration("retry_period", "The pause between two attempts to renew or take the Lease, in whole seconds. "+
		"The default depends on the release: 2s from v1.1.0, and 1s before.").Check(wholeSeconds)
	arpInterval = schema.Duration("arp_interval", "The pause between two announcements of the VIP (gratuitous ARP). It must be at least 500ms. "+
		"The default is 3s.").Check(arpRate)
)

const shortestARP = 500 * time.Millisecond

func wholeSeconds(d time.Duration) error {
	if d < time.Second || d > time.Hour || d%time.Second != 0 {
		return errors.New("it must be a whole number of seconds from 1s to 1h, because kube-vip takes no fractions")
	}
	return nil
}

func arpRate(d time.Duration) error {
	if d < shortestARP || d > time.Hour || d%time.Millisecond != 0 {
		return errors.New("it must be a whole number of milliseconds from 500ms to 1h, because kube-vip turns anything shorter into 3s")
	}
	return nil
}

// timer is an argument, and the variable that counts it in some unit.
type timer struct {
	argument schema.Attr[time.Duration]
	variable string
	unit     time.Duration
	in       func(kubevip.Timers) time.Duration
}

var timers = []timer{
	{leaseDuration, "vip_leaseduration", time.Second, func(t kubevip.Timers) time.Duration { return t.Lease }},
	{renewDeadline, "vip_renewdeadline", time.Second, func(t kubevip.Timers) time.Duration { return t.Renew }},
	{retryPeriod, "vip_retryperiod", time.Second, func(t kubevip.Timers) time.Duration { return t.Retry }},
	{arpInterval, "vip_arpRate", time.Millisecond, func(t kubevip.Timers) time.Duration { return t.ARP }},
}

func isTimer(variable string) bool {
	return variable == holdVariable || variable == keepaliveVariable || slices.ContainsFunc(timers, func(t timer) bool { return t.variable == variable })
}

// uses reports whether a timer has anything to do.
func (s *source) uses(t timer, args *schema.Values) bool {
	if t.argument.Name() == arpInterval.Name() {
		return !peering.In(args)
	}
	forAPI, forServices := s.settings.elections(args)
	return forAPI || forServices
}

// fixed returns the timer's value if the release takes no setting for it in any of the install's elections, or else zero.
func (t timer) fixed(release kubevip.Release, args *schema.Values) time.Duration {
	forAPI, forServices := t.in(release.Fixed(true, false)), t.in(release.Fixed(false, election.Get(args) == perServiceElection))
	switch {
	case !servesAPI(args):
		return forServices
	case !servesServices(args) || forServices != 0:
		return forAPI
	}
	return 0
}

// read returns the timer as the source sets it.
func (t timer) read(value setting, release kubevip.Release) (time.Duration, error) {
	n, err := strconv.ParseInt(value.text, 10, 32)
	switch d := time.Duration(n) * t.unit; {
	case value.secret || value.field != "":
		return 0, fmt.Errorf("%s is %s, and the plan must show it. Write %s in the block", t.variable, value, t.argument.Name())
	case err == nil && t.unit == time.Millisecond && d < shortestARP:
		return release.Defaults.ARP, nil // as kube-vip does
	case err != nil || d <= 0 || d > time.Hour:
		return 0, cmp.Or(value.unfilled(t.variable), fmt.Errorf("%s is %s, and must be a whole number from 1 to %d, without a unit. "+
			"Correct it, or write %s in the block", t.variable, value, time.Hour/t.unit, t.argument.Name()))
	default:
		return d, nil
	}
}

// completeTimers gives each timer the value that kube-vip will run with.
func (s *source) completeTimers(args *schema.Values, guessed bool) error {
	release := s.settings.release
	var defaulted []string
	for _, t := range timers {
		d, fixed := t.argument.Get(args), t.fixed(release, args)
		switch value, written := s.settings.lookUp(t.variable); {
		case !s.uses(t, args):
			continue
		case fixed != 0 && d != 0 && d != fixed:
			return fmt.Errorf("in this mode, kube-vip %s always has %s for %s. Remove that from the block", release.Version, phrase.Duration(fixed), t.argument.Name())
		case fixed != 0 || d != 0:
			d = cmp.Or(d, fixed)
		case written:
			var err error
			if d, err = t.read(value, release); err != nil {
				return err
			}
			readFromSource(args, args, t.argument)
		default:
			if d = t.in(release.Defaults); t.unit == time.Second {
				defaulted = append(defaulted, t.argument.Name())
			}
		}
		t.argument.Set(args, d)
	}
	// vlab's own manifest may go by a guess that the live Lease's duration would expose.
	if guessed && len(defaulted) > 0 && (from.IsSet(args) || args.Given(leaseDuration)) {
		return fmt.Errorf(`the image's tag names no release, and the default of %s depends on that. Set version in the block, such as %q`,
			phrase.And(defaulted), release.Version)
	}
	return nil
}

// timersOf reads the timers from a kube_vip's arguments.
func timersOf(args *schema.Values) kubevip.Timers {
	return kubevip.Timers{Lease: leaseDuration.Get(args), Renew: renewDeadline.Get(args), Retry: retryPeriod.Get(args), ARP: arpInterval.Get(args)}
}

// checkTimers refuses timers that would do nothing, and those on which client-go's election panics.
func (s *source) checkTimers(args *schema.Values) (diags hcl.Diagnostics) {
	for _, t := range timers {
		if args.Given(t.argument) && !s.uses(t, args) {
			diags = append(diags, args.Errorf(t.argument, "A timer without effect",
				"Under BGP, kube-vip sends no ARP, and holds a Lease only under an election. Remove %s: the bgp block has the session's timers.", t.argument.Name()))
		}
	}
	if forAPI, forServices := s.settings.elections(args); !forAPI && !forServices {
		return diags
	}
	return append(diags, checkElection(args)...)
}

// checkWrittenElection needs no source, and so spares a tune the rest of the check for most of its invalid settings.
func checkWrittenElection(args *schema.Values) hcl.Diagnostics {
	if peering.In(args) || !args.Given(leaseDuration) || !args.Given(renewDeadline) || !args.Given(retryPeriod) {
		return nil
	}
	return checkElection(args)
}

func checkElection(args *schema.Values) (diags hcl.Diagnostics) {
	// Of the two timers that clash, point at one that is written.
	clash := func(a, b schema.Field, format string, x, y time.Duration) {
		if !args.Given(a) {
			a = b
		}
		diags = append(diags, args.Errorf(a, "Invalid timers",
			"The election needs lease_duration > renew_deadline > 1.2 × retry_period, but "+format+".", phrase.Duration(x), phrase.Duration(y)))
	}
	t := timersOf(args).Election()
	if t.LeaseTooShort() {
		clash(renewDeadline, leaseDuration, "lease_duration is %s and renew_deadline is %s", t.Lease, t.Renew)
	}
	if t.RenewTooShort() {
		clash(retryPeriod, renewDeadline, "renew_deadline is %s and retry_period is %s", t.Renew, t.Retry)
	}
	return diags
}
