package kubevip

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/version"
)

// LastRead is the last release whose source the table follows.
const LastRead = "v1.2.3"

// Release is what sets one version of kube-vip apart, as far as a lab can tell.
type Release struct {
	Version string
	// Defaults are the timers that nobody has set.
	Defaults Timers
	// FlagsMayWin is set unless it is known that a variable beats a flag.
	FlagsMayWin bool

	// BGPHold and BGPKeepalive are a session's timers that nobody has set.
	BGPHold, BGPKeepalive time.Duration
	Features

	// fixed has the timers that no setting changes, for each election.
	fixed [perService + 1]Timers
	// unread has the variables that later releases brought, or that earlier ones dropped.
	unread []string
	habits
	// byAnnotation is set if a Service asks for its address with an annotation, and not with spec.loadBalancerIP.
	byAnnotation bool
	// electsOnDemand is set if a Service can leave the global election.
	electsOnDemand bool
}

// Features are what a release can do under BGP and in IPv6.
type Features struct {
	// IPv6Peers, BFD and DualStack are set once it has them.
	IPv6Peers, BFD, DualStack bool
	// Under BGP, ElectsForAPI is set if vip_leaderelection gives the API server's VIP one leader, and ElectsPerService if
	// svc_election gives one to each Service.
	ElectsForAPI, ElectsPerService bool
	// FollowsEndpoints is set if a node without a local endpoint can leave a Service unadvertised.
	FollowsEndpoints bool
	// ARPBeatsBGP is set if it does not speak BGP while vip_arp is on.
	ARPBeatsBGP bool
	// MaskPerFamily is set if the prefix length can be a list, with one for each family.
	MaskPerFamily bool
}

// habits are what the model needs to know of a release.
type habits struct {
	// announcesAtOnce is set if a new holder does not wait for a tick with its first gratuitous ARP.
	announcesAtOnce bool
	// skipsFailedDAD is set if it adds an IPv6 address anew without duplicate address detection, when that has failed.
	skipsFailedDAD bool
	// The attempt to release a Lease ends after the renew deadline, unless it is one of these.
	releaseTakesAPITimeout, releaseIsUnbounded bool
}

// The elections that can have timers of their own.
const (
	forAPI = iota
	forServices
	perService
)

// number is the three parts of a version.
type number = []uint

// change is what a release did otherwise than the one before.
type change struct {
	version number
	// variables are the new ones that bear on a lab.
	variables []string
	apply     func(*Release)
}

