package fault

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"sync"
	"time"

	"vlab/internal/agent"
	"vlab/internal/cluster"
)

const (
	kubeletPort = 10250
	// patience is ample for a connection between two containers of one host.
	patience = 300 * time.Millisecond
)

// addresses returns a node's in each of the cluster's families. Docker adds one in IPv4 to those of any cluster.
func (env Env) addresses(node string) []netip.Addr {
	family := env.Conn.Cluster.Family
	return slices.DeleteFunc(slices.Clone(env.Agents.Addresses(node)), func(ip netip.Addr) bool {
		return family != cluster.Dual && ip.Is6() != (family == cluster.IPv6)
	})
}

// peer is what a proof connects to. One in UDP has no handshake, so it gets a datagram that it will answer.
type peer struct {
	netip.AddrPort
	datagram *agent.Load
}

// at returns a port of a node, in each of the cluster's families.
func (env Env) at(node string, port int) []peer {
	return withPort(port, env.addresses(node)...)
}

func withPort(port int, ips ...netip.Addr) (all []peer) {
	for _, ip := range ips {
		all = append(all, peer{AddrPort: netip.AddrPortFrom(ip, uint16(port))})
	}
	return all
}

func familyName(ip netip.Addr) string {
	if ip.Is6() {
		return "IPv6"
	}
	return "IPv4"
}

// attempts has one connection for each family. A proof holds only if it does for all, or a fault that
// spares a family would pass.
type attempts []attempt

type attempt struct {
	agent.Reply
	// in is empty, or reads " in IPv6" if there are two families.
	in string
}

func (a attempt) connected() bool { return a.Outcome == agent.OK }
func (a attempt) failed() bool    { return !a.connected() }

// first returns the first that matches, or nil.
func (all attempts) first(match func(attempt) bool) *attempt {
	if i := slices.IndexFunc(all, match); i >= 0 {
		return &all[i]
	}
	return nil
}

// dial tries all addresses at once.
func (env Env) dial(ctx context.Context, from string, to []peer, patience time.Duration) (attempts, error) {
	if len(to) == 0 {
		return nil, errors.New("the fault's target has no address")
	}
	all, errs := make(attempts, len(to)), make([]error, len(to))
	var group sync.WaitGroup
	for i, address := range to {
		if len(to) > 1 {
			all[i].in = " in " + familyName(address.Addr())
		}
		group.Go(func() {
			all[i].Reply, errs[i] = env.Agents.Call(ctx, from, agent.Call{Dial: &agent.Dial{Address: address.String(), Timeout: patience, Datagram: address.datagram}})
		})
	}
	group.Wait()
	return all, errors.Join(errs...)
}

// reaches returns nil if a node connects to something in every family, as quickly as a sound one does. If it is cut
// off, it must connect in none.
func (env Env) reaches(ctx context.Context, node, what string, to []peer, cutOff bool) error {
	tried, err := env.dial(ctx, node, to, patience)
	switch open, shut := tried.first(attempt.connected), tried.first(attempt.failed); {
	case err != nil:
		return err
	case cutOff && open != nil:
		return fmt.Errorf("the node %q still reaches %s%s", node, what, open.in)
	case !cutOff && shut != nil:
		return fmt.Errorf("the node %q does not reach %s%s", node, what, shut.in)
	}
	return nil
}
