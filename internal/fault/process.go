package fault

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"vlab/internal/agent"
	"vlab/internal/kube"
	"vlab/internal/wait"
)

// Process picks some of a node's processes.
type Process struct {
	name string
	is   func(agent.Process) bool
}

func named(name string) Process {
	return Process{name, func(p agent.Process) bool { return p.Name == name }}
}

// InPods picks the processes of some pods, and calls them by a name.
func InPods(name string, pods ...*corev1.Pod) Process { return inContainers(name, "", pods) }

// inContainers picks those of one container in each pod, or without a name those of all.
func inContainers(name, container string, pods []*corev1.Pod) Process {
	var ids []string
	for _, pod := range pods {
		ids = append(ids, kube.ContainerIDs(pod, container)...)
	}
	return Process{name, func(p agent.Process) bool { return slices.Contains(ids, p.Container) }}
}

// on returns those on a node, in any state.
func (process Process) on(ctx context.Context, env Env, node string) ([]agent.Process, error) {
	all, err := env.processes(ctx, node)
	return slices.DeleteFunc(all, func(p agent.Process) bool { return !process.is(p) }), err
}

// Running returns the IDs of those on a node. There is one at least, and none is stopped.
func (process Process) Running(ctx context.Context, env Env, node string) (pids []int, err error) {
	found, err := process.on(ctx, env, node)
	if err != nil {
		return nil, err
	}
	for _, p := range found {
		if p.Stopped {
			return nil, fmt.Errorf("%s is frozen on %q", process.name, node)
		}
		pids = append(pids, p.PID)
	}
	if pids == nil {
		return nil, fmt.Errorf("%s does not run on %q", process.name, node)
	}
	return pids, nil
}

// actions returns what to do on each of some nodes, given the IDs of those that run there.
func (process Process) actions(ctx context.Context, env Env, nodes []string, to func(pids []int) NodeActions) (map[string]NodeActions, error) {
	actions := map[string]NodeActions{}
	for _, node := range nodes {
		pids, err := process.Running(ctx, env, node)
		if err != nil {
			return nil, err
		}
		actions[node] = to(pids)
	}
	return actions, nil
}

// Ended is a condition that is nil when none of those with some IDs is left on a node.
func (process Process) Ended(ctx context.Context, env Env, node string, pids []int) error {
	found, err := process.on(ctx, env, node)
	if err != nil {
		return wait.Hopeless(err)
	}
	if slices.ContainsFunc(found, func(p agent.Process) bool { return slices.Contains(pids, p.PID) }) {
		return fmt.Errorf("%s still runs on %q", process.name, node)
	}
	return nil
}
