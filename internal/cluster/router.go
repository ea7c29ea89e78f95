package cluster

import "net/netip"

// Router is a BGP router between a cluster and its outside clients.
type Router struct {
	ASN uint32
	// Addresses has one on the cluster's network for each family, IPv4 first. It is empty while a plan does not know them.
	Addresses []netip.Addr
}

// RouterContainer returns the name that the cluster's router has in Docker.
func (c Cluster) RouterContainer() string { return c.Network() + "-router" }

// ClientNetwork returns the name of the Docker network behind the cluster's router.
func (c Cluster) ClientNetwork() string { return c.Network() + "-clients" }
