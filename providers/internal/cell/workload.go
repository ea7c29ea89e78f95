package cell

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/hashicorp/hcl/v2"

	"vlab/internal/balancer"
	"vlab/internal/experiment"
	"vlab/internal/images"
	"vlab/internal/kube"
	"vlab/internal/phrase"
	"vlab/internal/predict"
	"vlab/internal/workload"
	"vlab/plan"
	"vlab/providers/internal/attr"
	"vlab/schema"
)

const (
	local        = "Local"
	defaultRedis = "redis:8.2"
)

// What depends on other arguments has its default filled in by completeWorkload.
var (
	service = schema.String("service", "Your own Service, as `namespace/name:port`. The port is a number or a name. "+
		"With `service`, the only other argument that this block takes is `sidecar`.").
		Check(checkService)
	replicas       = schema.Int("replicas", "How many replicas serve. The default is 2.", 1, 100)
	onFaultedNodes = schema.Bool("on_faulted_nodes", "Whether replicas may run on the nodes that a fault can hit. The default is true. "+
		"Set it to false to measure only the failover of the VIP.")
	trafficPolicy = schema.Enum("traffic_policy", "The Service's `externalTrafficPolicy`. The default is `Cluster`.", "Cluster", local)
	topology      = schema.Enum("topology", "Turns topology-aware routing on, with the annotation `service.kubernetes.io/topology-mode`.", "auto")
	distribution  = schema.Enum("traffic_distribution", "The Service's `trafficDistribution`.", "PreferClose", "PreferSameZone", "PreferSameNode")
	preStop       = wholeSeconds("pre_stop", "How long a replica keeps serving after it is told to stop. By default it stops at once.", 0, time.Minute)
	grace         = wholeSeconds("grace", "How long a replica may take to stop, including `pre_stop`. The default is 30s.", time.Second, time.Hour)
	redisImage    = schema.String("redis_image", "The server's image for the protocol `redis`. "+
		"The default is `VLAB_REDIS_IMAGE` if that variable is set, and otherwise `"+defaultRedis+"`.").
		Check(images.CheckRef)

	probePeriod    = wholeSeconds("period", "The time between two probes. The default is 1s for readiness and 2s for liveness.", time.Second, time.Minute)
	probeThreshold = schema.Int("failure_threshold", "How many probes must fail in a row. The default is 3.", 1, 100)
	probeTimeout   = wholeSeconds("timeout", "How long a probe may take. The default is 1s.", time.Second, time.Minute)
	readiness      = probeBlock("readiness", "The replicas' readiness probe. A replica that fails it is taken out of the Service.")
	liveness       = probeBlock("liveness", "The replicas' liveness probe. A replica that fails it is restarted.")

	workloadBlock = &schema.Nested{Name: "workload", Body: schema.Block{
		Doc:    "The [workload](workloads.md) answers the clients. It is vlab's own server, a Redis server, or your Service. Its pods are called replicas.",
		Attrs:  []schema.Field{service, replicas, onFaultedNodes, trafficPolicy, topology, distribution, preStop, grace, redisImage, podLabels, podAnnotations, sidecar},
		Blocks: []*schema.Nested{readiness, liveness},
	}}
)

func probeBlock(name, doc string) *schema.Nested {
	return &schema.Nested{Name: name, Body: schema.Block{Doc: doc, Attrs: []schema.Field{probePeriod, probeThreshold, probeTimeout}}}
}

func wholeSeconds(name, doc string, least, most time.Duration) schema.Attr[time.Duration] {
	return schema.Duration(name, doc).Check(attr.Between(least, most)).Check(func(d time.Duration) error {
		if d%time.Second != 0 {
			return errors.New("it must be whole seconds")
		}
		return nil
	})
}

var (
	servicePattern = regexp.MustCompile(`^([a-z0-9-]{1,63})/([a-z0-9-]{1,63}):([a-z0-9-]{1,63})$`)
	portPattern    = regexp.MustCompile(`^[a-z0-9-]{1,63}$`)
)

