// Package rollout writes a block's objects, and brings the pods of the whole cluster in line with them.
package rollout

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"vlab/internal/cluster"
	"vlab/internal/host"
	"vlab/internal/kube"
	"vlab/plan"
	"vlab/providers/internal/attr"
)

// Rollout is the work of one step that holds its cluster's lock.
type Rollout struct {
	host *host.Host
	conn *cluster.Conn
	task *plan.Task

	// workloads has the paths of those to wait for.
	workloads []string
	// operators are the controllers of other kinds whose pods were replaced.
	operators map[types.UID]bool
	// holds are those that were lifted, by the path of their workload.
	holds map[string]hold
	// removal is set if the block goes, and so need not leave all workloads able to start.
	removal bool
	// troubled says since when a pod or a workload has been so.
	troubled map[types.UID]time.Time
	// unready are the pods of the workload that the last look complained of.
	unready []*corev1.Pod
}

// Begin starts the rollout for the task's resource.
func Begin(ctx context.Context, host *host.Host, conn *cluster.Conn, task *plan.Task) (*Rollout, error) {
	r := &Rollout{host: host, conn: conn, task: task, operators: map[types.UID]bool{}, holds: map[string]hold{}, troubled: map[types.UID]time.Time{}}
	return r, r.clearCaches(ctx) // for a step that was killed
}

// Apply applies the objects, and returns them as the cluster then has them.
func (r *Rollout) Apply(ctx context.Context, b kube.Bundle) ([]kube.Live, error) {
	return r.conn.Client.ApplyAll(ctx, b, r.guard)
}

// Release deletes or gives back the resource's objects, except those to keep.
func (r *Rollout) Release(ctx context.Context, keep []kube.Live) error {
	return r.conn.Client.Release(ctx, ownerOf(r.task.Resource), keep, r.guard)
}

func ownerOf(r *plan.Resource) string {
	if r.Addr.Type == attr.KubeVIPType {
		return attr.KubeVIPOwner
	}
	return r.ID
}

// Keeper returns the resource behind a [kube.Bundle.Owner], unless it is gone or this apply will still
// change its objects.
func (r *Rollout) Keeper(owner string) *plan.Resource {
	for _, resident := range r.task.Lab.Residents(r.conn.Cluster.Addr) {
		if ownerOf(resident) == owner && !r.upcoming(owner) {
			return resident
		}
	}
	return nil
}

// GrantsAccess reports whether an object is an account, a role or a binding. A manifest may have those
// of kube-vip, whose own guide installs them apart.
func GrantsAccess(d kube.Document) bool {
	return d.Is("ServiceAccount", "Role", "RoleBinding", "ClusterRole", "ClusterRoleBinding")
}

// SharedError is for an object that another resource has too.
func SharedError(other *plan.Resource) error {
	return fmt.Errorf("%s has it too. Keep it in one block, and let the other depend on that", other.Addr)
}

// later returns the steps of this apply that will have a rollout in the same cluster.
func (r *Rollout) later() []*plan.Step {
	return slices.DeleteFunc(r.task.Upcoming(), func(s *plan.Step) bool {
		return s.Lock != r.conn.Cluster.Addr || s.Addr == s.Lock ||
			!slices.Contains([]plan.Kind{plan.CreateStep, plan.UpdateStep, plan.DeleteStep}, s.Kind)
	})
}

// upcoming reports whether a later step applies or removes an owner's objects.
func (r *Rollout) upcoming(owner string) bool {
	return slices.ContainsFunc(r.later(), func(s *plan.Step) bool {
		resource := r.task.Lab.Get(s.Addr)
		return resource != nil && ownerOf(resource) == owner
	})
}

// independent reports whether a step need not wait for this one. The deletion of a resource that is
// being replaced is over by now.
func (r *Rollout) independent(s *plan.Step) bool {
	own := s.Addr == r.task.Resource.Addr && s.Kind != plan.DeleteStep
	return !own && !slices.ContainsFunc(s.After, func(before *plan.Step) bool { return !r.independent(before) })
}
