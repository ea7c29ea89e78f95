package doctor

import (
	"context"
	"maps"
	"net/url"
	"regexp"
	"slices"

	"vlab/internal/cluster"
	"vlab/internal/host"
	"vlab/plan"
)

// Leftover is a cluster that vlab made and that no state knows any more.
type Leftover struct {
	ID string `json:"id"`
	// Dir is the folder of the lab that made it, and empty if that went with its network.
	Dir        string   `json:"dir"`
	Containers []string `json:"containers"`
}

var (
	namedAfter     = regexp.MustCompile(`^` + cluster.NetworkPrefix + `([0-9a-f]{16})\b`)
	clusterNetwork = regexp.MustCompile(namedAfter.String() + `$`)
)

// Leftovers finds the clusters made on this machine that are missing from their lab's state, and
// from this lab's, which may have been moved here. stateIn reads a lab's state. If it fails, that
// lab's clusters are left alone.
func Leftovers(ctx context.Context, h *host.Host, stateIn func(dir string) (*plan.State, error)) ([]Leftover, error) {
	// A state names a cluster before its network exists, and the network outlives its nodes. Looking
	// in the opposite order keeps a lab that is being built from passing for a lost one.
	nodes, err := h.Docker.Containers(ctx, host.KindLabel)
	if err != nil {
		return nil, err
	}
	routers, err := h.Docker.Containers(ctx, host.RouterKey)
	if err != nil {
		return nil, err
	}
	labels, err := h.Docker.NetworkLabels(ctx, host.OwnerKey)
	if err != nil {
		return nil, err
	}
	containers, owners := map[string][]string{}, map[string]string{}
	for _, node := range nodes {
		containers[node.Network] = append(containers[node.Network], node.Name)
	}
	// A router and its clients' network are named after the cluster's network, and may have outlived it.
	for _, router := range routers {
		network := namedAfter.FindString(router.Name)
		containers[network] = append(containers[network], router.Name)
	}
	for network, owner := range labels {
		owners[namedAfter.FindString(network)] = owner
	}
	knows := func(dir, id string) bool {
		state, err := stateIn(dir)
		return err != nil || slices.ContainsFunc(state.Lab.All(), func(r *plan.Resource) bool { return r.ID == id })
	}

	networks := slices.AppendSeq(slices.Collect(maps.Keys(owners)), maps.Keys(containers))
	slices.Sort(networks)
	var leftovers []Leftover
	for _, network := range slices.Compact(networks) {
		match := clusterNetwork.FindStringSubmatch(network)
		if match == nil || knows(h.Dir, match[1]) {
			continue
		}
		leftover := Leftover{ID: match[1], Containers: append([]string{}, containers[network]...)}
		if label, exists := owners[network]; exists {
			owner, err := url.Parse(label)
			if err != nil || owner.Host != h.Owner().Host || knows(owner.Path, leftover.ID) {
				continue
			}
			leftover.Dir = owner.Path
		} else if left, err := h.Docker.Network(ctx, network); err != nil || left.Exists() {
			continue // a network of that name exists, but vlab did not make it
		}
		slices.Sort(leftover.Containers)
		leftovers = append(leftovers, leftover)
	}
	return leftovers, nil
}

// Remove deletes a leftover.
func (l Leftover) Remove(ctx context.Context, h *host.Host) error {
	return h.Remove(ctx, cluster.Cluster{ID: l.ID})
}
