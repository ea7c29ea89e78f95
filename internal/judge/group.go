package judge

import (
	"slices"

	"vlab/internal/record"
)

// Of returns one group's own value of a metric that is [Metric.OfClients]. The empty name stands for all groups.
func (m Metric) Of(group string) Metric {
	if group == "" {
		return m
	}
	own := m
	own.Name, own.Group = record.Qualify(group, m.Name), group
	own.Only = &Scope{"clients of that name", func(run *record.Run) bool {
		return slices.Contains(run.GroupNames(), group) && m.In(narrowed(run, group))
	}}
	if m.Only != nil {
		own.Only.Words = m.Only.Words
	}
	own.gauge = func(run *record.Run) gauge { return m.gauge(narrowed(run, group)) }
	return own
}

// Plain returns the metric over all groups.
func (m Metric) Plain() Metric {
	if m.Group == "" {
		return m
	}
	_, name := record.Unqualify(m.Name)
	plain, _ := Lookup(name)
	return plain
}

// narrowed returns a run as if it had only one of its groups.
func narrowed(run *record.Run, group string) *record.Run {
	own := *run
	own.Groups = slices.DeleteFunc(slices.Clone(run.Groups), func(g record.Group) bool { return g.Name != group })
	own.Clients = slices.DeleteFunc(slices.Clone(run.Clients), func(client string) bool { return run.GroupOf(client).Name != group })
	return &own
}

func withGroup(words string, match func(record.Group) bool) *Scope {
	return &Scope{words, func(run *record.Run) bool { return slices.ContainsFunc(run.Groups, match) }}
}

// gauges passes each event to the gauges of the whole run, and a client's also to those of its group.
type gauges map[string][]gauge

func (all gauges) see(e record.Event) {
	for _, g := range all[""] {
		g.see(e)
	}
	if len(all) == 1 {
		return
	}
	if group, _ := record.Unqualify(e.From); group != "" && (e.Request != nil || e.Connection != nil) {
		for _, g := range all[group] {
			g.see(e)
		}
	}
}

// Groups returns those of the cell's runs, which all have the same.
func (c Cell) Groups() []record.Group {
	if len(c.Runs) == 0 || c.Runs[0].Record == nil {
		return nil
	}
	return c.Runs[0].Record.Groups
}

// GroupsOf returns the names of some cells' groups of clients, each once and in the order of their blocks.
func GroupsOf(cells ...Cell) (names []string) {
	for _, c := range cells {
		for _, g := range c.Groups() {
			if g.Name != "" && !slices.Contains(names, g.Name) {
				names = append(names, g.Name)
			}
		}
	}
	return names
}
