package cluster

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
	"github.com/moby/patternmatcher"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/yaml"

	"vlab/internal/images"
	"vlab/providers/internal/attr"
	"vlab/schema"
)

const mostWorkers = 100

var (
	name = schema.String("name", "The name of the kind cluster. The default is made from the block's address and `id`, so that no two labs share a name.").
		Replaces().Check(checkName)
	workers = schema.Int("workers", "How many workers the cluster has. They are named `worker`, `worker2` and so on. "+
		"Use either this argument or `worker` blocks.", 0, mostWorkers)
	controlPlanes = schema.Int("control_planes", "How many control planes the cluster has. "+
		"With more than one, kind pulls the image of a load balancer for them.", 1, 9).
		Default(1).Replaces()
	nodeImage    = attr.NodeImage.Check(images.CheckRef)
	featureGates = schema.Map("feature_gates", "Feature gates for all Kubernetes components.", schema.Bool).Replaces()
	patches      = attr.KubeadmPatches.Check(checkPatches)

	podSubnet = schema.String("pod_subnet", "The subnet of the pods. For dual stack, give two subnets with a comma between them. "+
		"The defaults are `10.244.0.0/16` and `fd00:10:244::/56`.").Replaces().Check(checkSubnetList)
	serviceSubnet = schema.String("service_subnet", "The subnet of the Services. For dual stack, give two subnets with a comma between them. "+
		"The defaults are `10.96.0.0/16` and `fd00:10:96::/112`.").Replaces().Check(checkSubnetList)
	containerdPatches = schema.Strings("containerd_patches", "Merge patches for containerd's configuration, as TOML with no `version`.").
				Replaces().Secret().Check(checkContainerdPatches)

	zone   = schema.String("zone", "The node's zone. By default the node is alone in a zone that has the node's name.").Check(checkZone)
	labels = attr.Labels.Check(checkLabels)
	taints = attr.Taints.Check(checkTaints)
	worker = &schema.Nested{Name: attr.WorkerBlock, Label: "name", Occurs: schema.Distinct, Body: schema.Block{
		Doc: "A worker with a name of your choice. Changing its zone, labels or taints does not replace the cluster.", Attrs: []schema.Field{zone, labels, taints},
	}}

	hostPort     = schema.Int("host", "The port on the host's loopback address.", 1, 65535).Required().Replaces()
	nodePort     = schema.Int("node", "The port on the node.", 1, 65535).Required().Replaces()
	portProtocol = schema.Enum("protocol", "The protocol.", "TCP", "UDP", "SCTP").Default("TCP").Replaces()
	port         = &schema.Nested{Name: "port", Occurs: schema.Many, Body: schema.Block{
		Doc: "Publishes a port of the first control plane on the host.", Attrs: []schema.Field{hostPort, nodePort, portProtocol},
	}}

	hostPath = schema.String("host", "The path on the host, either absolute or relative to the lab's folder.").Required().Replaces()
	nodePath = schema.String("node", "The absolute path on the node.").Required().Replaces().Check(checkAbsolute)
	readOnly = schema.Bool("read_only", "Whether the mount is read-only.").Default(false).Replaces()
	ignore   = schema.Strings("ignore", "Files whose changes do not replace the cluster, such as logs that the nodes write. "+
		"The patterns are those of `.dockerignore`. `\"**\"` ignores everything.").Check(checkPatterns)
	mount = &schema.Nested{Name: "mount", Occurs: schema.Many, Body: schema.Block{
		Doc:   "Mounts a file or folder of the host on every node. A change to its [content](cells.md#mounts) replaces the cluster.",
		Attrs: []schema.Field{hostPath, nodePath, readOnly, ignore},
	}}

	realName  = schema.String("name", "The name of the kind cluster.")
	addresses = schema.Map("addresses", "The IP address of each node. For dual stack, it is the IPv4 address.", schema.String)
	apiHost   = schema.String("api_host", "The host name at which nodes reach the API server on port 6443, without going through a Service. "+
		"A plan knows the value only if `name` is set.")
	engine     = schema.String("engine", "The ID of the Docker engine that runs the cluster.")
	kubeconfig = schema.String("kubeconfig", "The path of the cluster's kubeconfig.")

	// The defaults are for states that were written before IPv6.
	ipv6Subnet    = attr.IPv6Subnet.Default("")
	ipv6Addresses = schema.Map("ipv6_addresses", "The IPv6 address of each node, if it has one.", schema.String).Default(map[string]string{})

	mountContents = schema.Map("mount_contents", "The SHA-256 of each mount's content, by its path on the node.", schema.String)
)

