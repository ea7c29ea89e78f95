package vip

import (
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/hashicorp/hcl/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"vlab/internal/balancer/custom"
	"vlab/internal/cluster"
	"vlab/plan"
	"vlab/providers/internal/vipaddress"
	"vlab/schema"
)

var (
	serviceType = schema.Enum("type", "The Service's type. With `LoadBalancer`, a controller of yours must write the VIP into the Service's status.",
		string(corev1.ServiceTypeClusterIP), string(corev1.ServiceTypeLoadBalancer)).Default(string(corev1.ServiceTypeClusterIP))
	externalIPs = schema.Bool("external_ips", "Whether to put the VIP in the Service's `externalIPs`. "+
		"The default is true, unless the type is `LoadBalancer`.")
	loadBalancerIP = schema.Bool("load_balancer_ip", "Whether to put the VIP in the Service's `loadBalancerIP`.")
	class          = schema.String("class", "The Service's `loadBalancerClass`.").Check(checkKey)
	annotations    = schema.Map("annotations", "The Service's annotations. "+
		"In a value, `{address}` and `{ipv6_address}` are replaced by the block's attributes of those names. "+
		"`{addresses}` is replaced by all VIPs, with a comma between them.", schema.String).Check(checkAnnotations)
	serviceLabels = schema.Map("labels", "The Service's labels.", schema.String).Check(checkLabels)

	serviceBlock = &schema.Nested{Name: "service", Body: schema.Block{
		Doc:   "Says how the Service that vlab creates for a cell asks for the VIP.",
		Attrs: []schema.Field{serviceType, externalIPs, loadBalancerIP, class, annotations, serviceLabels},
	}}

	// mark matches what looks like one, and no JSON.
	mark = regexp.MustCompile(`\{[a-z0-9_]+\}`)
)

func checkKey(key string) error {
	if len(validation.IsQualifiedName(key)) > 0 {
		return fmt.Errorf(`%q is no name that Kubernetes takes here, such as "example.com/name"`, key)
	}
	return nil
}

func checkAnnotations(all map[string]string) error {
	for _, key := range slices.Sorted(maps.Keys(all)) {
		if err := checkKey(key); err != nil {
			return err
		}
		for _, found := range mark.FindAllString(all[key], -1) {
			if found != custom.AddressMark && found != custom.IPv6AddressMark && found != custom.AddressesMark {
				return fmt.Errorf("%s stands for nothing: write %s, %s or %s", found, custom.AddressMark, custom.IPv6AddressMark, custom.AddressesMark)
			}
		}
	}
	return nil
}

func checkLabels(all map[string]string) error {
	for _, key := range slices.Sorted(maps.Keys(all)) {
		if err := checkKey(key); err != nil {
			return err
		}
		if len(validation.IsValidLabelValue(all[key])) > 0 {
			return fmt.Errorf("%q is no value that a label can have", all[key])
		}
	}
	return nil
}

func serviceOf(args *schema.Values) custom.Service {
	block := serviceBlock.One(args)
	s := custom.Service{
		Type: corev1.ServiceType(serviceType.Get(block)), Class: class.Get(block), Annotations: annotations.Get(block), Labels: serviceLabels.Get(block),
		ExternalIPs: externalIPs.Get(block), LoadBalancerIP: loadBalancerIP.Get(block),
	}
	if !externalIPs.IsSet(block) {
		s.ExternalIPs = s.Type != corev1.ServiceTypeLoadBalancer
	}
	return s
}

func checkService(r *plan.Resource) (diags hcl.Diagnostics) {
	block, s, family := serviceBlock.One(r.Args), serviceOf(r.Args), vipaddress.FamilyOf(r)
	const needsType = `Set type = "LoadBalancer", or remove %s.`
	switch balanced := s.Type == corev1.ServiceTypeLoadBalancer; {
	case !balanced && !s.ExternalIPs:
		diags = append(diags, block.Errorf(externalIPs, "The Service would not get the VIP", needsType, externalIPs.Name()))
	case !balanced && s.Class != "":
		diags = append(diags, block.Errorf(class, "Only for the type LoadBalancer", needsType, class.Name()))
	case !balanced && s.LoadBalancerIP:
		diags = append(diags, block.Errorf(loadBalancerIP, "Only for the type LoadBalancer", needsType, loadBalancerIP.Name()))
	case s.LoadBalancerIP && family == cluster.Dual:
		diags = append(diags, block.Errorf(loadBalancerIP, "One field for two VIPs",
			"loadBalancerIP takes one address. Ask with an annotation that has %s, or set ip_family.", custom.AddressesMark))
	}
	for _, key := range slices.Sorted(maps.Keys(s.Annotations)) {
		if family == cluster.IPv4 && slices.Contains(mark.FindAllString(s.Annotations[key], -1), custom.IPv6AddressMark) {
			diags = append(diags, block.Errorf(annotations, "No VIP in IPv6", "%s has only IPv4. In %s, write %s.", r.Addr, key, custom.AddressMark))
		}
	}
	return diags
}