func checkService(s string) error {
	parts := servicePattern.FindStringSubmatch(s)
	if parts == nil {
		return errors.New(`it must be namespace/name:port, such as "shop/web:80" or "shop/web:http"`)
	}
	return checkPort(parts[3])
}

func checkPort(s string) error {
	if n, err := strconv.Atoi(s); !errors.Is(err, strconv.ErrSyntax) && (n < 1 || n > 65535) {
		return errors.New("a port's number is from 1 to 65535")
	}
	if !portPattern.MatchString(s) {
		return errors.New(`it must be a port's number or name, such as 443 or "https"`)
	}
	return nil
}

// serviceOf returns the user's Service and its port, or nil.
func serviceOf(args *schema.Values) (name *kube.Name, port string) {
	parts := servicePattern.FindStringSubmatch(service.Get(workloadBlock.One(args)))
	if parts == nil {
		return nil, ""
	}
	return &kube.Name{Namespace: parts[1], Name: parts[2]}, parts[3]
}

// workloadOf reads the workload block. Where its replicas may run depends on the fault, and its ports on the clients.
func workloadOf(args *schema.Values, vip *balancer.VIP) workload.Spec {
	block := workloadBlock.One(args)
	probeOf := func(n *schema.Nested) predict.Probe {
		v := n.One(block)
		return predict.Probe{Period: probePeriod.Get(v), Timeout: probeTimeout.Get(v), FailureThreshold: probeThreshold.Get(v)}
	}
	users, _ := serviceOf(args)
	return workload.Spec{
		None: vip != nil && vip.OfAPI, Service: users, Redis: redisImage.Get(block), Replicas: replicas.Get(block), Local: trafficPolicy.Get(block) == local,
		Readiness: probeOf(readiness), Liveness: probeOf(liveness), PreStop: preStop.Get(block), Grace: grace.Get(block),
		AutoTopology: topology.IsSet(block), Distribution: distribution.Get(block),
		Labels: podLabels.Get(block), Annotations: podAnnotations.Get(block),
	}
}

// completeWorkload fills in the defaults that depend on other arguments or on the VIP, which may be nil.
func completeWorkload(args *schema.Values, vip *balancer.VIP) {
	block, ofAPI := workloadBlock.One(args), vip != nil && vip.OfAPI
	fill(onFaultedNodes, block, !ofAPI) // of a user's Service, that is all that a plan can know
	if ofAPI || service.IsSet(block) {
		return
	}
	fill(replicas, block, 2)
	fill(trafficPolicy, block, "Cluster")
	fill(grace, block, 30*time.Second)
	completeProbe(readiness.One(block), time.Second)
	completeProbe(liveness.One(block), 2*time.Second)
	if serverOf(args, vip) == redisServer {
		fill(redisImage, block, attr.FromEnvironment(block, redisImage, "VLAB_REDIS_IMAGE", defaultRedis))
	}
}

func completeProbe(block *schema.Values, period time.Duration) {
	fill(probePeriod, block, period)
	fill(probeThreshold, block, 3)
	fill(probeTimeout, block, time.Second)
}

// isLocal reports whether one of a cluster's manifests gives the user's Service, which may be nil, the policy Local.
func isLocal(users *kube.Name, cluster schema.Addr, in *plan.Lab) bool {
	return users != nil && slices.ContainsFunc(in.Residents(cluster), func(r *plan.Resource) bool {
		return slices.Contains(attr.LocalServices.Get(r.Computed), users.String())
	})
}

