package kubevip

import (
	"vlab/internal/kube"
	"vlab/plan"
	"vlab/providers/internal/attr"
	"vlab/schema"
)

// layout is how an install appears in its cluster. It is stored, since the state has no YAML by which to find the install again.
type layout struct {
	static bool
	// app is the pods' namespace and their [kube.NameLabel].
	app                         kube.Name
	apiLease, servicesLease     string
	class, access               string
	checksAPI, ignoresEndpoints bool
	unmodelled                  string
}

var (
	runsAs    = schema.Enum("runs_as", "How kube-vip runs.", asDaemonSet, asStaticPod)
	namespace = schema.String("namespace", "The namespace of kube-vip's pods.")
	appName   = schema.String("app_name", "The label `"+kube.NameLabel+"` of kube-vip's pods.")
	leases    = schema.Map("leases", "The name of each global election's Lease, by mode.", schema.String)
	apiAccess = schema.Enum("api_access", "How kube-vip reaches the API server.", ownNode, byKubeconfig, byClusterIP, byEnv)

	checksAPI        = schema.Bool("checks_api", "Whether a health check may stop kube-vip when the API server stalls.")
	unmodelled       = schema.String("unmodelled", "A setting for which vlab has no prediction, or empty if there is none.")
	ignoresEndpoints = schema.Bool("ignores_endpoints", "Whether a setting lets a node without an endpoint advertise a Service under BGP.")
)

const asDaemonSet, asStaticPod = "daemonset", "static_pod"

func (l layout) store(computed *schema.Values) {
	if runsAs.Set(computed, asDaemonSet); l.static {
		runsAs.Set(computed, asStaticPod)
	}
	namespace.Set(computed, l.app.Namespace)
	appName.Set(computed, l.app.Name)
	names := map[string]string{}
	for mode, name := range map[string]string{controlPlaneMode: l.apiLease, servicesMode: l.servicesLease} {
		if name != "" {
			names[mode] = name
		}
	}
	leases.Set(computed, names)
	attr.Class.Set(computed, l.class)
	apiAccess.Set(computed, l.access)
	checksAPI.Set(computed, l.checksAPI)
	unmodelled.Set(computed, l.unmodelled)
	ignoresEndpoints.Set(computed, l.ignoresEndpoints)
}

func layoutOf(r *plan.Resource) (layout, bool) {
	kind, ok := runsAs.Lookup(r.Computed)
	names := leases.Get(r.Computed)
	return layout{
		static: kind == asStaticPod, app: kube.Name{Namespace: namespace.Get(r.Computed), Name: appName.Get(r.Computed)},
		apiLease: names[controlPlaneMode], servicesLease: names[servicesMode], class: attr.Class.Get(r.Computed), access: apiAccess.Get(r.Computed),
		checksAPI: checksAPI.Get(r.Computed), unmodelled: unmodelled.Get(r.Computed), ignoresEndpoints: ignoresEndpoints.Get(r.Computed),
	}, ok
}

// planLayout replaces an install that would be found in another place. An update that is killed could lose track of the old one.
func planLayout(c *plan.Change) {
	if c.New() {
		return
	}
	before, stored := layoutOf(c.Prior)
	after, _ := layoutOf(c.Planned)
	switch {
	case !stored && from.IsSet(c.Prior.Args):
		c.Replace("vlab 0.1.0 installed it otherwise than from says")
	case !stored && from.IsSet(c.Planned.Args):
		c.Replace("from is new")
	case stored && (before.static != after.static || before.app != after.app || before.access != after.access):
		c.Replace("its pods change their kind, their namespace, their name or their way to the API server")
	}
}
