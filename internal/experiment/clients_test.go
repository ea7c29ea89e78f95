package experiment

import (
	"slices"
	"testing"

	"vlab/internal/agent"
	"vlab/internal/cluster"
)

func TestAClientAndItsTwinShareANode(t *testing.T) {
	e := Experiment{Cluster: cluster.Cluster{Family: cluster.Dual}, Clients: Clients{
		{Name: "feed", Load: agent.Load{Reuse: agent.Held}, Count: 2, Nodes: []string{"east", "west"}},
		{Name: "web", Count: 1},
	}}
	var got []string
	for _, client := range e.EachClient() {
		got = append(got, client.Name+"@"+client.Node)
	}
	want := []string{
		"feed.client1@east", "feed.client2@west", "feed.newcomer@east", "web.client1@",
		"feed.client1-ipv6@east", "feed.client2-ipv6@west", "feed.newcomer-ipv6@east", "web.client1-ipv6@",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
