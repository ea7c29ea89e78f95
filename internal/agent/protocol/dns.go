package protocol

import "vlab/internal/agent"

func dnsRules() Rules {
	return Rules{Name: agent.DNS, Datagrams: true, Reuses: []agent.Reuse{agent.Held}, Takes: []Argument{Query, QueryType}}
}

// QueryTypes returns the choices of [agent.Load.QueryType].
func QueryTypes() []string {
	return []string{"A", "AAAA", "CNAME", "MX", "NS", "PTR", "SOA", "SRV", "TXT"}
}
