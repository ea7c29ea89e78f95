package experiment

import (
	"slices"
	"testing"

	"vlab/internal/agent"
	"vlab/internal/cluster"
)

func TestAClientAndItsTwinShareANode(t *testing.T) {
	e := Experiment{
		Cluster: cluster.Cluster{Family: cluster.Dual},
		Clients: Clients{Load: agent.Load{Pooled: true}, Count: 2, Nodes: []string{"east", "west"}},
	}
	var nodes []string
	for i := range e.ClientNames() {
		nodes = append(nodes, e.Clients.Node(i))
	}
	if want := []string{"east", "west", "east", "east", "west", "east"}; !slices.Equal(nodes, want) {
		t.Errorf("%v are on %v, want %v", e.ClientNames(), nodes, want)
	}
}
