package host

import (
	"cmp"
	"context"
	"fmt"

	"vlab/internal/cluster"
	"vlab/internal/journal"
	"vlab/internal/kube"
	"vlab/plan"
)

// Kubeconfig returns the path of a cluster's kubeconfig.
func (h *Host) Kubeconfig(c cluster.Cluster) string { return h.Data("kubeconfigs", c.ID+".yaml") }

// Journal returns the file with the undo of each fault that may be in place on a cluster.
func (h *Host) Journal(c cluster.Cluster) journal.File {
	return journal.File(h.Data("undo", c.ID+".json"))
}

// Connect opens a cluster for a step that holds its lock. It first removes what an earlier vlab
// may have left there when it was killed.
//
// The step may be about to break some nodes. A load balancer might pin the watches to one of those, so they
// go straight to another control plane if there is one.
func (h *Host) Connect(ctx context.Context, c cluster.Cluster, broken ...string) (_ *cluster.Conn, err error) {
	if err := h.Tidy(ctx, c); err != nil {
		return nil, err
	}
	var address string
	if spared := cluster.Without(c.ControlPlanes(), broken...); len(spared) > 0 && len(spared) < len(c.ControlPlanes()) {
		if address, err = h.Docker.Published(ctx, c.Container(spared[0]), cluster.APIPort); err != nil {
			return nil, err
		}
	}
	client, err := kube.NewAt(h.Kubeconfig(c), address)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	var view *kube.View
	// Watches retry for ever in silence, so ask first and get a plain error.
	if _, err = client.Nodes(ctx); err == nil {
		err = client.RemoveClients(ctx)
	}
	if err == nil {
		view, err = kube.Watch(ctx, h.Kubeconfig(c), address)
	}
	if err != nil {
		cancel()
		return nil, fmt.Errorf("cannot reach %s: %w", c.Addr, err)
	}
	return &cluster.Conn{Cluster: c, Client: client, View: view, Docker: h.Docker, Close: cancel}, nil
}

// Tidy removes a cluster's agents and finishes the undos in its journal, if there are any.
func (h *Host) Tidy(ctx context.Context, c cluster.Cluster) error {
	if err := h.RemoveAgents(ctx, c); err != nil {
		return err
	}
	entries, err := h.Journal(c).Load()
	if err != nil {
		return fmt.Errorf("a fault may be in place on %s, but %s cannot be read: %w. Use the vlab that wrote it, or -replace the cluster",
			c.Addr, h.Journal(c), err)
	}
	if err := journal.Replay(ctx, entries, journal.Through(h.Docker)); err != nil {
		return cmp.Or[error](context.Cause(ctx), &plan.Spoiled{Addr: c.Addr, Err: fmt.Errorf("THE FAULT IS STILL IN PLACE, for its undo failed: %w", err)})
	}
	return h.Journal(c).Save(nil)
}
