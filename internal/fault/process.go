package fault

import (
	"context"
	"fmt"
	"slices"

	"github.com/hashicorp/hcl/v2"
	corev1 "k8s.io/api/core/v1"

	"vlab/internal/agent"
	"vlab/internal/kube"
	"vlab/internal/lab"
	"vlab/internal/phrase"
	"vlab/internal/predict"
	"vlab/schema"
)

// The choices of process. All but kube-vip are the kernel's names for them.
const (
	kubelet    = "kubelet"
	kubeProxy  = "kube-proxy"
	containerd = "containerd"
	etcd       = "etcd"
	apiServer  = "kube-apiserver"
)

var (
	process = schema.Enum("process", "The process.", lab.VIPName, kubelet, kubeProxy, containerd, etcd, apiServer).Default(lab.VIPName)
	// processNode is node, with other words.
	processNode = schema.String(node.Name(), "The node. With a VIP, the default is the holder, or for etcd and the API server the first control plane if the holder is none.")
)

// aimProcess finds the process that the arguments name, and its node.
func aimProcess(args *schema.Values, in Scene) (name, on string, diags hcl.Diagnostics) {
	name = process.Get(args)
	hosts := in.Cluster.Nodes()
	switch {
	case name == etcd || name == apiServer:
		if hosts = in.Cluster.ControlPlanes(); !node.IsSet(args) && (in.VIP == nil || !lab.IsControlPlane(in.VIP.Holder())) {
			return name, lab.ControlPlane, nil
		}
	case name == lab.VIPName && in.VIP == nil:
		return name, "", hcl.Diagnostics{args.Errorf(process, "No kube-vip to break", "Put the cell on a kube_vip, or name another process.")}
	case name == lab.VIPName:
		hosts = in.VIP.Nodes()
	}
	if on, diags = in.node(args); diags == nil && !slices.Contains(hosts, on) {
		diags = hcl.Diagnostics{args.Errorf(node, "No such process there", "%s does not run on %q. Choose %s.", name, on, phrase.Or(phrase.Quoted(hosts)))}
	}
	return name, on, diags
}

// roleOf tells the models what a process is to the VIP.
func roleOf(name string) predict.Role {
	return map[string]predict.Role{
		lab.VIPName: predict.Announcer, kubelet: predict.Kubelet, containerd: predict.Runtime, etcd: predict.API, apiServer: predict.API,
	}[name]
}

// victim picks some of a node's processes.
type victim struct {
	name string
	is   func(agent.Process) bool
}

func named(name string) victim {
	return victim{name, func(p agent.Process) bool { return p.Name == name }}
}

func inPods(name string, pods ...*corev1.Pod) victim {
	var containers []string
	for _, pod := range pods {
		containers = append(containers, kube.ContainerIDs(pod)...)
	}
	return victim{name, func(p agent.Process) bool { return slices.Contains(containers, p.Container) }}
}

// victimOf knows kube-vip by its pods, since a build of it can have any name.
func victimOf(name string, bench Bench) victim {
	if name == lab.VIPName {
		return inPods(name, bench.Conn().VIPPods()...)
	}
	return named(name)
}

// on returns the victim's processes on a node, in any state.
func (v victim) on(ctx context.Context, bench Bench, node string) ([]agent.Process, error) {
	all, err := bench.Processes(ctx, node)
	return slices.DeleteFunc(all, func(p agent.Process) bool { return !v.is(p) }), err
}

// running returns the IDs of the victim's processes on a node. There is one at least, and none is stopped.
func (v victim) running(ctx context.Context, bench Bench, node string) (pids []int, err error) {
	found, err := v.on(ctx, bench, node)
	if err != nil {
		return nil, err
	}
	for _, p := range found {
		if p.Stopped {
			return nil, fmt.Errorf("%s is frozen on %q", v.name, node)
		}
		pids = append(pids, p.PID)
	}
	if pids == nil {
		return nil, fmt.Errorf("%s does not run on %q", v.name, node)
	}
	return pids, nil
}
