package artifact

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"vlab/internal/judge"
	"vlab/internal/phrase"
	"vlab/internal/record"
	"vlab/schema"
)

// checkOverlap refuses two results for one address, unless they are different shards of one hunt.
func checkOverlap(sources []source) error {
	type place struct {
		*record.Series
		source
	}
	seen := map[schema.Addr][]place{}
	for _, s := range sources {
		for _, series := range s.Current {
			for _, other := range seen[series.Address] {
				switch a, b := other.Hunt, series.Hunt; {
				case !series.IsSearch():
					return fmt.Errorf("%s is in both %s and %s. To set them side by side, use vlab compare", series.Address, other.dir, s.dir)
				case a == nil || b == nil || a.Shards != b.Shards || a.Shard == b.Shard:
					return fmt.Errorf("%s is in both %s and %s, and those are not two shards of it. Report each by itself", series.Address, other.dir, s.dir)
				case other.isShard() && s.isShard(): // their manifests have been compared
				case difference(other.Series, series.Series) != "":
					return fmt.Errorf("%s and %s are shards of different hunts: %s differs", other.dir, s.dir, difference(other.Series, series.Series))
				}
			}
			seen[series.Address] = append(seen[series.Address], place{series.Series, s})
		}
	}
	return nil
}

// difference names a setting in which two shards of a hunt differ, or is empty.
func difference(a, b *record.Series) string {
	for _, change := range judge.Compare(judge.Cell{Series: a}, judge.Cell{Series: b}).Inputs {
		if change.Setting != a.Address.String()+".shard" {
			return change.Setting
		}
	}
	return ""
}

// checkShards refuses shards that do not belong together, and says which are absent.
func checkShards(sources []source) (absent []string, err error) {
	shards := slices.DeleteFunc(slices.Clone(sources), func(s source) bool { return !s.isShard() })
	if len(shards) == 0 {
		return nil, nil
	}
	// A shard that failed before it had read the lab cannot differ from it, and its error must get through.
	knowsLab := func(s source) bool { return s.manifest.Configuration != "" || s.manifest.Error == "" }
	first, home := shards[max(slices.IndexFunc(shards, knowsLab), 0)], map[int]string{}
	for _, s := range shards {
		switch a, b := first.manifest, s.manifest; {
		case a.Shards != b.Shards:
			return nil, fmt.Errorf("%s is one of %d shards and %s one of %d: they are not from the same apply", first.dir, a.Shards, s.dir, b.Shards)
		case knowsLab(s) && !slices.Equal(sorted(a.All), sorted(b.All)):
			return nil, fmt.Errorf("%s and %s are shards of labs with different cells", first.dir, s.dir)
		case knowsLab(s) && a.Configuration != b.Configuration:
			return nil, fmt.Errorf("%s and %s are shards of different configurations. Apply all shards with the same files and variables", first.dir, s.dir)
		case home[b.Shard] != "":
			return nil, fmt.Errorf("shard %d/%d is there twice: in %s and in %s", b.Shard, b.Shards, home[b.Shard], s.dir)
		}
		home[s.manifest.Shard] = s.dir
	}
	if err := checkImages(shards); err != nil {
		return nil, err
	}
	const mostNamed = 20
	for i, n := 1, first.manifest.Shards; i <= n && len(absent) < mostNamed; i++ {
		if home[i] == "" {
			absent = append(absent, fmt.Sprintf("shard %d/%d is missing", i, n))
		}
	}
	return absent, nil
}

// checkImages refuses shards on whose hosts one name stood for two images.
func checkImages(shards []source) error {
	first := map[string]source{}
	for _, s := range shards {
		for _, ref := range slices.Sorted(maps.Keys(s.manifest.Images)) {
			if other, seen := first[ref]; !seen {
				first[ref] = s
			} else if other.manifest.Images[ref] != s.manifest.Images[ref] {
				return fmt.Errorf("%s and %s are shards with different content in %s. Name the image by its digest", other.dir, s.dir, ref)
			}
		}
	}
	return nil
}

// unassigned says, in at most one sentence, which cells some manifest counts on and none has taken.
func unassigned(sources []source) []string {
	var names []string
	var all []schema.Addr
	taken := map[schema.Addr]bool{}
	for _, s := range sources {
		m := cmp.Or(s.manifest, &Manifest{})
		all = append(all, m.All...)
		for _, cell := range m.Cells {
			taken[cell.Address] = true
		}
	}
	for _, addr := range slices.Compact(sorted(all)) {
		if !taken[addr] {
			names = append(names, addr.String())
		}
	}
	if names == nil {
		return nil
	}
	return []string{"there are no results for " + phrase.And(names)}
}

func sorted(addrs []schema.Addr) []schema.Addr {
	return slices.SortedFunc(slices.Values(addrs), schema.Addr.Compare)
}
