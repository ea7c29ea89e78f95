package fault

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"vlab/internal/agent"
)

// armFilter returns an injection that adds rules on a replica's node, after which a connection to
// the replica ends in a certain way.
func (r replica) armFilter(ctx context.Context, env Env, after agent.Outcome, chains ...string) (*Injection, error) {
	if r.Spec.HostNetwork {
		return nil, mistake("the replica %s has its node's address", r.Name)
	}
	check := func(ctx context.Context, want agent.Outcome) error {
		tried, err := env.dial(ctx, r.node, r.at(env), patience)
		if other := tried.first(func(a attempt) bool { return a.Outcome != want }); err == nil && other != nil {
			err = fmt.Errorf("a connection to the replica %s%s ends as %q", r.Name, other.in, other.Outcome)
		}
		return err
	}
	return &Injection{
		Actions: env.filtering([]string{r.node}, chains...),
		Proof:   func(ctx context.Context) error { return check(ctx, after) },
	}, check(ctx, agent.OK)
}

// at returns where the replica listens for the first clients, in each family that they use.
func (r replica) at(env Env) []peer {
	peers := withPort(env.Workload.TargetPort(0), slices.DeleteFunc(r.ips(), func(ip netip.Addr) bool { return !env.Workload.Uses(ip) })...)
	for i := range peers {
		peers[i].datagram = env.Datagram
	}
	return peers
}

// ips has one for each of the cluster's families. A ready pod has at least one.
func (r replica) ips() (all []netip.Addr) {
	for _, address := range r.Status.PodIPs {
		if ip, err := netip.ParseAddr(address.IP); err == nil {
			all = append(all, ip)
		}
	}
	return all
}

// to and from return the rules that do something to the packets for a replica, and to those that it sends.
func (r replica) to(statement string) string   { return r.rules("daddr", statement) }
func (r replica) from(statement string) string { return r.rules("saddr", statement) }

func (r replica) rules(field, statement string) string {
	var rules []string
	for _, ip := range r.ips() {
		rules = append(rules, fmt.Sprint(family(ip), " ", field, " ", ip, " ", statement))
	}
	return strings.Join(rules, "; ")
}

// family is nftables' name for that of an address.
func family(ip netip.Addr) string {
	if ip.Is6() {
		return "ip6"
	}
	return "ip"
}
