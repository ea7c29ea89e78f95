package judge

import (
	"slices"
	"strings"

	"vlab/internal/agent"
	"vlab/internal/record"
)

// listings is which replicas the API server listed as ready endpoints over time, and which each node's rules had.
type listings struct {
	endpoints []listing
	rules     map[string][]listing
}

func (l *listings) see(e record.Event) {
	switch {
	case e.Addresses != nil:
		l.endpoints = append(l.endpoints, listing{e.At, *e.Addresses})
	case e.Rules != nil:
		if l.rules == nil {
			l.rules = map[string][]listing{}
		}
		l.rules[e.From] = append(l.rules[e.From], listing{e.At, *e.Rules})
	}
}

// listing is the replicas' addresses from a moment on.
type listing struct {
	at  agent.Time
	ips []string
}

// hasFamilyOf reports whether any address is of the same family as one. Each family has endpoints and rules of its own.
func (l listing) hasFamilyOf(ip string) bool {
	return slices.ContainsFunc(l.ips, func(other string) bool { return strings.Contains(other, ":") == strings.Contains(ip, ":") })
}

// reaches returns the first time, from a moment on, at which an address is or is not listed. It is
// zero if there is none.
func reaches(history []listing, from agent.Time, ip string, present bool) agent.Time {
	for i, l := range history {
		if superseded := i+1 < len(history) && history[i+1].at <= from; !superseded && slices.Contains(l.ips, ip) == present {
			return max(l.at, from)
		}
	}
	return 0
}
