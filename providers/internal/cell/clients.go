package cell

import (
	"cmp"
	"errors"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/hcl/v2"

	"vlab/internal/agent"
	"vlab/internal/balancer"
	"vlab/internal/experiment"
	"vlab/schema"
)

var (
	count = schema.Int("count", "How many clients, each in a container of its own. "+
		"The default is 3 outside, and otherwise one for each worker that the faults spare.", 1, 50)
	every    = schema.Duration("every", "The time between two requests of one client.").Default(20 * time.Millisecond).Check(between(time.Millisecond, 10*time.Second))
	timeout  = schema.Duration("timeout", "How long a request may take.").Default(time.Second).Check(between(10*time.Millisecond, 30*time.Second))
	from     = schema.Enum("from", "Where the clients are. The default is outside with a VIP, and on the nodes without. In pods, a [mesh](mesh.md) or a CNI applies to them.", outside, onNodes, inPods)
	protocol = schema.Enum("protocol", "What a request is: a GET in HTTP/1.1 or in HTTP/2 without TLS, a gRPC health check, a line over TCP, or a PING to Redis.",
		string(agent.HTTP), string(agent.H2C), string(agent.GRPC), string(agent.TCP), string(agent.Redis)).Default(string(agent.HTTP))
	connection = schema.Enum("connection", "Whether each request has a new connection, or connections are kept.", "new", pooled).Default("new")
	by         = schema.Enum("by", "Whether clients know the Service's address, or look its name up for each new connection.", "address", byName).Default("address")
	path       = schema.String("path", "The path of a GET, with its query. The default is `/`.").Check(checkPath)
	headers    = schema.Map("headers", "Headers for each GET, or metadata for gRPC. Each value is one line of ASCII.", schema.String).Secret().Check(checkHeaders)
	status     = schema.Int("status", "The status of a GET that succeeds. The default is 200.", 200, 599)
	clients    = &schema.Nested{Name: "clients", Body: schema.Block{
		Doc:   "Open-loop clients. They send on schedule and never repeat a request.",
		Attrs: []schema.Field{count, every, timeout, from, protocol, connection, by, path, headers, status, podNamespace, podLabels, podAnnotations, serviceAccount, sidecar},
	}}
)

// The choices of from, and the other choice of connection and of by.
const (
	outside = "outside"
	onNodes = "nodes"
	inPods  = "pods"
	pooled  = "pooled"
	byName  = "name"
)

// What HTTP/1.1, HTTP/2 and gRPC all carry unchanged.
var (
	headerName  = regexp.MustCompile(`^[A-Za-z0-9_.-]+$`)
	headerValue = regexp.MustCompile(`^[ -~]*$`)
)

func checkPath(s string) error {
	if _, err := url.ParseRequestURI(s); err != nil || !strings.HasPrefix(s, "/") || strings.ContainsAny(s, " #") {
		return errors.New(`it must start with "/" and be escaped as in a URL, such as "/search?q=a%20b"`)
	}
	return nil
}

// checkHeaders quotes nothing, for any of it may be sensitive.
func checkHeaders(all map[string]string) error {
	seen := map[string]bool{}
	for name, value := range all {
		switch lower := strings.ToLower(name); {
		case !headerName.MatchString(name):
			return errors.New(`a header's name has only letters, digits, "-", "_" and "."`)
		case !headerValue.MatchString(value):
			return errors.New("a header's value is one line of ASCII, without a line break at its end")
		case slices.Contains([]string{"connection", "content-length", "transfer-encoding", "upgrade"}, lower):
			return errors.New("the protocol itself sets Connection, Content-Length, Transfer-Encoding and Upgrade")
		case seen[lower]:
			return errors.New("two names differ only in case")
		default:
			seen[lower] = true
		}
	}
	return nil
}

// protocolOf knows that only vlab's own server answers a line over TCP.
func protocolOf(args *schema.Values) agent.Protocol {
	p := agent.Protocol(protocol.Get(clients.One(args)))
	if p == agent.TCP && service.IsSet(workloadBlock.One(args)) {
		return agent.Connect
	}
	return p
}

