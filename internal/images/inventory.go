package images

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"
)

// inventory has the tags of the images on each node, by its container's name.
type inventory map[string][]string

func (in inventory) lacking(image Image, nodes []string) []string {
	return slices.DeleteFunc(slices.Clone(nodes), func(node string) bool { return slices.Contains(in[node], image.Tag()) })
}

// askNodes finds nothing on a node that is stopped or frozen. If it stays so, loading into it will say why.
func (s *Store) askNodes(ctx context.Context, nodes []string) (inventory, error) {
	asking, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	var (
		found = inventory{}
		mu    sync.Mutex
		group sync.WaitGroup
	)
	for _, node := range nodes {
		group.Go(func() {
			tags, _ := s.docker.Exec(asking, node, nil, "ctr", "--namespace=k8s.io", "images", "list", "--quiet")
			mu.Lock()
			defer mu.Unlock()
			found[node] = strings.Fields(tags)
		})
	}
	group.Wait()
	return found, context.Cause(ctx)
}

// Survey asks all of a cluster's nodes which images they have, for the calls of [Store.Lacking] that follow.
func (s *Store) Survey(ctx context.Context, clusterID string, nodes []string) error {
	_, err := s.survey(ctx, clusterID, nodes)
	return err
}

func (s *Store) survey(ctx context.Context, clusterID string, nodes []string) (inventory, error) {
	found, err := s.askNodes(ctx, nodes)
	if err == nil {
		s.inventories.Store(clusterID, found)
	}
	return found, err
}

// Lacking returns those of a cluster's nodes that are not known to have the image. Every cell of a plan asks that, and
// asking costs a docker exec on each node, so their answers are kept until the next load.
func (s *Store) Lacking(ctx context.Context, image Image, clusterID string, nodes []string) ([]string, error) {
	if found, known := s.inventories.Load(clusterID); known {
		return found.(inventory).lacking(image, nodes), nil
	}
	found, err := s.survey(ctx, clusterID, nodes)
	return found.lacking(image, nodes), err
}
