package host

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"

	"vlab/internal/cluster"
	"vlab/internal/docker"
	"vlab/internal/images"
	"vlab/schema"
)

// How clusters are found in Docker.
const (
	// KindLabel is on every container that kind makes. Its value is the kind cluster's name.
	KindLabel = "io.x-k8s.kind.cluster"
	// OwnerKey is the label of a cluster's network that says which lab made it.
	OwnerKey = "vlab.owner"
)

// Owner returns the lab's machine and folder, as a URL.
func (h *Host) Owner() *url.URL {
	machine, _ := os.Hostname() // without one, the folder alone must do
	return &url.URL{Scheme: "file", Host: url.PathEscape(machine), Path: h.Dir}
}

// OwnerLabel returns the label that leads from a network back to this lab.
func (h *Host) OwnerLabel() string { return OwnerKey + "=" + h.Owner().String() }

// Containers returns the containers that kind made for a cluster: its nodes, and its load balancer
// if it has one. A name proves nothing, so they are those that were made on its network.
func (h *Host) Containers(ctx context.Context, c cluster.Cluster) ([]docker.Container, error) {
	all, err := h.Docker.Containers(ctx, KindLabel)
	return slices.DeleteFunc(all, func(container docker.Container) bool { return container.Network != c.Network() }), err
}

// OwnNetwork returns a cluster's network. It refuses a cluster that the state in another folder has too.
// This lab is then a copy, and its lock does not keep it out of the original's way.
func (h *Host) OwnNetwork(ctx context.Context, c cluster.Cluster) (docker.Network, error) {
	network, err := h.Docker.Network(ctx, c.Network())
	owner, parseErr := url.Parse(network.Labels[OwnerKey])
	if err != nil || parseErr != nil || owner.Path == "" || owner.Path == h.Dir {
		return network, err
	}
	original := New(schema.Files{Dir: owner.Path}, h.Log).Data()
	theirs, _ := os.Stat(original)
	ours, _ := os.Stat(h.Data())
	// If the state cannot be read there, the lab has been moved.
	if state, _ := os.ReadFile(filepath.Join(original, "state.json")); !bytes.Contains(state, []byte(`"`+c.ID+`"`)) || os.SameFile(theirs, ours) {
		return network, nil
	}
	return network, fmt.Errorf("it belongs to the lab in %s, whose state was copied here. To make this a lab of its own, delete %s", owner.Path, h.Data())
}

// Remove deletes whatever exists of a cluster, of which it needs only the ID.
func (h *Host) Remove(ctx context.Context, c cluster.Cluster) error {
	if err := h.RemoveRouter(ctx, c); err != nil {
		return err
	}
	containers, err := h.Containers(ctx, c)
	if err != nil {
		return err
	}
	if err := h.Docker.Remove(ctx, containers...); err != nil {
		return err
	}
	return errors.Join(
		h.Docker.RemoveNetwork(ctx, c.Network()),
		h.Images.Withdraw(ctx, images.Agent(), c.ID),
		h.Journal(c).Save(nil),
		os.RemoveAll(h.Kubeconfig(c)),
		os.RemoveAll(h.Kubeconfig(c)+".lock"), // kind's, if it was killed while writing
	)
}

// RemoveAgents removes the agents that belong to a cluster.
// Every change to a cluster starts with this, so it is also where a copied lab is stopped.
func (h *Host) RemoveAgents(ctx context.Context, c cluster.Cluster) error {
	var owned errgroup.Group
	owned.Go(func() error {
		_, err := h.OwnNetwork(ctx, c)
		return err
	})
	agents, err := h.Docker.Containers(ctx, c.Label())
	if err := cmp.Or(owned.Wait(), err); err != nil {
		return err
	}
	return h.Docker.Remove(ctx, agents...)
}
