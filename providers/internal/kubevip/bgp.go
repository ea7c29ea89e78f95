package kubevip

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hashicorp/hcl/v2"

	"vlab/internal/balancer/kubevip"
	"vlab/internal/bgp"
	"vlab/internal/cluster"
	"vlab/internal/phrase"
	"vlab/internal/redact"
	"vlab/internal/router"
	"vlab/plan"
	"vlab/providers/internal/peering"
	"vlab/schema"
)

// kube-vip's settings for BGP. Its manager takes no peer from the flags, which only serve to write a manifest.
const (
	bgpEnable, arpEnable            = "bgp_enable", "vip_arp"
	holdVariable, keepaliveVariable = "bgp_hold_time", "bgp_keepalive_interval"
	peersVariable, peersFlag        = "bgp_peers", "--bgppeers"
	passwordVariable, passwordFlag  = "bgp_peerpass", "--peerPass"
	leaderElection                  = "vip_leaderelection"
	healthCheck                     = "control_plane_health_check_address"
)

var bfdMultiplier = schema.Int("bfd_multiplier", "How many BFD packets the router may miss. It is null without BFD.", 1, 255)

// sessionOf returns the timers of a kube_vip that has passed Check, or nil in ARP mode.
func sessionOf(r *plan.Resource) *bgp.Timers {
	if !peering.In(r.Args) {
		return nil
	}
	t := peering.Timers(r.Args, bgp.Timers{Multiplier: bfdMultiplier.Get(r.Computed)})
	if t.Reconnect = kubevip.Reconnect(t.BFD > 0); t.BFD > 0 {
		t.BFD = max(t.BFD, router.LeastBFD)
	}
	if t.Hold > bgp.RouterHold { // gobgp then drops its own keepalive
		t.Keepalive = bgp.RouterHold / 3
	}
	return &t
}

// addPasswords makes secrets of the peers' passwords. One that is too short to be found takes its list along.
func (s settings) addPasswords(redactor *redact.Redactor) {
	redactor.Add(s.variables[passwordVariable].text)
	redactor.Add(s.flags[passwordFlag].text)
	for _, list := range []string{s.variables[peersVariable].text, s.flags[peersFlag].text} {
		for _, p := range parsePeers(list) {
			if password := p.field(passwordField); password != "" {
				redactor.Add(password)
				redactor.AddDerived(list)
			}
		}
	}
}

// checkMedium refuses a source that announces in a way which the block cannot observe.
func (s settings) checkMedium(routed bool) error {
	switch {
	case s.on(bgpEnable) && s.on(arpEnable) && s.release.ARPBeatsBGP:
		return fmt.Errorf("both %s and %s are on, and then kube-vip %s speaks no BGP. Switch one off", arpEnable, bgpEnable, s.release.Version)
	case s.on(bgpEnable) && !routed:
		return errors.New("it is in BGP mode, and its peers are not in the lab. Add a router block, and name it here: bgp { router = router.NAME }")
	case !s.on(arpEnable) && !routed:
		return errors.New("it is not in ARP mode, and the block has no bgp. Set vip_arp to true, or add that")
	case routed && s.on("zebra_enable"):
		return errors.New("it hands its routes to Zebra (zebra_enable), and the lab's nodes have no FRR")
	case routed && s.on(apiEnable) && !isOwnNode(s.get(healthCheck)):
		return errors.New(healthCheck + " names another host than the node, and so would never let it advertise. Let it ask localhost")
	}
	return nil
}

// isOwnNode reports whether a URL is unset, or leads to the pod's node.
func isOwnNode(value setting) bool {
	if value.text == "" || value.field != "" {
		return true
	}
	u, err := url.Parse(value.text)
	return err == nil && slices.Contains([]string{"localhost", "127.0.0.1", "::1", apiAlias}, u.Hostname())
}

// elections reports which of the VIPs have a Lease.
func (s settings) elections(args *schema.Values) (forAPI, forServices bool) {
	routed := peering.In(args)
	return servesAPI(args) && (!routed || s.release.ElectsForAPI && s.on(leaderElection)),
		servesServices(args) && (!routed || election.Get(args) == perServiceElection)
}