// clientsOf reads the clients block, given the nodes that the faults spare.
func clientsOf(args *schema.Values, spared []string) experiment.Clients {
	block := clients.One(args)
	c := experiment.Clients{Count: cmp.Or(count.Get(block), len(spared)), ByName: by.Get(block) == byName, Load: agent.Load{
		Protocol: protocolOf(args), Pooled: connection.Get(block) == pooled, Every: every.Get(block), Timeout: timeout.Get(block),
		Path: path.Get(block), Headers: headers.Get(block), Status: status.Get(block),
	}}
	switch from.Get(block) {
	case inPods:
		c.Nodes, c.Pods = spared, podsOf(block)
	case onNodes:
		c.Nodes = spared
	}
	return c
}

// completeClients fills in where they are. vip may be nil.
func completeClients(args *schema.Values, vip *balancer.VIP) {
	block := clients.One(args)
	if vip == nil {
		fill(from, block, onNodes)
	}
	fill(from, block, outside)
	switch from.Get(block) {
	case outside:
		fill(count, block, 3)
	case inPods:
		fill(podNamespace, block, serviceNamespace(args))
	}
}

func checkClients(args *schema.Values, vip *balancer.VIP) hcl.Diagnostics {
	block := clients.One(args)
	diags := slices.Concat(checkRequests(args, vip != nil && vip.OfAPI), checkPods(args))
	switch {
	case vip == nil && from.Get(block) == outside:
		return append(diags, block.Errorf(from, "Outside clients need a VIP", "A ClusterIP cannot be reached from outside. Put the cell on a load balancer, or remove from."))
	case vip == nil:
	case by.Get(block) == byName:
		return append(diags, block.Errorf(by, "A name needs clients on nodes, and no VIP",
			"Cluster DNS answers only on nodes, and with the ClusterIP. Put the cell on a cluster, or remove by."))
	case from.Get(block) == onNodes && !vip.OfAPI:
		return append(diags, block.Warnf(from, "Clients on nodes do not measure a VIP", "They reach it through their own kube-proxy, and never notice the holder's loss."))
	case from.Get(block) == inPods && !vip.OfAPI:
		return append(diags, block.Warnf(from, "Clients in pods do not measure a VIP", "Their own node forwards it, so they never notice the holder's loss."))
	}
	return diags
}

// checkRequests refuses what the protocol cannot say, or the server cannot answer.
func checkRequests(args *schema.Values, ofAPI bool) (diags hcl.Diagnostics) {
	block, p := clients.One(args), protocolOf(args)
	isGet := p == agent.HTTP || p == agent.H2C
	for _, a := range []argument{path, headers, status} {
		if a.IsSet(block) && !isGet && (p != agent.GRPC || a.Name() != headers.Name()) {
			diags = append(diags, block.Errorf(a, "Not part of the protocol", "A request in %s has no %s. Remove it.", protocol.Get(block), a.Name()))
		}
	}
	switch {
	case ofAPI && p != agent.HTTP:
		return append(diags, block.Errorf(protocol, "The API server is asked over HTTPS", "Remove protocol."))
	case p == agent.Connect && (from.Get(block) == inPods || sidecar.IsSet(workloadBlock.One(args))):
		return append(diags, block.Errorf(protocol, "A handshake would prove nothing",
			"With your Service, a request in tcp is the handshake alone, and a mesh's proxy completes that whatever has become of the replicas. Set another protocol."))
	case p == agent.Connect && connection.Get(block) == pooled:
		return append(diags, block.Errorf(connection, "Nothing to send on a kept connection",
			`With your Service, a request in tcp is the handshake alone. Set connection = "new", or another protocol.`))
	case isGet && !ofAPI && !service.IsSet(workloadBlock.One(args)) && cmp.Or(status.Get(block), http.StatusOK) != http.StatusOK:
		return append(diags, block.Errorf(status, "No request could succeed", "vlab's own server answers with 200. Remove status, or set service in workload."))
	}
	return diags
}
