package kubevip

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"

	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"

	"vlab/internal/balancer/kubevip"
	"vlab/schema"
)

// setting is a value that kube-vip starts with.
type setting struct {
	text string
	// secret values come from a Secret and sensitive ones from a sensitive text. Neither is ever shown.
	secret, sensitive bool
	// opaque values are known only to the kubelet.
	opaque bool
}

func (s setting) String() string {
	switch {
	case s.secret || s.sensitive:
		return schema.SensitiveText
	case s.opaque:
		return "(from the pod)"
	case s.text == "":
		return none
	default:
		return strconv.Quote(s.text)
	}
}

// settings are what kube-vip 1.2.3 makes of its flags, defaults and environment.
type settings struct {
	// variables is the container's environment.
	variables map[string]setting
	// effective goes by the variables' names, whichever way a value was set.
	effective map[string]setting
}

func (s settings) markSensitive() {
	for name, value := range s.effective {
		if value.text != "" {
			value.sensitive = true
			s.effective[name] = value
		}
	}
}

// Two flags have no variable that works in their place.
const (
	electionType = "--leaderElectionType"
	configFile   = "config_file"
)

// option is a flag that bears on the lab, with its variable and its default.
type option struct{ variable, flag, fallback string }

func options() []option {
	return []option{
		{"vip_arp", "arp", "false"}, {"bgp_enable", "bgp", "false"}, {"vip_routingtable", "table", "false"}, {"vip_wireguard", "wireguard", "false"},
		{"cp_enable", "controlplane", "false"}, {"svc_enable", "services", "false"}, {"svc_election", "servicesElection", "false"},
		{"vip_leaseduration", "leaseDuration", "15"}, {"vip_renewdeadline", "leaseRenewDuration", "10"}, {"vip_retryperiod", "leaseRetry", "2"},
		{"vip_leasename", "leaseName", kubevip.ControlPlaneLease}, {"svc_leasename", "servicesLeaseName", kubevip.ServicesLease},
		{"vip_interface", "interface", ""}, {"vip_servicesinterface", "serviceInterface", ""},
		{"address", "address", ""}, {"vip_address", "vip", ""}, {"vip_subnet", "vipSubnet", ""}, {"vip_ddns", "ddns", "false"}, {"port", "port", "6443"},
		{"cp_namespace", "namespace", kubevip.Namespace}, {"lb_class_name", "lbClassName", kubevip.LoadBalancerClass},
		{nodeNameVariable, "nodeName", ""}, {electionType, "leaderElectionType", "kubernetes"}, {configFile, "config-file", ""},
	}
}

// lookup returns the entries of a ConfigMap or a Secret in the same file.
type lookup func(kind, name string) (map[string]string, bool)

func readSettings(c *corev1.Container, find lookup) (s settings, err error) {
	if s.variables, err = readVariables(c, find); err != nil {
		return s, err
	}
	if s.effective, err = readFlags(slices.Concat(c.Command, c.Args), s.variables); err != nil {
		return s, err
	}
	s.effective["vip_arpRate"] = setting{text: "3000"}
	set := func(name string) bool { return s.variables[name].text != "" || s.variables[name].opaque }
	for name, value := range s.variables {
		// kube-vip takes an empty variable for none, and reads these only beside svc_enable.
		if set(name) && (set("svc_enable") || !slices.Contains([]string{"svc_election", "svc_leasename", "lb_class_name"}, name)) {
			s.effective[name] = value
		}
	}
	if class, ok := s.variables["lb_class_name"]; ok { // of this one, empty is a value
		s.effective["lb_class_name"] = class
	}
	return s, nil
}

