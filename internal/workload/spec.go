// Package workload deploys and places the replicas that answer the clients, and tells how they are doing.
package workload

import (
	"time"

	"vlab/internal/agent"
	"vlab/internal/images"
	"vlab/internal/kube"
	"vlab/internal/predict"
)

// The Deployment and the Service of vlab's own workload. A cluster runs one cell at a time.
const (
	Namespace    = "vlab"
	workloadName = "workload"
)

// Spec is what answers the clients: vlab's own server, unless None, Service or Redis is set.
type Spec struct {
	// None is set if the clients ask the API server.
	None bool
	// Service is the user's. Of the other fields only Ports and Nodes are set then, until [Workload.Deploy] has counted the Replicas.
	Service *kube.Name
	// Redis is the ref of a Redis server's image.
	Redis string
	// Ports has those that clients ask, each once.
	Ports []Port

	Replicas int
	// Labels and Annotations are added to the replicas' pods, as for a mesh.
	Labels, Annotations map[string]string
	// Nodes are those where replicas may run.
	Nodes []string
	// Local sends a request only to the replicas on the node that it arrives at.
	Local bool

	Readiness, Liveness predict.Probe
	// PreStop is the pause before a replica gets SIGTERM, and Grace the time until SIGKILL.
	PreStop, Grace time.Duration

	// AutoTopology and Distribution, a Service's trafficDistribution, each ask for zone hints.
	AutoTopology bool
	Distribution string
}

// Port is one of the Service's.
type Port struct {
	// Wanted is the number or the name of a port of the user's Service.
	Wanted string
	// Listener is what vlab's own server speaks on it.
	Listener agent.Listener
	UDP      bool
}

// Deployed reports whether the replicas are vlab's to start and to place.
func (s Spec) Deployed() bool { return !s.None && s.Service == nil }

// OwnServer reports whether the replicas are vlab's own server, which names its node in each
// answer and has a control port.
func (s Spec) OwnServer() bool { return s.Deployed() && s.Redis == "" }

// Image returns what the nodes must have for the workload, if anything.
func (s Spec) Image() (image images.Image, needed bool) {
	if s.Redis != "" {
		return images.Image{Kind: images.Ref, Source: s.Redis}, true
	}
	return images.Agent(), s.Deployed()
}
