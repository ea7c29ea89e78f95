package experiment

import (
	"slices"
	"strings"

	"vlab/internal/judge"
	"vlab/internal/predict"
	"vlab/internal/record"
)

// groupModel is what to expect of a fault for one group of clients, as if there were no other.
type groupModel struct {
	predict.Model
	group record.Group
}

// Predict fills in what to expect of each fault. The rest of the experiment must be complete.
func (e Experiment) Predict() {
	outline := e.Outline()
	for i := range e.Scenario {
		s := &e.Scenario[i]
		expect := func(f Fault, holder string) Fault {
			f.groups = make([]groupModel, len(e.Clients))
			for i, g := range e.Clients {
				f.groups[i] = groupModel{e.model(*s, f, g, holder), outline.Groups[i]}
			}
			f.Expected = slowest(f.groups)
			f.Expected.Bands = bands(f.groups, &outline)
			return f
		}
		s.Fault = expect(s.Fault, e.Holder())
		for holder, f := range s.ByHolder {
			s.ByHolder[holder] = expect(f, holder)
		}
	}
}

func (e Experiment) model(step Step, f Fault, g Group, holder string) predict.Model {
	s := e.situation(g, f.Nodes, holder, step.Hold)
	m := predict.Of(f.Model, s)
	if len(e.Scenario) > 1 { // one silence may follow another
		m.Longest, m.LongestHeal = m.Longest+s.LongestBackOff(), max(m.LongestHeal, s.LongestBackOff())
	}
	switch {
	case e.VIP != nil && e.VIP.Untimed != "":
		return m.Unbanded(e.VIP.Untimed)
	case len(e.Scenario) > 1:
		return m.Unbanded("the models are for one fault at a time")
	case step.Repeat > 1 && f.Rounds == nil:
		return m.Unbanded("the models are for a fault that does not flap")
	case e.meshed(g):
		return m.Unbanded("the models are for kube-proxy alone, and these pods may be in a mesh")
	case e.VIP != nil && e.VIP.Unmodelled != "":
		return m.Unbanded("the models are for " + e.VIP.Program + " without " + e.VIP.Unmodelled)
	}
	return m
}

// slowest returns the times that steer a run, which waits for all groups.
func slowest(groups []groupModel) (all predict.Model) {
	for _, m := range groups {
		all.Harms = m.Harms // they are the load balancer's, and so the same for all groups
		all.Moves, all.Removes = all.Moves || m.Moves, all.Removes || m.Removes
		all.Shortest, all.Typical, all.Longest = max(all.Shortest, m.Shortest), max(all.Typical, m.Typical), max(all.Longest, m.Longest)
		all.TypicalHeal, all.LongestHeal = max(all.TypicalHeal, m.TypicalHeal), max(all.LongestHeal, m.LongestHeal)
		all.ForPods = max(all.ForPods, m.ForPods)
	}
	return all
}

// bands returns those of the metrics that a run has, for each named group and over all.
func bands(groups []groupModel, outline *record.Run) map[string]record.Band {
	all := map[string]record.Band{}
	for _, m := range groups {
		for name, band := range m.Bands {
			metric, _ := judge.Lookup(name)
			if metric.OfClients && m.group.Name != "" && metric.Of(m.group.Name).In(outline) {
				all[record.Qualify(m.group.Name, name)] = band
			}
			if _, done := all[name]; done || !metric.In(outline) {
				continue
			}
			if !metric.OfClients {
				all[name] = band // what happens to the cluster is the same for all groups
			} else if band, lacking := overall(groups, metric, outline); lacking == "" {
				all[name] = band
			}
		}
	}
	if len(all) == 0 {
		return nil
	}
	return all
}

// overall returns the band of a metric over all groups that count towards it, or else why the first of them lacks one.
func overall(groups []groupModel, metric judge.Metric, outline *record.Run) (all record.Band, lacking string) {
	first := true
	for _, m := range groups {
		name := metric.Name
		switch {
		case metric.OfFirstTries && m.group.Retries == 0:
			name = strings.TrimPrefix(name, "network_")
		case !metric.Of(m.group.Name).In(outline):
			continue
		}
		band, ok := m.Bands[name]
		switch {
		case !ok:
			return record.Band{}, m.Why(name)
		case first:
			all, first = band, false
		case metric.Unit == judge.Count:
			all = record.Band{Low: all.Low + band.Low, High: all.High + band.High}
		case strings.HasPrefix(name, "latency_"): // a percentile of all requests lies between those of the groups
			all = record.Band{Low: min(all.Low, band.Low), High: max(all.High, band.High)}
		default:
			all = worse(all, band)
		}
	}
	return all, ""
}

// worse is the band of the higher of two values. It has a median if one is always the higher, or if both have the same band.
func worse(a, b record.Band) record.Band {
	switch same := a.Low == b.Low && a.High == b.High && a.Median != nil && b.Median != nil && *a.Median == *b.Median; {
	case same, b.High <= a.Low:
		return a
	case a.High <= b.Low:
		return b
	}
	return record.Band{Low: max(a.Low, b.Low), High: max(a.High, b.High)}
}

// WhyUnpredicted says why the scenario has no band for a metric, which may be one group's.
func (e Experiment) WhyUnpredicted(metric judge.Metric) string {
	groups, plain := e.Scenario[0].groups, metric.Plain()
	if i := slices.IndexFunc(groups, func(m groupModel) bool { return m.group.Name == metric.Group }); i >= 0 {
		return groups[i].Why(plain.Name)
	}
	if metric.OfClients {
		_, lacking := overall(groups, plain, new(e.Outline()))
		return lacking
	}
	// A mesh is not the reason if another group is outside it.
	i := slices.IndexFunc(e.Clients, func(g Group) bool { return !e.meshed(g) })
	return groups[max(i, 0)].Why(plain.Name)
}