// completeSession gives the bgp block the timers that kube-vip will run with.
func (s *source) completeSession(r *plan.Resource, guessed bool) error {
	block, release := peering.Block.One(r.Args), s.settings.release
	hold, err := s.sessionTimer(block, peering.Hold, holdVariable, release.BGPHold)
	if err != nil {
		return err
	}
	keepalive, err := s.sessionTimer(block, peering.Keepalive, keepaliveVariable, release.BGPKeepalive)
	if err != nil {
		return err
	}
	if hold == 0 { // gobgp takes that for unset
		hold = 90 * time.Second
	}
	_, holdWritten := s.settings.lookUp(holdVariable)
	_, keepaliveWritten := s.settings.lookUp(keepaliveVariable)
	switch third := (hold / 3).Truncate(time.Second); {
	case hold < 3*time.Second:
		return fmt.Errorf("%s is %s, and BGP allows no less than 3s. Correct it, or write hold_time in the bgp block", holdVariable, phrase.Duration(hold))
	case guessed && from.IsSet(r.Args) && !holdWritten && !block.Given(peering.Hold):
		return fmt.Errorf(`the image's tag names no release, and the default of hold_time depends on that. Set version in the block, such as %q`, release.Version)
	case keepalive == 0:
		keepalive = third
	case block.Given(peering.Hold) && !block.Given(peering.Keepalive) && !keepaliveWritten:
		keepalive = min(keepalive, third)
	}
	peering.Hold.Set(block, hold)
	peering.Keepalive.Set(block, keepalive)
	if holdWritten {
		readFromSource(r.Args, block, peering.Hold)
	}
	if keepaliveWritten {
		readFromSource(r.Args, block, peering.Keepalive)
	}

	bfd, err := s.bfd(block)
	if bfd != (bfdTimers{}) {
		peering.BFD.Set(block, bfd.transmit)
		readFromSource(r.Args, block, peering.BFD)
		bfdMultiplier.Set(r.Computed, bfd.multiplier)
	}
	return err
}

// sessionTimer returns one as the block gives it, or else the source, or else the release.
func (s *source) sessionTimer(block *schema.Values, argument schema.Attr[time.Duration], variable string, unset time.Duration) (time.Duration, error) {
	given, release := argument.Get(block), s.settings.release
	value, written := s.settings.lookUp(variable)
	switch n, err := strconv.ParseUint(value.text, 10, 16); {
	case given != 0 && given != unset && !release.Reads(variable):
		return 0, fmt.Errorf("the release %s always has %s for %s, which can be set from v0.7.0. Remove that from the bgp block", release.Version, phrase.Duration(unset), argument.Name())
	case given != 0 || !written:
		return cmp.Or(given, unset), nil
	case value.secret || value.field != "":
		return 0, fmt.Errorf("%s is %s, and the plan must show it. Write %s in the bgp block", variable, value, argument.Name())
	case err != nil:
		return 0, cmp.Or(value.unfilled(variable), fmt.Errorf("%s is %s, and must be a whole number of seconds, without a unit. "+
			"Correct it, or write %s in the bgp block", variable, value, argument.Name()))
	default:
		return time.Duration(n) * time.Second, nil
	}
}

// writtenBFD returns the timers of each of the source's peers, the slowest to detect a loss last.
func (s settings) writtenBFD() (all []bfdTimers, err error) {
	for _, p := range parsePeers(s.get(peersVariable).text) {
		t, err := p.bfd()
		if err != nil {
			return nil, err
		}
		all = append(all, t)
	}
	const never = time.Duration(1<<63 - 1)
	slices.SortStableFunc(all, func(a, b bfdTimers) int {
		return cmp.Compare(cmp.Or(a.detection(), never), cmp.Or(b.detection(), never))
	})
	return all, nil
}

// bfd returns the timers for the lab's one router: the block's intervals, or else those of the source's slowest peer.
func (s *source) bfd(block *schema.Values) (t bfdTimers, err error) {
	written, err := s.settings.writtenBFD()
	if len(written) > 0 {
		t = written[len(written)-1]
	}
	if block.Given(peering.BFD) {
		t, err = bfdTimers{peering.BFD.Get(block), peering.BFD.Get(block), cmp.Or(t.multiplier, bgp.BFDMultiplier)}, nil
	}
	if release := s.settings.release; t != (bfdTimers{}) && !release.BFD {
		return t, fmt.Errorf("the release %s has no BFD, which came with v1.2.2. Use a later one, or remove BFD", release.Version)
	}
	return t, err
}

