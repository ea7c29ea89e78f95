package kubevip

import (
	"errors"
	"maps"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"vlab/internal/balancer/kubevip"
	"vlab/internal/cluster"
	"vlab/schema"
)

// loopback is where a VIP usually is under BGP.
const loopback = "lo"

// fitSettings changes what the block asks for, and what names another network. All else stays as it is, set or not.
func (in *install) fitSettings(vip resource) {
	in.dropRepeatedVariables()
	in.override(apiEnable, strconv.FormatBool(servesAPI(vip.Args)))
	in.override(servicesEnable, strconv.FormatBool(servesServices(vip.Args)))
	for _, t := range timers {
		if vip.Args.Given(t.argument) {
			in.override(t.variable, strconv.FormatInt(int64(t.argument.Get(vip.Args)/t.unit), 10))
		}
	}
	for _, name := range []string{"vip_interface", "vip_servicesinterface"} {
		if vip.BGP == nil || !in.settings.get(name).is(loopback) {
			in.overrideIfSet(name, "eth0")
		}
	}
	in.fitMasks(vip)
	if servesServices(vip.Args) {
		// Where it holds no election, svc_election still has other effects.
		if vip.BGP == nil || vip.Release.ElectsPerService {
			in.override(servicesElection, strconv.FormatBool(vip.PerService))
		}
		in.overrideIfSet("svc_namespace", "") // a cell's Service is in the lab's namespace
	}
	if servesAPI(vip.Args) {
		in.fitAPIAddress(apiAddresses(vip.Resource))
	}
	// The Lease must name a node.
	if name := in.settings.get(nodeName); name.isSet() && name.field != "spec.nodeName" {
		in.override(nodeName, "")
	}
	in.readNames(vip)
}

// addVariables sets those of the block's env, which win over all.
func (in *install) addVariables(args *schema.Values) error {
	variables := env.Get(args)
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		if in.settings.get(name).isSet() { // neither value may be fit to show
			in.note("env "+name, "the file's", "the block's")
		}
		in.write(name, setting{text: variables[name], secret: true})
		switch name {
		case "KUBERNETES_SERVICE_HOST", "KUBERNETES_SERVICE_PORT", "kubernetes_addr", "cp_detect", kubeconfigFile:
			in.access = byEnv
		case className:
			if in.class = variables[name]; args.Sensitive(env) {
				return errors.New("the state must have the class, so env cannot set " + className + " beside a sensitive value")
			}
		}
	}
	return nil
}

func (in *install) fitAPIAddress(vips []netip.Addr) {
	vip := kubevip.List(vips)
	if slices.Contains(vips, netip.Addr{}) {
		vip = schema.UnknownText
	}
	in.overrideIfSet("vip_address", vip)
	if in.settings.get("address").isSet() || !in.settings.get("vip_address").isSet() {
		in.override("address", vip)
	}
	in.override("vip_ddns", "false")
	in.overrideIfSet("port", strconv.Itoa(cluster.APIPort))
	if in.settings.on(loadBalancing) {
		in.overrideIfSet("lb_port", strconv.Itoa(cluster.APIPort))
	}
}

// shown returns a setting that cells must know, and so the state must have. One that cannot be stored gets its default.
func (in *install) shown(name, unset string) string {
	value, found := in.settings.lookUp(name)
	if value.secret || value.sensitive || value.field != "" {
		in.override(name, unset)
		return unset
	}
	if !found {
		return unset
	}
	return value.text
}

// leaseName returns the name of a global election's Lease, and notes the namespace that it may start with.
func (in *install) leaseName(variable, unset string) string {
	text := in.shown(variable, unset)
	if namespace, name, found := strings.Cut(text, "/"); found {
		in.namespaces = append(in.namespaces, namespace)
		return name
	}
	return text
}

// readNames completes the layout with what the settings call the Leases and the class.
func (in *install) readNames(vip resource) {
	if elects, _ := in.settings.elections(vip.Args); elects {
		in.apiLease = in.leaseName("vip_leasename", kubevip.ControlPlaneLease)
	}
	if servesServices(vip.Args) && vip.BGP == nil {
		in.servicesLease = in.leaseName("svc_leasename", kubevip.ServicesLease)
	}
	if servesServices(vip.Args) {
		in.class = in.shown(className, kubevip.LoadBalancerClass)
	}
	if in.settings.get("cp_namespace").field == "" {
		in.namespaces = append(in.namespaces, in.shown("cp_namespace", kubevip.Namespace))
	}
}

func (in *install) overrideIfSet(name, text string) {
	if in.settings.get(name).isSet() {
		in.override(name, text)
	}
}

