package judge

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"vlab/internal/agent"
	"vlab/internal/record"
)

// EndpointChange is a replica that joined or left the ready endpoints.
type EndpointChange struct {
	At      agent.Time
	Address string
	Joined  bool
	// Before and Ready count the endpoints before and after the change.
	Before, Ready int
	// Followed is when the rules of the last node that clients could reach had the change. It is the end of the run if
	// they never did, and zero if no rules were read.
	Followed agent.Time
	// LostNode is one that Kubernetes gave up on just before.
	LostNode string
}

// replicaHistory is what the API server and the nodes reported of the workload.
type replicaHistory struct {
	listings
	notReady []record.Event
	restarts []agent.Time
}

func (h *replicaHistory) see(e record.Event) {
	h.listings.see(e)
	switch {
	case e.Ready != nil && !*e.Ready:
		h.notReady = append(h.notReady, e)
	case e.Restarts > 0 && e.Replica:
		h.restarts = append(h.restarts, e.At)
	}
}

// changes returns those in one family, in order.
func (h *replicaHistory) changes(run *record.Run, f family) (all []EndpointChange) {
	var before []string
	for i, l := range h.endpoints {
		now := slices.DeleteFunc(slices.Clone(l.ips), func(ip string) bool { return f != "" && strings.Contains(ip, ":") != (f == ipv6) })
		for _, ip := range slices.Concat(before, now) {
			if joined := slices.Contains(now, ip); i > 0 && joined != slices.Contains(before, ip) {
				change := EndpointChange{At: l.at, Address: ip, Joined: joined, Before: len(before), Ready: len(now), LostNode: h.lostBefore(l.at)}
				change.Followed = h.followed(run, change)
				all = append(all, change)
			}
		}
		before = now
	}
	return all
}

func (h *replicaHistory) followed(run *record.Run, change EndpointChange) (last agent.Time) {
	reverted := reaches(h.endpoints, change.At, change.Address, !change.Joined)
	for node, rules := range h.rules {
		if !cutOffAt(run, node, change.At) {
			last = max(last, cmp.Or(reaches(rules, change.At, change.Address, change.Joined), reverted, run.Marks.End))
		}
	}
	return last
}

func (h *replicaHistory) lostBefore(at agent.Time) (node string) {
	const lag = 3 * time.Second // the node controller marks the pods one by one, at a limited rate
	for _, e := range h.notReady {
		if e.At <= at.Add(Tolerance) && at.Sub(e.At) < lag {
			node = e.From
		}
	}
	return node
}