func readVariables(c *corev1.Container, find lookup) (map[string]setting, error) {
	variables := map[string]setting{}
	missing := func(what string, optional *bool) error {
		if optional != nil && *optional {
			return nil
		}
		return fmt.Errorf("its environment comes from %s, which is not in the same file. Add that, so that vlab can read it", what)
	}
	var errs []error
	for _, from := range c.EnvFrom {
		kind, name, optional := "", "", new(true)
		if ref := from.ConfigMapRef; ref != nil {
			kind, name, optional = "ConfigMap", ref.Name, ref.Optional
		} else if ref := from.SecretRef; ref != nil {
			kind, name, optional = "Secret", ref.Name, ref.Optional
		}
		data, ok := find(kind, name)
		if !ok {
			errs = append(errs, missing("the "+kind+" "+name, optional))
		}
		for key, text := range data {
			variables[from.Prefix+key] = setting{text: text, secret: kind == "Secret"}
		}
	}
	take := func(variable, kind, name, key string, optional *bool) {
		data, _ := find(kind, name)
		if text, ok := data[key]; ok {
			variables[variable] = setting{text: text, secret: kind == "Secret"}
		} else {
			errs = append(errs, missing("the key "+key+" of the "+kind+" "+name, optional))
		}
	}
	for _, v := range c.Env {
		switch from := v.ValueFrom; {
		case from == nil:
			variables[v.Name] = expand(v.Value, variables)
		case from.ConfigMapKeyRef != nil:
			take(v.Name, "ConfigMap", from.ConfigMapKeyRef.Name, from.ConfigMapKeyRef.Key, from.ConfigMapKeyRef.Optional)
		case from.SecretKeyRef != nil:
			take(v.Name, "Secret", from.SecretKeyRef.Name, from.SecretKeyRef.Key, from.SecretKeyRef.Optional)
		default:
			variables[v.Name] = setting{opaque: true}
		}
	}
	return variables, errors.Join(errs...)
}

var reference = regexp.MustCompile(`\$\$|\$\([^)]*\)`)

// expand replaces $(NAME) as the kubelet does.
func expand(text string, variables map[string]setting) (s setting) {
	s.text = reference.ReplaceAllStringFunc(text, func(match string) string {
		if match == "$$" {
			return "$"
		}
		value, ok := variables[match[len("$("):len(match)-1]]
		if !ok {
			return match
		}
		s.secret, s.opaque = s.secret || value.secret, s.opaque || value.opaque
		return value.text
	})
	return s
}

func readFlags(args []string, variables map[string]setting) (map[string]setting, error) {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.ParseErrorsAllowlist.UnknownFlags = true
	flags.SetOutput(io.Discard)
	texts := map[string]*string{}
	for _, o := range options() {
		short := ""
		if o.flag == "namespace" {
			short = "n"
		}
		if texts[o.variable] = flags.StringP(o.flag, short, o.fallback, ""); o.fallback == "false" {
			flags.Lookup(o.flag).NoOptDefVal = "true"
		}
	}
	if err := flags.Parse(args); err != nil {
		return nil, errors.New("kube-vip would not start with its args: a flag lacks its value, or is malformed")
	}
	values := map[string]setting{}
	for variable, text := range texts {
		values[variable] = expand(*text, variables)
	}
	return values, nil
}

// enabled reads a switch.
func (s settings) enabled(name string) (bool, error) {
	value := s.effective[name]
	on, err := strconv.ParseBool(value.text)
	if err != nil || value.opaque {
		return false, fmt.Errorf("%s is %s, and must be true or false", name, value)
	}
	return on, nil
}

// serves reports whether kube-vip is switched on for a mode.
func (s settings) serves(mode string) bool {
	name := "svc_enable"
	if mode == controlPlaneMode {
		name = "cp_enable"
	}
	on, _ := s.enabled(name) // checkSupported refuses what cannot be read
	return on
}

// checkSupported refuses all but ARP with Kubernetes' election, which is what vlab can observe.
func (s settings) checkSupported() error {
	for _, other := range [][2]string{{"bgp_enable", "BGP"}, {"vip_routingtable", "routing-table"}, {"vip_wireguard", "WireGuard"}} {
		if on, err := s.enabled(other[0]); err != nil {
			return err
		} else if on {
			return fmt.Errorf("it is in %s mode (%s), and vlab measures ARP mode only", other[1], other[0])
		}
	}
	for _, name := range []string{"vip_arp", "cp_enable", "svc_enable", "svc_election"} {
		if on, err := s.enabled(name); err != nil {
			return err
		} else if !on && name == "vip_arp" {
			return errors.New("it is not in ARP mode, which is all that vlab measures. Set vip_arp to true")
		}
	}
	switch election := s.effective[electionType]; {
	case election.text == "etcd":
		return errors.New("it holds its election in etcd (" + electionType + "), and vlab watches Kubernetes' Leases only")
	case s.effective[configFile] != setting{}:
		return errors.New("it takes settings from a config file, which vlab cannot read. Write them as env")
	}
	return nil
}