func checkWorkload(args *schema.Values, e experiment.Experiment) hcl.Diagnostics {
	block, vip := workloadBlock.One(args), e.VIP
	switch {
	case vip != nil && vip.OfAPI:
		return refuseInWorkload(block, nil, "A control-plane VIP has no workload",
			`Its clients ask the API server's /readyz. Remove the workload block, or in the mode "both" set vip = "services".`)
	case service.IsSet(block):
		diags := refuseInWorkload(block, []string{service.Name(), sidecar.Name()}, "Your Service brings its own workload",
			"vlab changes nothing in it. Set this in your manifest, or remove service.")
		return append(diags, checkStranding(block, service, e)...)
	}
	diags := slices.Concat(checkRouting(block, e), checkRedis(block, serverOf(args, vip) == redisServer), checkReplicaLabels(block))
	if preStop.Get(block) >= grace.Get(block) {
		diags = append(diags, block.Errorf(preStop, "The pause outlasts the grace period",
			"A replica is killed after %s. Make pre_stop shorter, or grace longer.", phrase.Duration(grace.Get(block))))
	}
	return diags
}

func fill[T any](a schema.Attr[T], block *schema.Values, fallback T) {
	if !a.IsSet(block) {
		a.Set(block, fallback)
	}
}

// argument is an attribute of any type.
type argument interface {
	schema.Field
	Name() string
	IsSet(*schema.Values) bool
}

// refuseInWorkload points at the first argument, other than some, that the user has given a value.
func refuseInWorkload(block *schema.Values, except []string, summary, advice string) hcl.Diagnostics {
	for _, v := range []*schema.Values{block, readiness.One(block), liveness.One(block)} {
		for _, f := range slices.Concat(workloadBlock.Body.Attrs, readiness.Body.Attrs) {
			if a := f.(argument); v.Given(a) && !slices.Contains(except, a.Name()) {
				return hcl.Diagnostics{v.Errorf(a, summary, "%s", advice)}
			}
		}
	}
	return nil
}

func checkRouting(block *schema.Values, e experiment.Experiment) hcl.Diagnostics {
	switch {
	case topology.IsSet(block) && distribution.IsSet(block):
		return hcl.Diagnostics{block.Errorf(distribution, "Two ways to route by zone", "Kubernetes ignores traffic_distribution beside topology. Set one of them.")}
	case topology.IsSet(block) && replicas.Get(block) < 2:
		return hcl.Diagnostics{block.Errorf(replicas, "Too few replicas for hints", "Kubernetes sets hints only with a replica for each of two or more zones.")}
	case trafficPolicy.Get(block) != local:
	case e.VIP == nil:
		return hcl.Diagnostics{block.Errorf(trafficPolicy, "A traffic policy needs a VIP", "It is the Service's externalTrafficPolicy. Put the cell on a load balancer.")}
	case topology.IsSet(block) || distribution.IsSet(block):
		return hcl.Diagnostics{block.Errorf(trafficPolicy, "The policy Local ignores zones", "It keeps each request on the holder. Remove it, or the routing by zone.")}
	case !onFaultedNodes.Get(block):
		return hcl.Diagnostics{block.Errorf(onFaultedNodes, "The holder needs a replica", "Under the policy Local, a node without a replica cannot have the VIP.")}
	}
	return checkStranding(block, trafficPolicy, e)
}

// checkStranding points at the argument that brings the policy Local.
func checkStranding(block *schema.Values, cause schema.Field, e experiment.Experiment) hcl.Diagnostics {
	if !e.Workload.Local || e.VIP == nil || e.VIP.Stranding == "" {
		return nil
	}
	return hcl.Diagnostics{block.Warnf(cause, "The holder may have no replica", "%s", e.VIP.Stranding)}
}

func checkRedis(block *schema.Values, spoken bool) hcl.Diagnostics {
	switch {
	case redisImage.IsSet(block) && !spoken:
		return hcl.Diagnostics{block.Errorf(redisImage, "The clients do not speak Redis", `Set protocol = "redis" in clients, or remove redis_image.`)}
	case spoken:
		if err := images.CheckRef(redisImage.Get(block)); err != nil {
			return hcl.Diagnostics{block.Errorf(nil, "Invalid VLAB_REDIS_IMAGE", "%s", phrase.Sentence(err))}
		}
	}
	return nil
}
