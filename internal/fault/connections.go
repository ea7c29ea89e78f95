package fault

import (
	"context"
	"fmt"
	"net/netip"

	"vlab/internal/agent"
)

// armFilter returns an injection that adds rules on a replica's node, after which a connection to
// the replica ends in a certain way.
func (r replica) armFilter(ctx context.Context, env Env, after agent.Outcome, chains ...string) (*Injection, error) {
	if r.Spec.HostNetwork {
		return nil, mistake("the replica %s has its node's address", r.Name)
	}
	check := func(ctx context.Context, want agent.Outcome) error {
		reply, err := env.dial(ctx, r.node, r.address(env), patience)
		if err == nil && reply.Outcome != want {
			err = fmt.Errorf("a connection to the replica %s ends as %q", r.Name, reply.Outcome)
		}
		return err
	}
	return &Injection{
		Actions: env.filtering([]string{r.node}, chains...),
		Proof:   func(ctx context.Context) error { return check(ctx, after) },
	}, check(ctx, agent.OK)
}

// address is where the replica listens.
func (r replica) address(env Env) netip.AddrPort {
	_, port := env.Workload.Ports()
	return netip.AddrPortFrom(r.ip(), uint16(port))
}

func (r replica) ip() netip.Addr {
	ip, _ := netip.ParseAddr(r.Status.PodIP) // a ready pod has one
	return ip
}

// to and from match the packets for a replica, and those that it sends.
func (r replica) to() string   { return family(r.ip()) + " daddr " + r.Status.PodIP }
func (r replica) from() string { return family(r.ip()) + " saddr " + r.Status.PodIP }

// family is nftables' name for that of an address.
func family(ip netip.Addr) string {
	if ip.Is6() {
		return "ip6"
	}
	return "ip"
}
