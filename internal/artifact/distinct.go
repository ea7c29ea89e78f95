package artifact

import (
	"cmp"
	"slices"

	"vlab/internal/record"
	"vlab/schema"
)

// distinct keeps one copy of each series, of which a cached state leaves one in every build. That
// is the copy with the most runs, or else the last. forks has the other copies that add a run.
func distinct(copies record.History) (series, forks record.History) {
	type key struct {
		address schema.Addr
		id      string
	}
	var order []key
	bySeries := map[key]record.History{}
	for _, s := range slices.Backward(copies) {
		k := key{s.Address, s.ID}
		if bySeries[k] == nil {
			order = append(order, k)
		}
		bySeries[k] = append(bySeries[k], s)
	}
	for _, k := range slices.Backward(order) {
		needed := covering(bySeries[k])
		series, forks = append(series, needed[0]), append(forks, needed[1:]...)
	}
	series.Sort()
	return series, forks
}

// covering returns the longest copy of a series, and the others that it takes to have every run.
func covering(copies record.History) (needed record.History) {
	if len(copies) == 1 {
		return copies
	}
	runs, damaged := map[record.Dir][]*record.Run{}, map[record.Dir]bool{}
	for _, s := range copies {
		own, err := s.Dir.Runs()
		runs[s.Dir], damaged[s.Dir] = own, err != nil
	}
	slices.SortStableFunc(copies, func(a, b record.Stored) int { return cmp.Compare(len(runs[b.Dir]), len(runs[a.Dir])) })
	seen := map[record.RunID]bool{}
	for i, s := range copies {
		before := len(seen)
		for _, run := range runs[s.Dir] {
			seen[s.IDOf(run)] = true
		}
		// A damaged copy may have had a run of its own. Whoever judges it meets the error.
		if i == 0 || len(seen) > before || damaged[s.Dir] {
			needed = append(needed, s)
		}
	}
	return needed
}