// checkSession refuses a session that would not last, and warns of what does not act as it reads.
func (s *source) checkSession(r *plan.Resource, in *plan.Lab) hcl.Diagnostics {
	block, release := peering.Block.One(r.Args), s.settings.release
	diags := peering.Check(r, in, *sessionOf(r))
	for _, name := range []string{holdVariable, keepaliveVariable} {
		if s.settings.variables[name].isSet() && !release.Reads(name) {
			diags = append(diags, block.Warnf(nil, "A timer is ignored", "kube-vip %s does not read %s, which came with v0.7.0. Its hold time is always %s.",
				release.Version, name, phrase.Duration(release.BGPHold)))
		}
	}
	switch elected := election.Get(r.Args) == perServiceElection; {
	case !elected && r.Args.Given(election) && servesServices(r.Args):
		diags = append(diags, r.Args.Warnf(election, "No global election under BGP", "All nodes advertise each Service, and no Lease is held."))
	case !elected && s.settings.on(servicesElection) && servesServices(r.Args):
		diags = append(diags, block.Warnf(nil, "An election is ignored", "Under BGP, kube-vip %s holds no election for Services, which came with v1.0.1.", release.Version))
	}
	if block.Given(peering.BFD) {
		return diags
	}
	written, _ := s.settings.writtenBFD() // completeSession has seen the error
	if len(slices.Compact(slices.Clone(written))) > 1 {
		diags = append(diags, block.Warnf(nil, "The peers differ in BFD", "The lab has one router, and it stands for the peer that is slowest to notice a loss. Set bfd to measure another."))
	}
	const least = router.LeastBFD // few routers keep up with less
	if i := slices.IndexFunc(written, func(t bfdTimers) bool { return t.multiplier > 0 && min(t.receive, t.transmit) < least }); i >= 0 {
		t, meant := written[i], written[i]
		for _, interval := range []*time.Duration{&meant.receive, &meant.transmit} {
			if *interval < least {
				*interval *= 1000
			}
		}
		diags = append(diags, block.Warnf(nil, "BFD intervals are microseconds",
			"%s has kube-vip send a packet every %s, and expect one every %s. An empty interval is 300µs too. If milliseconds were meant, write %s there, or bfd = %q here.",
			peersVariable, t.transmit, t.receive, meant, meant.transmit.String()))
	}
	return diags
}

// fitSession has kube-vip peer with the lab's router alone, in each of the VIP's families.
func (in *install) fitSession(vip resource) error {
	block, release := peering.Block.One(vip.Args), in.settings.release
	in.override(arpEnable, "false")
	in.override(bgpEnable, "true")
	seconds := func(d time.Duration) string { return strconv.Itoa(int(d / time.Second)) }
	if block.Given(peering.Hold) && release.Reads(holdVariable) {
		in.override(holdVariable, seconds(peering.Hold.Get(block)))
	}
	_, written := in.settings.lookUp(keepaliveVariable)
	if d := peering.Keepalive.Get(block); release.Reads(keepaliveVariable) && (block.Given(peering.Keepalive) || !written && d != release.BGPKeepalive) {
		in.override(keepaliveVariable, seconds(d))
	}

	bfd, err := in.bfd(block)
	if err != nil {
		return err
	}
	var peers []string
	for _, f := range vip.Family.Each() {
		var address netip.Addr // a plan may not know it
		if i := slices.IndexFunc(vip.router.Addresses, func(a netip.Addr) bool { return a.Is6() == (f == cluster.IPv6) }); i >= 0 {
			address = vip.router.Addresses[i]
		}
		peers = append(peers, peerAt(address, vip.router.ASN, bfd))
	}
	now := setting{text: strings.Join(peers, ",")}
	in.note("env "+peersVariable, showPeers(in.settings.get(peersVariable)), now.String())
	in.write(peersVariable, now)

	if password := in.settings.variables[passwordVariable]; password.isSet() {
		in.note("env "+passwordVariable, schema.SensitiveText, none)
		in.write(passwordVariable, setting{})
	}
	// The last two are the names before v0.4.2. With annotation, kube-vip would wait for its peers to appear on the Node.
	for _, name := range []string{
		"annotation", "bgp_peeraddress", "bgp_peeras", "bgp_multihop", "mpbgp_nexthop", "mpbgp_ipv4", "mpbgp_ipv6",
		"bgp_routerid", "bgp_sourceip", "bgp_source_ip", "bgp_source_if",
	} {
		in.overrideIfSet(name, "")
	}
	in.overrideIfSet("bgp_sourceif", "eth0")
	in.override("bgp_routerinterface", "eth0") // its first address is the router ID
	return nil
}
