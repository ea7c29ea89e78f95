package hunt

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"vlab/internal/judge"
	"vlab/internal/record"
)

// statesOf returns what the load balancer was seen to do in a run: each step from one state of the VIP to the next, each
// kind of line in its log, and each kind of container that restarted. Neither times nor the nodes' names are part of them.
func statesOf(run judge.Run, events judge.Events) ([]string, error) {
	seen := map[string]bool{}
	var changes []record.Event
	err := events.Events(run.Record, func(e record.Event) {
		switch {
		case e.Lease != nil || e.Claim != nil || e.Answer != nil || e.NextHops != nil || e.Endpoints != nil:
			changes = append(changes, e)
		case e.Log != "" && e.Source == record.LoadBalancer && !e.LogGap && e.At >= run.Record.Marks.Inject:
			seen[fmt.Sprint("log ", e.From == run.Record.Holder, message(e.Log))] = true
		}
	})
	for _, incident := range run.Conditions.Incidents {
		if incident.Key.Kind == judge.Restart {
			seen[fmt.Sprint("restart ", incident.Key.Pattern, " ", min(incident.Count, 2))] = true
		}
	}
	slices.SortStableFunc(changes, func(a, b record.Event) int { return cmp.Compare(a.At, b.At) })
	vip := vipState{first: run.Record.Holder, claims: map[string]bool{}, answers: map[string]bool{}}
	for _, e := range changes {
		before := vip.String()
		vip.see(e)
		if after := vip.String(); after != before && e.At >= run.Record.Marks.Inject {
			seen[before+" > "+after] = true
		}
	}
	return slices.Sorted(maps.Keys(seen)), err
}

// vipState is who has the VIP, and what is behind it.
type vipState struct {
	// first had it when the run began, and holder has the Lease.
	first, holder string
	// claims has the nodes with the address, and answers the MACs that answer for it.
	claims, answers     map[string]bool
	nextHops, endpoints []string
}

func (s *vipState) see(e record.Event) {
	switch {
	case e.Lease != nil:
		s.holder = *e.Lease
	case e.Claim != nil:
		s.claims[e.From] = e.Claim.Present
	case e.Answer != nil:
		s.answers[e.Answer.MAC] = e.Answer.Present
	case e.NextHops != nil:
		s.nextHops = *e.NextHops
	default:
		s.endpoints = *e.Endpoints
	}
}

func (s *vipState) String() string {
	holder, known := map[string]string{s.first: "first", "": "none", record.Nobody: "none"}[s.holder]
	if !known {
		holder = "other"
	}
	return fmt.Sprint(holder, s.claims[s.holder], upToTwo(s.claims), upToTwo(s.answers), min(len(s.nextHops), 2),
		len(s.endpoints) > 0, slices.Contains(s.endpoints, cmp.Or(s.holder, s.first)))
}

func upToTwo(set map[string]bool) (n int) {
	for _, in := range set {
		if in {
			n++
		}
	}
	return min(n, 2)
}

// message returns the first plain words of a line. Those stand for the place in the program that wrote it.
func message(line string) []string {
	const most = 10
	words := strings.FieldsFunc(line, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("./-_", r)
	})
	words = slices.DeleteFunc(words, func(word string) bool {
		return strings.ContainsFunc(word, func(r rune) bool { return !unicode.IsLetter(r) })
	})
	return words[:min(len(words), most)]
}
