package view

import (
	"slices"
	"strings"
)

// planGroup is one change, or all new instances of one block.
type planGroup []planChange

// groups keeps the order of the changes, and leaves out a teardown.
func (p Plan) groups() (all []planGroup) {
	ofBlock := map[string]int{}
	for _, c := range p.Changes {
		i, known := ofBlock[c.Address.Block()]
		switch {
		case c.Teardown:
		case p.Verbose || !c.fresh() || c.isSearch():
			all = append(all, planGroup{c})
		case known:
			all[i] = append(all[i], c)
		default:
			ofBlock[c.Address.Block()], all = len(all), append(all, planGroup{c})
		}
	}
	return all
}

// column has one value for each instance of a group, which is empty if the instance has none.
type column struct {
	name   string
	values []string
}

// columns turns what each instance has into columns, in the order in which the names first appear. An instance may repeat a name.
func (g planGroup) columns(of func(planChange) []fact) (all []column) {
	byName := map[string][]int{}
	for i, c := range g {
		seen := map[string]int{}
		for _, f := range of(c) {
			if seen[f.Name] == len(byName[f.Name]) {
				byName[f.Name], all = append(byName[f.Name], len(all)), append(all, column{f.Name, make([]string, len(g))})
			}
			all[byName[f.Name][seen[f.Name]]].values[i] = f.Value
			seen[f.Name]++
		}
	}
	return all
}

// settings returns those that all instances share, and the others. A reference to the instance with the same key counts as shared.
func (g planGroup) settings(verbose bool) (shared []fact, differing []column) {
	for _, col := range g.columns(func(c planChange) []fact {
		return each(c.settings(verbose), func(d planDifference) fact { return fact{d.Path, c.worded(d)} })
	}) {
		if col.uniform() {
			shared = append(shared, fact{col.name, col.values[0]})
		} else if byKey := g.byKey(col); byKey.uniform() {
			shared = append(shared, fact{col.name, byKey.values[0]})
		} else {
			differing = append(differing, col)
		}
	}
	return shared, differing
}

// byKey writes each instance's own key as the HCL would.
func (g planGroup) byKey(col column) column {
	col.values = slices.Clone(col.values)
	for i, c := range g {
		key, name := c.Address.Key(), "[count.index]"
		if strings.HasPrefix(key, `["`) {
			name = "[each.key]"
		}
		// What is left of a list, such as ["a"], is empty.
		if block, ok := strings.CutSuffix(col.values[i], key); ok && key != "" && block != "" {
			col.values[i] = block + name
		}
	}
	return col
}

func (col column) uniform() bool {
	return !slices.ContainsFunc(col.values, func(v string) bool { return v != col.values[0] })
}

func (col column) full() bool { return !slices.Contains(col.values, "") }
