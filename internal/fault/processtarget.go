package fault

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	corev1 "k8s.io/api/core/v1"

	"vlab/internal/balancer"
	"vlab/internal/cluster"
	"vlab/internal/kube"
	"vlab/internal/phrase"
	"vlab/internal/predict"
	"vlab/schema"
)

// The kernel's names for the processes of Kubernetes.
const (
	kubelet    = "kubelet"
	kubeProxy  = "kube-proxy"
	containerd = "containerd"
	etcd       = "etcd"
	apiServer  = "kube-apiserver"
)

var (
	processName = schema.String("process", "")
	container   = schema.String("container", "A container to hit instead of a `process`. "+
		"`name` means that container in one replica, and `namespace/name` means that container in all pods of the namespace. "+
		"With `node` or `nodes`, either form means every such container on those nodes.").
		Check(func(s string) error {
			if !namespaced.MatchString(s) {
				return errors.New(`it must be a container's name or namespace/name, such as "kube-system/coredns"`)
			}
			return nil
		})
	namespaced = regexp.MustCompile(`^([a-z0-9-]{1,63}/)?[a-z0-9][a-z0-9.-]{0,252}$`)
)

// processArgs are those of a fault of processes, which may be those of some load balancers.
func processArgs(programs []string) []schema.Field {
	return []schema.Field{
		schema.Enum(processName.Name(), "The process to hit. The default is the load balancer's.", slices.Concat(programs, []string{kubelet, kubeProxy, containerd, etcd, apiServer})...),
		container,
		schema.String(node.Name(), "The node to hit. With a VIP, the default is the holder. "+
			"For etcd and the API server, the default is the first control plane unless the holder is a control plane."),
		nodeList,
	}
}

func completeProcess(args *schema.Values, vip *balancer.VIP) {
	if vip != nil && !processName.IsSet(args) && !container.IsSet(args) {
		processName.Set(args, vip.Program)
	}
}

type processArmer func(ctx context.Context, env Env, process Process, nodes ...string) (*Injection, error)

// resolveProcess finds the processes that the arguments name.
func resolveProcess(args *schema.Values, in Scene, model func(predict.Situation, predict.Role) predict.Model, arm processArmer) (Fault, hcl.Diagnostics) {
	name, hosts := processName.Get(args), in.Cluster.Nodes()
	role := map[string]predict.Role{kubelet: predict.Kubelet, containerd: predict.Runtime, etcd: predict.API, apiServer: predict.API}[name]
	switch {
	case container.IsSet(args) && name != "":
		return Fault{}, hcl.Diagnostics{args.Errorf(container, "Both process and container", "A fault takes one or the other.")}
	case container.IsSet(args):
		return resolveContainer(args, in, arm)
	case in.VIP != nil && name == in.VIP.Program:
		role, hosts = predict.Announcer, in.VIP.Nodes
	case role == predict.API:
		hosts = in.Cluster.ControlPlanes()
	case role == 0 && name != kubeProxy:
		return Fault{}, hcl.Diagnostics{args.Errorf(processName, "No load balancer to break", "Put the cell on one, or name another process.")}
	}
	nodes, diags := in.nodes(args)
	if role == predict.API && !namesNodes(args) && !cluster.IsControlPlane(in.Holder) {
		nodes, diags = []string{cluster.ControlPlane}, nil
	}
	if lacking := cluster.Without(nodes, hosts...); diags == nil && len(lacking) > 0 {
		field := schema.Field(node)
		if nodeList.IsSet(args) {
			field = nodeList
		}
		diags = hcl.Diagnostics{args.Errorf(field, "No such process there", "%s does not run on %q. Choose %s.", name, lacking[0], phrase.Or(phrase.Quoted(hosts)))}
	}
	return Fault{
		Target: name + " on " + quoted(nodes), Nodes: nodes,
		Model: func(s predict.Situation) predict.Model { return model(s, role) },
		Arm: func(ctx context.Context, env Env) (*Injection, error) {
			if role == predict.Announcer { // a build of it can have any name
				return arm(ctx, env, InPods(name, env.VIP.Pods(env.Conn)...), nodes...)
			}
			return arm(ctx, env, named(name), nodes...)
		},
	}, diags
}

func resolveContainer(args *schema.Values, in Scene, arm processArmer) (f Fault, diags hcl.Diagnostics) {
	namespace, name, qualified := strings.Cut(container.Get(args), "/")
	if !qualified {
		name, diags = namespace, in.needWorkload(args)
	}
	f = Fault{Target: "the container " + container.Get(args), Model: predict.Container, OfReplicas: !qualified && !namesNodes(args)}
	if namesNodes(args) && diags == nil {
		f.Nodes, diags = in.nodes(args)
		f.Target += " on " + quoted(f.Nodes)
	}
	f.Arm = func(ctx context.Context, env Env) (_ *Injection, err error) {
		pods := env.Workload.Pods()
		if qualified {
			pods = env.Conn.View.Pods.Where(func(pod *corev1.Pod) bool { return pod.Namespace == namespace })
		} else if f.OfReplicas {
			if pods, err = pick(env, 1); err != nil {
				return nil, err
			}
		}
		nodeOf := func(pod *corev1.Pod) string { return env.Conn.Cluster.Node(pod.Spec.NodeName) }
		pods = slices.DeleteFunc(pods, func(pod *corev1.Pod) bool {
			return !kube.HasContainer(pod, name) || kube.Leaving(pod) || kube.Finished(pod) || pod.Spec.NodeName == "" || f.Nodes != nil && !slices.Contains(f.Nodes, nodeOf(pod))
		})
		var nodes []string
		for _, pod := range pods {
			nodes = append(nodes, nodeOf(pod))
		}
		if nodes = slices.Compact(slices.Sorted(slices.Values(nodes))); len(nodes) < max(len(f.Nodes), 1) {
			return nil, mistake("no pod has the container %s%s", container.Get(args), onAny(cluster.Without(f.Nodes, nodes...)))
		}
		injection, err := arm(ctx, env, inContainers("the container "+name, name, pods), nodes...)
		if err != nil {
			return nil, err
		}
		injection.Nodes, injection.Pods, injection.Replicas = nodes, pods, replicasWhere(env, func(pod *corev1.Pod) bool {
			return slices.ContainsFunc(pods, func(hit *corev1.Pod) bool { return hit.UID == pod.UID })
		})
		return injection, nil
	}
	return f, diags
}

func onAny(nodes []string) string {
	if len(nodes) == 0 {
		return ""
	}
	return " on " + phrase.Or(phrase.Quoted(nodes))
}