// changes is read from kube-vip's tags. docs/kube-vip.md has it in words.
var changes = func() []change {
	const s = time.Second
	return []change{
		{number{0, 4, 0}, nil, func(r *Release) {
			r.Defaults = Timers{Lease: 5 * s, Renew: 3 * s, Retry: s, ARP: 3 * s}
			r.BGPHold, r.BGPKeepalive = 90*s, 30*s // gobgp's
			r.fixed[forAPI] = Timers{ARP: 3 * s}
			r.fixed[forServices] = Timers{Lease: 10 * s, Renew: 5 * s, Retry: s, ARP: 3 * s}
			r.habits = habits{announcesAtOnce: true, releaseIsUnbounded: true}
		}},
		{number{0, 5, 0}, []string{"svc_election", "vip_routingtable", "vip_wireguard"}, func(r *Release) {
			r.fixed[perService] = Timers{Lease: 60 * s, Renew: 15 * s, Retry: 5 * s, ARP: 3 * s}
		}},
		{number{0, 5, 5}, []string{"svc_namespace"}, nil},
		{number{0, 5, 6}, []string{"vip_arpRate", "vip_subnet"}, func(r *Release) { r.fixed[forServices], r.fixed[perService] = Timers{}, Timers{} }},
		{number{0, 5, 8}, nil, func(r *Release) { r.IPv6Peers = true }},
		{number{0, 5, 12}, nil, func(r *Release) { r.byAnnotation = true }},
		{number{0, 6, 0}, []string{"lb_class_name"}, nil},
		{number{0, 6, 1}, []string{"vip_leasename"}, func(r *Release) { r.ElectsForAPI = true }},
		{number{0, 6, 3}, []string{"svc_leasename"}, nil},
		{number{0, 7, 0}, []string{"cp_detect", "bgp_hold_time", "bgp_keepalive_interval"}, func(r *Release) {
			r.BGPHold, r.BGPKeepalive, r.DualStack, r.FollowsEndpoints = 30*s, 10*s, true, true
		}},
		{number{0, 8, 0}, []string{"vip_nodename", "kubernetes_addr"}, nil},
		{number{0, 8, 5}, nil, func(r *Release) { r.releaseIsUnbounded, r.releaseTakesAPITimeout, r.MaskPerFamily = false, true, true }},
		{number{0, 8, 8}, nil, func(r *Release) { r.releaseTakesAPITimeout = false }},
		{number{0, 8, 10}, nil, func(r *Release) { r.fixed[forAPI] = Timers{} }},
		{number{0, 9, 0}, nil, func(r *Release) { r.announcesAtOnce, r.unread = false, append(r.unread, "vip_cidr") }},
		{number{1, 0, 0}, []string{"zebra_enable"}, nil},
		{number{1, 0, 1}, []string{"config_file"}, func(r *Release) { r.ElectsPerService = true }},
		{number{1, 0, 2}, []string{"vip_preserve_on_leadership_loss"}, func(r *Release) { r.skipsFailedDAD = true }},
		{number{1, 1, 0}, nil, func(r *Release) {
			r.Defaults.Lease, r.Defaults.Renew, r.Defaults.Retry, r.ARPBeatsBGP = 15*s, 10*s, 2*s, true
		}},
		{number{1, 2, 0}, []string{"control_plane_health_check_address"}, nil},
		{number{1, 2, 2}, []string{"k8s_config_file", "--debounceTime"}, func(r *Release) { r.electsOnDemand, r.BFD = true, true }},
		// Some release after the last that was read lets flags win.
		{number{1, 2, 4}, []string{"debounce_time"}, func(r *Release) { r.FlagsMayWin = true }},
	}
}()

// ParseVersion reads a version such as "0.8.9", or a tag such as "v0.8.9-eks-a-1", and returns it as "v0.8.9".
func ParseVersion(text string) (string, bool) {
	v, err := version.ParseGeneric(text)
	if err != nil || len(v.Components()) != 3 {
		return "", false
	}
	return "v" + v.String(), true
}

// ReleaseOf returns the release with a version from [ParseVersion].
func ReleaseOf(name string) (Release, error) {
	r, v := Release{Version: name}, make(number, 0, 3)
	for part := range strings.SplitSeq(strings.TrimPrefix(name, "v"), ".") {
		n, _ := strconv.ParseUint(part, 10, 0) // ParseVersion has written it
		v = append(v, uint(n))
	}
	if oldest := changes[0].version; slices.Compare(v, oldest) < 0 {
		return r, fmt.Errorf("the release %s is too old: vlab knows kube-vip from v%d.%d.%d on", name, oldest[0], oldest[1], oldest[2])
	}
	for _, c := range changes {
		if slices.Compare(v, c.version) < 0 {
			r.unread = append(r.unread, c.variables...)
		} else if c.apply != nil {
			c.apply(&r)
		}
	}
	return r, nil
}

// Reads reports whether the release takes any notice of a variable.
func (r Release) Reads(variable string) bool { return !slices.Contains(r.unread, variable) }

// Fixed returns the timers of an election that no setting changes. The others are zero.
func (r Release) Fixed(ofAPI, eachService bool) Timers {
	switch {
	case ofAPI:
		return r.fixed[forAPI]
	case eachService:
		return r.fixed[perService]
	default:
		return r.fixed[forServices]
	}
}