// override gives a setting a value unless it has that, and lists the change. An empty value unsets it.
func (in *install) override(name, text string) {
	old, now := in.settings.get(name), setting{text: text}
	flag, isFlag := in.settings.flags[name]
	switch {
	case old.is(text) && (!isFlag || flag.is(text)) && !old.secret:
		return
	case in.builtin:
	case text == schema.UnknownText:
		in.note("env "+name, old.String(), text)
	case old.is(text) && isFlag:
		in.note("flag for "+name, flag.String(), now.String())
	default:
		in.note("env "+name, old.String(), now.String())
	}
	in.write(name, now)
}

// write sets a value in each way in which the source does, so that it holds whether flags or variables win.
func (in *install) write(name string, value setting) {
	s, c := in.settings, in.container
	_, isFlag := s.flags[name]
	_, isVariable := s.variables[name]
	option := slices.IndexFunc(options, func(o option) bool { return o.variable == name })
	if isFlag || option >= 0 && s.release.Reads(name) && !s.readsVariable(name) {
		// The last of two flags counts.
		s.flags[name], c.Args = value, append(c.Args, "--"+options[option].flag+"="+escape(value.text))
		if !isVariable {
			return
		}
	}
	s.variables[name] = value
	named := func(v corev1.EnvVar) bool { return v.Name == name }
	switch i := slices.IndexFunc(c.Env, named); {
	case value == setting{} && len(c.EnvFrom) == 0: // one from envFrom can only be emptied
		c.Env = slices.DeleteFunc(c.Env, named)
	case i >= 0:
		c.Env[i] = corev1.EnvVar{Name: name, Value: escape(value.text)}
	default:
		c.Env = append(c.Env, corev1.EnvVar{Name: name, Value: escape(value.text)})
	}
}

// escape keeps the kubelet from expanding $(NAME).
func escape(text string) string { return strings.ReplaceAll(text, "$", "$$") }

// dropRepeatedVariables keeps the last of two with one name, as the kubelet does. Server-side apply would refuse the pair.
func (in *install) dropRepeatedVariables() {
	kept := make([]corev1.EnvVar, 0, 2*len(in.container.Env)) // with room for those that are to be written
	for _, v := range in.container.Env {
		kept = append(slices.DeleteFunc(kept, func(earlier corev1.EnvVar) bool { return earlier.Name == v.Name }), v)
	}
	for i, v := range kept {
		// It may refer to one that has gone.
		if value := in.settings.variables[v.Name]; len(kept) < len(in.container.Env) && v.ValueFrom == nil && value.field == "" {
			kept[i].Value = escape(value.text)
		}
	}
	in.container.Env = kept
}

// inlineVariables writes out those from ConfigMaps and Secrets, which a static pod cannot refer to.
func (in *install) inlineVariables() {
	c, variables := in.container, in.settings.variables
	kept := slices.DeleteFunc(slices.Clone(c.Env), func(v corev1.EnvVar) bool { return v.ValueFrom != nil && variables[v.Name].field == "" })
	if len(c.EnvFrom) == 0 && len(kept) == len(c.Env) {
		return
	}
	in.note("env from ConfigMaps and Secrets", "by reference", "written out")
	c.Env, c.EnvFrom = nil, nil
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		if !slices.ContainsFunc(kept, func(v corev1.EnvVar) bool { return v.Name == name }) {
			c.Env = append(c.Env, corev1.EnvVar{Name: name, Value: escape(variables[name].text)})
		}
	}
	c.Env = append(c.Env, kept...)
}

// reservedEnv reports whether vlab must know a variable, and what to write in its place.
func reservedEnv(name string) (hint string, reserved bool) {
	arguments := map[string]string{
		servicesElection: "election", apiEnable: "mode", servicesEnable: "mode", "address": "address", "vip_address": "address",
		"vip_leasename": "", "svc_leasename": "", "cp_namespace": "", leaderElection: "", nodeName: "",
		arpEnable: "", "vip_routingtable": "", "vip_wireguard": "", configFile: "", "zebra_enable": "", "annotation": "",
		bgpEnable: "bgp", peersVariable: "bgp", "bgp_peeraddress": "bgp", passwordVariable: "",
		holdVariable: "hold_time in bgp", keepaliveVariable: "keepalive in bgp",
	}
	for _, t := range timers {
		arguments[t.variable] = t.argument.Name()
	}
	argument, reserved := arguments[name]
	if argument != "" {
		hint = ": set " + argument
	}
	return hint, reserved
}
