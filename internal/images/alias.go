package images

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

// HasAlias reports whether all the nodes are known to find a loaded image under a full name too.
func (s *Store) HasAlias(ctx context.Context, image Image, alias string, nodes []string) bool {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	var lacking atomic.Bool
	err := onEach(nodes, func(node string) error {
		list, err := s.docker.Exec(ctx, node, nil, "ctr", "--namespace=k8s.io", "images", "list")
		if !sameDigest(list, image.Tag(), alias) {
			lacking.Store(true)
		}
		return err
	})
	return err == nil && !lacking.Load()
}

// sameDigest reads ctr's table, whose columns start with the name, the media type and the digest.
func sameDigest(list, a, b string) bool {
	digests := map[string]string{}
	for line := range strings.Lines(list) {
		if fields := strings.Fields(line); len(fields) > 2 {
			digests[fields[0]] = fields[2]
		}
	}
	return digests[a] != "" && digests[a] == digests[b]
}

// Alias has the nodes find a loaded image under a full name too, in the place of any other.
func (s *Store) Alias(ctx context.Context, image Image, alias string, nodes []string) error {
	return onEach(nodes, func(node string) error {
		if _, err := s.docker.Exec(ctx, node, nil, "sh", "-c", Ctr("tag")+` --force "$@"`, "sh", image.Tag(), alias); err != nil {
			return fmt.Errorf("cannot give %s the name %s: %w", image.Source, alias, err)
		}
		return nil
	})
}

// Unalias undoes [Store.Alias]. A name that a node lacks is no error.
func (s *Store) Unalias(ctx context.Context, aliases, nodes []string) error {
	if len(aliases) == 0 {
		return nil
	}
	return onEach(nodes, func(node string) error {
		_, err := s.docker.Exec(ctx, node, nil, slices.Concat([]string{"ctr", "--namespace=k8s.io", "images", "remove"}, aliases)...)
		return err
	})
}

func onEach(nodes []string, do func(node string) error) error {
	var group errgroup.Group
	for _, node := range nodes {
		group.Go(func() error { return do(node) })
	}
	return group.Wait()
}
