package timeline

// This file makes the short form of a timeline.

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"vlab/internal/phrase"
	"vlab/internal/record"
)

func (b *builder) brief() []Entry {
	entries := append(slices.DeleteFunc(slices.Clone(b.Entries), func(e Entry) bool { return e.Detail }), b.crowds()...)
	slices.SortStableFunc(entries, byTime)
	return foldBursts(entries)
}

// crowd is the stretches of several clients of one group that fared alike at the same time.
type crowd struct {
	stretch
	clients []string
}

// crowds returns an entry for each crowd. It leaves out the successes before a client's first failure.
func (b *builder) crowds() (entries []Entry) {
	var all []*crowd
	for _, lane := range b.Clients {
		c := b.clients[lane.Name]
		for i, s := range c.stretches {
			if i == 0 && s.fate() == served && len(c.stretches) > 1 {
				continue
			}
			near := max(b.run.GroupOf(lane.Name).Settle, time.Second)
			alike := func(other *crowd) bool {
				return (other.from-s.from).Abs() < near && (other.to-s.to).Abs() < near && other.fate() == s.fate() &&
					kin(other.clients[0]) == kin(lane.Name) && !slices.Contains(other.clients, lane.Name)
			}
			if j := slices.IndexFunc(all, alike); j >= 0 {
				all[j].join(s)
				all[j].clients = append(all[j].clients, lane.Name)
			} else {
				s.outcomes = maps.Clone(s.outcomes)
				all = append(all, &crowd{s, []string{lane.Name}})
			}
		}
	}
	for _, c := range all {
		who := c.clients[0]
		if group, _ := record.Unqualify(who); len(c.clients) > 1 {
			who = strings.TrimSpace(group + " " + phrase.Count(len(c.clients), "client"))
		}
		entries = append(entries, c.entry(who))
	}
	return entries
}

// kin is the same for clients that differ only in their number.
func kin(client string) string {
	group, name := record.Unqualify(client)
	return group + strings.Join(strings.FieldsFunc(name, func(r rune) bool { return '0' <= r && r <= '9' }), "")
}

// foldBursts shortens each series of entries that say much the same in quick succession.
func foldBursts(entries []Entry) (folded []Entry) {
	const pause = 5 * time.Second
	type subject struct {
		kind Kind
		from string
	}
	var bursts [][]Entry
	latest := map[subject]int{}
	for _, e := range entries {
		about := subject{e.Kind, e.From}
		if slices.Contains([]Kind{Stall, Broken, Closed}, e.Kind) {
			about.from = kin(e.From)
		}
		repeats := slices.Contains([]Kind{ARP, Stall, Broken, Closed, Restart, Watch, Busy}, e.Kind)
		if i, ok := latest[about]; ok && repeats && e.At-bursts[i][len(bursts[i])-1].At < pause {
			bursts[i] = append(bursts[i], e)
			continue
		}
		latest[about], bursts = len(bursts), append(bursts, []Entry{e})
	}
	for _, burst := range bursts {
		folded = append(folded, fold(burst)...)
	}
	slices.SortStableFunc(folded, byTime)
	return folded
}

// fold keeps the longest entry of a burst. Of a tug of war over the VIP it keeps the start, and who had the last word.
func fold(burst []Entry) []Entry {
	const few = 2
	last := burst[len(burst)-1]
	switch tug := last.Kind == ARP; {
	case len(burst) <= few, tug && len(burst) <= few+1:
		return burst
	case tug:
		last.Text += ", after " + phrase.Count(len(burst)-few-1, "more change")
		return append(burst[:few], last)
	}
	longest := slices.MaxFunc(burst, func(a, b Entry) int { return cmp.Compare(a.For, b.For) })
	longest.Text += fmt.Sprintf(", and %d more like it up to %+.3fs", len(burst)-1, last.At.Seconds())
	return []Entry{longest}
}
