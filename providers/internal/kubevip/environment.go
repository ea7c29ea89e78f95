package kubevip

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"vlab/internal/balancer/kubevip"
	"vlab/providers/internal/attr"
	"vlab/schema"
)

// nodeNameVariable sets the identity that a pod writes into the Lease.
const nodeNameVariable = "vip_nodename"

// required returns the variables that the lab relies on. They win over flags. An empty one is unset.
func required(vip resource, s settings) map[string]string {
	variables := map[string]string{
		"vip_arp": "true", "vip_interface": "eth0", "port": "6443",
		"cp_enable": strconv.FormatBool(vip.ControlPlane), "svc_enable": strconv.FormatBool(!vip.ControlPlane),
		"svc_election": strconv.FormatBool(vip.PerService), "svc_leasename": kubevip.ServicesLease,
	}
	for _, t := range timers() {
		variables[t.variable] = strconv.FormatInt(int64(t.argument.Get(vip.Args)/t.unit), 10)
	}
	// These matter only where the source has set them, for another cluster.
	address := ""
	if vip.ControlPlane {
		address = cmp.Or(attr.Address.Get(vip.Computed), schema.UnknownText)
		maps.Copy(variables, map[string]string{"address": address, "vip_subnet": "32", "cp_namespace": kubevip.Namespace, "vip_leasename": kubevip.ControlPlaneLease})
	}
	for name, value := range map[string]string{
		"vip_servicesinterface": "eth0", "vip_subnet": "32", "address": address, "vip_address": address,
		"svc_namespace": "", "kubernetes_addr": "", "k8s_config_file": "", "KUBERNETES_SERVICE_HOST": "", "KUBERNETES_SERVICE_PORT": "",
	} {
		if s.effective[name] != (setting{}) {
			variables[name] = value
		}
	}
	for name, value := range map[string]string{"vip_ddns": "false", "cp_namespace": kubevip.Namespace, "lb_class_name": kubevip.LoadBalancerClass} {
		if s.effective[name].text != value || s.variables[name] != (setting{}) {
			variables[name] = value
		}
	}
	return variables
}

// fitEnvironment sets the lab's variables and the block's. For a static pod it writes out all others
// too, since that can take none from a ConfigMap.
func (in *install) fitEnvironment(vip resource) {
	c, s := in.container, in.settings
	put := func(v corev1.EnvVar) {
		v.Value = strings.ReplaceAll(v.Value, "$", "$$") // the kubelet would expand $(NAME)
		if i := slices.IndexFunc(c.Env, func(old corev1.EnvVar) bool { return old.Name == v.Name }); i >= 0 {
			c.Env[i] = v
		} else {
			c.Env = append(c.Env, v)
		}
	}
	// Of two with one name the last counts, and server-side apply refuses the pair.
	written := c.Env
	c.Env = nil
	for _, v := range written {
		c.Env = append(slices.DeleteFunc(c.Env, func(earlier corev1.EnvVar) bool { return earlier.Name == v.Name }), v)
	}
	if vip.ControlPlane {
		c.EnvFrom, c.Env = nil, slices.DeleteFunc(c.Env, func(v corev1.EnvVar) bool { return v.ValueFrom != nil && !s.variables[v.Name].opaque })
		for _, name := range slices.Sorted(maps.Keys(s.variables)) {
			if !s.variables[name].opaque {
				put(corev1.EnvVar{Name: name, Value: s.variables[name].text})
			}
		}
	}

	variables, own := required(vip, s), env.Get(vip.Args)
	maps.Copy(variables, own)
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		old, now := s.effective[name], setting{text: variables[name]}
		_, inBlock := own[name]
		switch {
		case inBlock && old != (setting{}): // neither may be fit to show
			in.note("env "+name, "the file's", "the block's")
		case inBlock || old.text == now.text && !old.opaque && !old.secret:
		case now.text == schema.UnknownText:
			in.note("env "+name, old.String(), now.text)
		default:
			in.note("env "+name, old.String(), now.String())
		}
		put(corev1.EnvVar{Name: name, Value: now.text})
		// Left out, a variable gets the kubelet's value. One from envFrom can only be emptied.
		if now.text == "" && !inBlock && len(c.EnvFrom) == 0 {
			c.Env = slices.DeleteFunc(c.Env, func(v corev1.EnvVar) bool { return v.Name == name })
		}
	}

	identity := corev1.EnvVar{Name: nodeNameVariable, ValueFrom: &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: "spec.nodeName"}}}
	if !slices.ContainsFunc(c.Env, func(v corev1.EnvVar) bool {
		return v.Name == nodeNameVariable && v.ValueFrom != nil && v.ValueFrom.FieldRef != nil && v.ValueFrom.FieldRef.FieldPath == "spec.nodeName"
	}) {
		in.note("env "+nodeNameVariable, s.effective[nodeNameVariable].String(), "the node's name")
		put(identity)
	}
}

// reservedEnv reports whether vlab must own a variable, and what to write in its place.
func reservedEnv(name string) (hint string, reserved bool) {
	arguments := map[string]string{
		"svc_election": "election", "cp_enable": "mode", "svc_enable": "mode", "address": "address", "vip_address": "address",
		"vip_leasename": "", "svc_leasename": "", "cp_namespace": "", "vip_subnet": "", "vip_leaderelection": "", nodeNameVariable: "",
		"vip_arp": "", "bgp_enable": "", "vip_routingtable": "", "vip_wireguard": "",
	}
	for _, t := range timers() {
		arguments[t.variable] = t.argument.Name()
	}
	argument, reserved := arguments[name]
	if argument != "" {
		hint = ": set " + argument
	}
	return hint, reserved
}
