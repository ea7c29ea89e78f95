package kubevip

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apps "k8s.io/client-go/applyconfigurations/apps/v1"
	core "k8s.io/client-go/applyconfigurations/core/v1"
	meta "k8s.io/client-go/applyconfigurations/meta/v1"
	rbac "k8s.io/client-go/applyconfigurations/rbac/v1"

	"vlab/providers/internal/kube"
	"vlab/providers/internal/lab"
)

func createObjects(ctx context.Context, client *kube.Client, vip lab.KubeVIP, image string) error {
	_, accountErr := client.Core.ServiceAccounts(lab.VIPNamespace).Apply(ctx, core.ServiceAccount(lab.VIPName, lab.VIPNamespace), kube.Apply())
	_, roleErr := client.RBAC.ClusterRoles().Apply(ctx, role(), kube.Apply())
	_, bindingErr := client.RBAC.ClusterRoleBindings().Apply(ctx, binding(), kube.Apply())
	if err := errors.Join(accountErr, roleErr, bindingErr); err != nil {
		return err
	}
	_, err := client.Apps.DaemonSets(lab.VIPNamespace).Apply(ctx, daemonSet(vip, image), kube.Apply())
	return err
}

func deleteObjects(ctx context.Context, client *kube.Client) error {
	return errors.Join(
		kube.Delete(ctx, client.Apps.DaemonSets(lab.VIPNamespace), lab.VIPName),
		kube.Delete(ctx, client.RBAC.ClusterRoleBindings(), lab.VIPName),
		kube.Delete(ctx, client.RBAC.ClusterRoles(), lab.VIPName),
		kube.Delete(ctx, client.Core.ServiceAccounts(lab.VIPNamespace), lab.VIPName),
	)
}

func binding() *rbac.ClusterRoleBindingApplyConfiguration {
	return rbac.ClusterRoleBinding(lab.VIPName).
		WithRoleRef(rbac.RoleRef().WithAPIGroup("rbac.authorization.k8s.io").WithKind("ClusterRole").WithName(lab.VIPName)).
		WithSubjects(rbac.Subject().WithKind("ServiceAccount").WithNamespace(lab.VIPNamespace).WithName(lab.VIPName))
}

func role() *rbac.ClusterRoleApplyConfiguration {
	rule := func(group, resources, verbs string) *rbac.PolicyRuleApplyConfiguration {
		return rbac.PolicyRule().WithAPIGroups(group).WithResources(strings.Fields(resources)...).WithVerbs(strings.Fields(verbs)...)
	}
	return rbac.ClusterRole(lab.VIPName).WithRules(
		rule("", "services endpoints", "get list watch update"),
		rule("", "services/status", "update"),
		rule("", "nodes", "get list watch update patch"),
		rule("", "pods", "list"),
		rule("coordination.k8s.io", "leases", "get list watch update create"),
		rule("discovery.k8s.io", "endpointslices", "get list watch update"),
		rule("networking.k8s.io", "servicecidrs", "get list watch"),
	)
}

func container(vip lab.KubeVIP, image string) *core.ContainerApplyConfiguration {
	container := core.Container().WithName(lab.VIPName).WithImage(image).WithImagePullPolicy(corev1.PullNever).WithArgs("manager").
		WithSecurityContext(core.SecurityContext().WithCapabilities(core.Capabilities().WithAdd("NET_ADMIN", "NET_RAW"))).
		WithEnv(core.EnvVar().WithName(nodeNameVariable).
			WithValueFrom(core.EnvVarSource().WithFieldRef(core.ObjectFieldSelector().WithFieldPath("spec.nodeName"))))
	variables := environment(vip)
	maps.Copy(variables, env.Get(vip.Args))
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		// The kubelet would expand $(NAME) in a value.
		container.WithEnv(core.EnvVar().WithName(name).WithValue(strings.ReplaceAll(variables[name], "$", "$$")))
	}
	return container
}

