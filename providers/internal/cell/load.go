package cell

import (
	"cmp"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"vlab/internal/agent"
	"vlab/internal/agent/protocol"
	"vlab/internal/balancer"
	"vlab/internal/phrase"
	"vlab/schema"
)

var speaks = schema.Supported("protocol", "The [protocol](clients.md#protocols) of the requests.", protocolNames()...).Default(string(agent.HTTP))

func protocolNames() (names []string) {
	for _, rules := range protocol.All() {
		names = append(names, string(rules.Name))
	}
	return names
}

// server is who answers a cell's clients.
type server int

const (
	ownServer server = iota
	redisServer
	usersServer
	apiServer
)

// serverOf takes a vip that may be nil.
func serverOf(args *schema.Values, vip *balancer.VIP) server {
	switch {
	case vip != nil && vip.OfAPI:
		return apiServer
	case service.IsSet(workloadBlock.One(args)):
		return usersServer
	case slices.ContainsFunc(clients.All(args), func(block *schema.Values) bool { return speaks.Get(block) == string(agent.Redis) }):
		return redisServer
	}
	return ownServer
}

// loadOf reads what a clients block says of its requests and its connections.
func loadOf(block *schema.Values, to server) agent.Load {
	load := agent.Load{
		Protocol: agent.Protocol(speaks.Get(block)), OwnServer: to == ownServer, Every: every.Get(block), Timeout: timeout.Get(block),
		Path: path.Get(block), Headers: headers.Get(block), Status: status.Get(block), HTTP2: httpVersion.Get(block) == "2",
		Send: send.Get(block), Receive: receive.Get(block), Query: query.Get(block), QueryType: queryType.Get(block),
	}
	if to == apiServer && load.Protocol == agent.HTTP {
		load.Protocol = agent.HTTPS
	}
	if to == apiServer {
		load.Path = cmp.Or(load.Path, "/readyz")
	}
	readConnection(block, &load)
	rules, _ := protocol.Lookup(load.Protocol)
	load.TLS = tlsOf(block, rules, to)
	return load
}

// optional has the arguments that only some protocols take, by what their rules call them.
var optional = map[protocol.Argument][]argument{
	protocol.Path: {path}, protocol.Headers: {headers}, protocol.Status: {status}, protocol.HTTPVersion: {httpVersion},
	protocol.Send: {send}, protocol.Receive: {receive}, protocol.Query: {query}, protocol.QueryType: {queryType},
	protocol.TLS: {useTLS, serverName, ca, insecure}, protocol.HTTP2KeepAlive: {http2KeepAlive, http2KeepAliveTimeout},
}

// checkLoad refuses what the protocol cannot say, or the server cannot answer.
func checkLoad(block *schema.Values, load agent.Load, to server) hcl.Diagnostics {
	rules, _ := protocol.Lookup(load.Protocol)
	switch {
	case to == apiServer && load.Protocol != agent.HTTPS:
		return hcl.Diagnostics{block.Errorf(speaks, "The API server is asked over HTTPS", "Remove protocol.")}
	case to == redisServer && load.Protocol != agent.Redis:
		return hcl.Diagnostics{block.Errorf(speaks, "The workload speaks only Redis",
			"Other clients of this cell make it Redis servers, which do not answer %s. Give these a cell of their own.", load.Protocol)}
	}
	if diags := checkArguments(block, rules); diags != nil {
		return diags
	}
	if diags := slices.Concat(checkConnection(block, load, rules), checkTLS(block, rules, to)); diags != nil {
		return diags
	}
	if m := rules.Check(load); m != nil {
		at := slices.IndexFunc(clients.Body.Attrs, func(f schema.Field) bool { return f.(argument).Name() == string(m.Argument) })
		return hcl.Diagnostics{block.Errorf(clients.Body.Attrs[at], m.Summary, "%s", m.Advice)}
	}
	return nil
}

// checkArguments refuses those that the protocol has no use for.
func checkArguments(block *schema.Values, rules protocol.Rules) (diags hcl.Diagnostics) {
	for name, all := range optional {
		for _, a := range all {
			if a.IsSet(block) && !slices.Contains(rules.Takes, name) {
				diags = append(diags, block.Errorf(a, "Not part of the protocol", "A request in %s has no %s. Remove it, or use %s.", rules.Name, a.Name(), takers(name)))
			}
		}
	}
	slices.SortFunc(diags, func(a, b *hcl.Diagnostic) int { return cmp.Compare(a.Subject.Start.Byte, b.Subject.Start.Byte) })
	return diags
}

// takers lists the protocols that have an argument.
func takers(a protocol.Argument) string {
	var names []string
	for _, rules := range protocol.All() {
		if slices.Contains(rules.Takes, a) {
			names = append(names, string(rules.Name))
		}
	}
	return phrase.Or(names)
}
