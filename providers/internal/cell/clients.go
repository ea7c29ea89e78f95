package cell

import (
	"time"

	"github.com/hashicorp/hcl/v2"

	"vlab/providers/internal/cell/observe"
	"vlab/schema"
)

var (
	count   = schema.Int("count", "How many clients, each in a container of its own.", 1, 50).Default(3)
	every   = schema.Duration("every", "The time between two requests of one client.").Default(20 * time.Millisecond).Check(between(time.Millisecond, 10*time.Second))
	timeout = schema.Duration("timeout", "How long a request may take.").Default(time.Second).Check(between(10*time.Millisecond, 30*time.Second))
	from    = schema.Enum("from", "Where the clients are. The default is outside with a VIP, and on the nodes without.", outside, onNodes)
	clients = &schema.Nested{Name: "clients", Body: schema.Block{
		Doc:   "Open-loop HTTP clients. Each request has a new connection.",
		Attrs: []schema.Field{count, every, timeout, from},
	}}
)

// The choices of from.
const (
	outside = "outside"
	onNodes = "nodes"
)

// clientsOf reads the clients block, given the nodes that the fault spares.
func clientsOf(args *schema.Values, spared []string) observe.Clients {
	block := clients.One(args)
	c := observe.Clients{Count: count.Get(block), Every: every.Get(block), Timeout: timeout.Get(block)}
	if from.Get(block) == onNodes {
		c.Nodes = spared
	}
	return c
}

// checkClients also fills in where they are.
func checkClients(args *schema.Values, hasVIP bool) hcl.Diagnostics {
	switch block := clients.One(args); {
	case !from.IsSet(block) && hasVIP:
		from.Set(block, outside)
	case !from.IsSet(block):
		from.Set(block, onNodes)
	case from.Get(block) == outside && !hasVIP:
		return hcl.Diagnostics{block.Errorf(from, "Outside clients need a VIP", "A ClusterIP cannot be reached from outside. Put the cell on a kube_vip, or remove from.")}
	case from.Get(block) == onNodes && hasVIP:
		return hcl.Diagnostics{block.Warnf(from, "Clients on nodes do not measure a VIP", "They reach it through their own kube-proxy, and never notice the holder's loss.")}
	}
	return nil
}
