package kubevip

import (
	"errors"
	"fmt"
	"slices"

	"vlab/internal/agent"
	"vlab/internal/cluster"
	"vlab/internal/monitor"
	"vlab/internal/phrase"
)

// medium is how an elected holder draws the VIP's traffic.
type medium interface {
	// Moved and Reachable are those of [balancer.Driver].
	Moved(since agent.Time) bool
	Reachable(unreachable []string) error
	// claimants returns the nodes that claim the VIP in some family.
	claimants() []string
	// reaches reports whether clients have been told of a node in every family.
	reaches(node string) bool
	// heldAlone returns nil if only one node has the VIP, and since when clients go there.
	heldAlone(node string) (since agent.Time, err error)
}

// onLink implements [medium] with the nodes' interfaces, and ARP or NDP.
type onLink struct{ seen *monitor.Monitor }

func (l onLink) Moved(since agent.Time) bool { return l.seen.AnnouncerChanged() > since }

func (l onLink) Reachable(unreachable []string) error {
	if claimants := cluster.Without(l.claimants(), unreachable...); len(claimants) != 1 || !l.seen.Answers(claimants[0]) {
		return errors.New("the VIP is not on exactly one node")
	}
	return nil
}

func (l onLink) claimants() []string { return l.seen.Claimants() }

func (l onLink) reaches(node string) bool { return l.seen.Announces(node) && l.seen.Answers(node) }

func (l onLink) heldAlone(node string) (since agent.Time, err error) {
	switch claimants := l.claimants(); {
	case len(claimants) == 0:
		return 0, fmt.Errorf("%q has the Lease but not the address", node)
	case !slices.Equal(claimants, []string{node}):
		return 0, fmt.Errorf("the address is on %s", phrase.And(phrase.Quoted(claimants)))
	}
	return l.seen.AnnouncedAlone(node)
}
