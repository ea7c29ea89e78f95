package daemon

import (
	"slices"

	"vlab/internal/agent"
)

// readRules returns the addresses that a Service's rules have now, sorted.
func (a *daemon) readRules(of agent.Rules) (ips []string, err error) {
	for _, clusterIP := range of.ClusterIPs {
		set, err := rulesetOf(a.node, of.Mode, clusterIP.Is6())
		if err != nil {
			return nil, err
		}
		dump, err := set.dump()
		if err != nil {
			return nil, err
		}
		ips = append(ips, set.find(string(dump), service{of.Service, clusterIP})...)
	}
	slices.Sort(ips)
	return slices.Compact(ips), nil
}