// pod is the static pod. It asks the API server on its own node, which it needs no VIP to reach.
func pod(vip lab.KubeVIP, image string) *core.PodApplyConfiguration {
	const kubeconfig = "/etc/kubernetes/admin.conf"
	return core.Pod(lab.VIPName, lab.VIPNamespace).WithLabels(map[string]string{lab.NameLabel: lab.VIPName}).WithSpec(core.PodSpec().
		WithHostNetwork(true).WithTerminationGracePeriodSeconds(10).
		WithHostAliases(core.HostAlias().WithIP("127.0.0.1").WithHostnames("kubernetes")).
		WithVolumes(core.Volume().WithName("kubeconfig").WithHostPath(core.HostPathVolumeSource().WithPath(kubeconfig))).
		WithContainers(container(vip, image).WithVolumeMounts(core.VolumeMount().WithName("kubeconfig").WithMountPath(kubeconfig))))
}

func daemonSet(vip lab.KubeVIP, image string) *apps.DaemonSetApplyConfiguration {
	labels := map[string]string{lab.NameLabel: lab.VIPName}
	return apps.DaemonSet(lab.VIPName, lab.VIPNamespace).WithLabels(labels).WithSpec(apps.DaemonSetSpec().
		WithSelector(meta.LabelSelector().WithMatchLabels(labels)).
		WithTemplate(core.PodTemplateSpec().WithLabels(labels).WithSpec(core.PodSpec().
			WithServiceAccountName(lab.VIPName).WithHostNetwork(true).WithTerminationGracePeriodSeconds(10).
			WithNodeSelector(map[string]string{lab.VIPNodeLabel: "true"}).
			WithTolerations(core.Toleration().WithOperator(corev1.TolerationOpExists)).
			WithContainers(container(vip, image)))))
}

// nodeNameVariable sets the identity that a pod writes into the Lease.
const nodeNameVariable = "vip_nodename"

// environment sets every value that bears on a failover, so that a new default in kube-vip cannot
// change a result.
func environment(vip lab.KubeVIP) map[string]string {
	t := vip.Timers()
	seconds := func(d time.Duration) string { return strconv.Itoa(int(d / time.Second)) }
	variables := map[string]string{
		"vip_arp":                         "true",
		"vip_interface":                   "eth0",
		"port":                            "6443",
		"cp_enable":                       strconv.FormatBool(vip.ControlPlane()),
		"svc_enable":                      strconv.FormatBool(!vip.ControlPlane()),
		"svc_election":                    strconv.FormatBool(vip.PerService()),
		"svc_leasename":                   lab.ServicesLease,
		"vip_leaderelection":              "true",
		"vip_leaseduration":               seconds(t.Lease),
		"vip_renewdeadline":               seconds(t.Renew),
		"vip_retryperiod":                 seconds(t.Retry),
		"vip_arpRate":                     strconv.FormatInt(t.ARP.Milliseconds(), 10),
		"vip_preserve_on_leadership_loss": "false",
		"debounce_time":                   "0s",
	}
	if vip.ControlPlane() {
		maps.Copy(variables, map[string]string{
			"address": vip.Address(), "vip_subnet": "32", "cp_namespace": lab.VIPNamespace, "vip_leasename": lab.ControlPlaneLease,
		})
	}
	return variables
}

// reservedEnv reports whether vlab must own a variable, and what to write in its place.
func reservedEnv(name string) (hint string, reserved bool) {
	argument, reserved := map[string]string{
		"vip_leaseduration": lab.LeaseDuration.Name(), "vip_renewdeadline": lab.RenewDeadline.Name(),
		"vip_retryperiod": lab.RetryPeriod.Name(), "vip_arpRate": lab.ARPInterval.Name(),
		"svc_election": "election", "cp_enable": "mode", "svc_enable": "mode", "address": "address", "vip_address": "address",
		"vip_leasename": "", "cp_namespace": "", "vip_subnet": "",
		"vip_arp": "", "vip_leaderelection": "", "svc_leasename": "", nodeNameVariable: "",
	}[name]
	if argument != "" {
		hint = ": set " + argument
	}
	return hint, reserved
}