// Type implements [plan.Provider].
func (Provider) Type() *schema.Type {
	return &schema.Type{
		Name: attr.ClusterType,
		Doc:  "A Kubernetes cluster that kind creates, on a Docker network of its own. Each node is a container.",
		Args: schema.Block{
			Attrs: []schema.Field{
				name, workers, controlPlanes, nodeImage, attr.Family, attr.CNI, attr.ProxyMode, podSubnet, serviceSubnet, featureGates, patches, containerdPatches,
			},
			Blocks: []*schema.Nested{worker, port, mount},
		},
		Computed: schema.Block{Attrs: []schema.Field{
			realName, kubeconfig, apiHost, attr.Nodes, attr.Zones, attr.Containers, addresses, ipv6Addresses, attr.Subnet, ipv6Subnet, engine, attr.NodeContent, mountContents,
		}},
	}
}

// With "-control-plane9" behind it, a name must still fit a host name's 63 characters.
var validName = regexp.MustCompile(`^[a-z0-9]([a-z0-9-]{0,38}[a-z0-9])?$`)

func checkName(s string) error {
	if !validName.MatchString(s) {
		return errors.New("a name has at most 40 lower-case letters, digits and inner dashes")
	}
	return nil
}

func checkZone(s string) error {
	if s == "" || len(validation.IsValidLabelValue(s)) > 0 {
		return fmt.Errorf("%q cannot be a label's value: use at most 63 letters, digits and inner dashes, dots or underscores", s)
	}
	return nil
}

func checkLabels(m map[string]string) error {
	for _, key := range slices.Sorted(maps.Keys(m)) {
		switch problems := append(validation.IsQualifiedName(key), validation.IsValidLabelValue(m[key])...); {
		case len(problems) > 0:
			return fmt.Errorf("the label %q is not valid: %s", key, problems[0])
		case key == corev1.LabelTopologyZone:
			return fmt.Errorf("set zone, not the label %q", key)
		case key == corev1.LabelHostname || strings.HasPrefix(key, "vlab/"):
			return fmt.Errorf("vlab relies on the label %q: choose another key", key)
		}
	}
	return nil
}

func checkTaints(list []string) error {
	seen := map[corev1.Taint]bool{}
	for _, s := range list {
		t := attr.ParseTaint(s)
		effects := []corev1.TaintEffect{corev1.TaintEffectNoSchedule, corev1.TaintEffectPreferNoSchedule, corev1.TaintEffectNoExecute}
		if len(validation.IsQualifiedName(t.Key))+len(validation.IsValidLabelValue(t.Value)) > 0 || !slices.Contains(effects, t.Effect) {
			return fmt.Errorf(`%q is not a taint: write "key=value:Effect" with NoSchedule, PreferNoSchedule or NoExecute`, s)
		}
		if t.Value = ""; seen[t] {
			return fmt.Errorf("two taints have the key %q and the effect %s", t.Key, t.Effect)
		}
		seen[t] = true
	}
	return nil
}

func checkPatches(list []string) error {
	for i, patch := range list {
		var head struct{ Kind, APIVersion string }
		switch err := yaml.Unmarshal([]byte(patch), &head); {
		case err != nil:
			return fmt.Errorf("patch %d is not a YAML object: %w", i+1, err)
		case head.Kind == "":
			return fmt.Errorf("patch %d needs a kind, such as ClusterConfiguration", i+1)
		case head.APIVersion != "":
			return fmt.Errorf("remove apiVersion from patch %d: kind silently skips a patch whose version is not the node image's", i+1)
		}
	}
	return nil
}

// checkContainerdPatches quotes nothing, for a patch may have a registry's password.
func checkContainerdPatches(list []string) error {
	for i, patch := range list {
		keys, err := toml.Decode(patch, &struct{}{})
		if syntax, ok := errors.AsType[toml.ParseError](err); ok {
			return fmt.Errorf("patch %d is not TOML at its line %d", i+1, syntax.Position.Line)
		}
		if keys.IsDefined("version") {
			return fmt.Errorf("remove version from patch %d: kind silently skips a patch whose version is not the node image's", i+1)
		}
	}
	return nil
}

func checkAbsolute(path string) error {
	if !strings.HasPrefix(path, "/") {
		return errors.New("the path must start with /")
	}
	return nil
}

func checkPatterns(list []string) error {
	_, err := patternmatcher.New(list)
	return err
}
