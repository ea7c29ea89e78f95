package kubevip

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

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
	// field is the part of the pod that the value comes from, so that only the kubelet knows it.
	field string
}

func (s setting) String() string {
	switch {
	case s.secret || s.sensitive:
		return schema.SensitiveText
	case s.field != "":
		return "(from the pod)"
	case s.text == "":
		return none
	default:
		return strconv.Quote(s.text)
	}
}

func (s setting) isSet() bool { return s.text != "" || s.field != "" }

// is reports whether the value is known to be that text, or a switch in the same position.
func (s setting) is(text string) bool {
	if want, err := strconv.ParseBool(text); err == nil && len(text) > 1 {
		on, err := strconv.ParseBool(cmp.Or(s.text, "false"))
		return s.field == "" && on == want && err == nil
	}
	return s.field == "" && s.text == text
}

// unfilled returns an error if the value has a placeholder, which Kubernetes would pass on as it is.
func (s setting) unfilled(name string) error {
	if strings.Contains(s.text, "${") || strings.Contains(s.text, "{{") {
		return fmt.Errorf("%s is %s, with a placeholder. Fill it in first, as clusterctl generate or envsubst does", name, s)
	}
	return nil
}

// The settings that more than one file here names. Some flags have no variable that works in their place.
const (
	apiEnable, servicesEnable = "cp_enable", "svc_enable"
	servicesElection          = "svc_election"
	className                 = "lb_class_name"
	nodeName                  = "vip_nodename"
	kubeconfigFile            = "k8s_config_file"
	electionType, configFile  = "--leaderElectionType", "config_file"
	loadBalancing             = "lb_enable"
	preserve                  = "vip_preserve_on_leadership_loss"
	debounceFlag, debounce    = "--debounceTime", "debounce_time"
)

// option is a flag that bears on the lab, with its variable.
type option struct {
	variable, flag string
	isSwitch       bool
}

var options = []option{
	{arpEnable, "arp", true}, {bgpEnable, "bgp", true}, {"vip_routingtable", "table", true}, {"vip_wireguard", "wireguard", true},
	{apiEnable, "controlplane", true}, {servicesEnable, "services", true}, {servicesElection, "servicesElection", true},
	{"vip_ddns", "ddns", true}, {"cp_detect", "autodetectcp", true}, {loadBalancing, "enableLoadBalancer", true},
	{preserve, "preserveVipOnLeadershipLoss", true}, {debounceFlag, "debounceTime", false},
	{"vip_leaseduration", "leaseDuration", false}, {"vip_renewdeadline", "leaseRenewDuration", false}, {"vip_retryperiod", "leaseRetry", false},
	{"vip_leasename", "leaseName", false}, {"svc_leasename", "servicesLeaseName", false}, {"cp_namespace", "namespace", false},
	{"vip_interface", "interface", false}, {"vip_servicesinterface", "serviceInterface", false},
	{"address", "address", false}, {"vip_address", "vip", false}, {"port", "port", false}, {"lb_port", "lbPort", false},
	{className, "lbClassName", false}, {nodeName, "nodeName", false}, {kubeconfigFile, "k8sConfigPath", false},
	{electionType, "leaderElectionType", false}, {configFile, "config-file", false},
	{leaderElection, "leaderElection", true}, {maskVariable, "vipSubnet", false}, {oldMaskVariable, "cidr", false},
	{holdVariable, "bgpHoldTimer", false}, {keepaliveVariable, "bgpKeepAliveInterval", false}, {healthCheck, "controlPlaneHealthCheckAddress", false},
	{"bgp_routerid", "bgpRouterID", false}, {"bgp_sourceif", "sourceIF", false}, {"bgp_sourceip", "sourceIP", false},
	{"annotation", "annotations", false}, {"zebra_enable", "zebra", true}, {peersFlag, "bgppeers", false}, {passwordFlag, "peerPass", false},
}

// settings are what a release of kube-vip makes of its flags and its environment.
type settings struct {
	// Both go by the variables' names.
	variables, flags map[string]setting
	release          kubevip.Release
}

func readSettings(c *corev1.Container, find lookup) (s settings, err error) {
	if s.variables, err = readVariables(c, find); err != nil {
		return s, err
	}
	s.flags, err = readFlags(slices.Concat(c.Command, c.Args), s.variables)
	return s, err
}

func readFlags(args []string, variables map[string]setting) (map[string]setting, error) {
	values := map[string]setting{}
	if !slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "-") }) {
		return values, nil // declaring the flags would take longer than the rest of a check
	}
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.ParseErrorsAllowlist.UnknownFlags = true
	flags.SetOutput(io.Discard)
	for _, o := range options {
		note := func(text string) error {
			value := expand(text, variables)
			// Unlike a variable, a flag may be octal or hexadecimal.
			if n, err := strconv.ParseInt(value.text, 0, 32); err == nil && isTimer(o.variable) {
				value.text = strconv.FormatInt(n, 10)
			}
			value.secret = value.secret || o.variable == peersFlag || o.variable == passwordFlag
			if earlier := values[o.variable].text; o.variable == peersFlag && earlier != "" { // that one adds up
				value.text = earlier + "," + value.text
			}
			values[o.variable] = value
			return nil
		}
		switch {
		case o.isSwitch:
			flags.BoolFunc(o.flag, "", note)
		case o.flag == "namespace":
			flags.FuncP(o.flag, "n", "", note)
		default:
			flags.Func(o.flag, "", note)
		}
	}
	if err := flags.Parse(args); err != nil {
		return nil, errors.New("kube-vip would not start with its args: a flag lacks its value, or is malformed")
	}
	return values, nil
}

func (s settings) markSensitive() {
	for _, values := range []map[string]setting{s.variables, s.flags} {
		for name, value := range values {
			value.sensitive = value.text != ""
			values[name] = value
		}
	}
}

// readsVariable reports whether kube-vip would look at a variable. It reads some only beside svc_enable.
func (s settings) readsVariable(name string) bool {
	nested := slices.Contains([]string{servicesElection, "svc_leasename", "svc_namespace", className}, name)
	return s.release.Reads(name) && (!nested || s.variables[servicesEnable].isSet())
}

// lookUp returns a setting unless it is left to its default. kube-vip takes an empty variable for none, except for the class.
func (s settings) lookUp(name string) (value setting, found bool) {
	if value, found = s.variables[name]; found && s.readsVariable(name) && (value.isSet() || name == className) {
		return value, true
	}
	if value, found = s.flags[name]; found && s.release.Reads(name) {
		return value, true
	}
	return setting{}, false
}

func (s settings) get(name string) setting {
	value, _ := s.lookUp(name)
	return value
}

// on reads a switch that checkSupported has seen.
func (s settings) on(name string) bool { return s.get(name).is("true") }

// serves reports whether kube-vip is switched on for a mode, or for one half of both.
func (s settings) serves(mode string) bool {
	return mode != servicesMode && s.on(apiEnable) || mode != controlPlaneMode && s.on(servicesEnable)
}

// checkSupported refuses all but ARP and BGP with Kubernetes' election, which is what vlab can observe.
func (s settings) checkSupported() error {
	for _, other := range [][2]string{{"vip_routingtable", "routing-table"}, {"vip_wireguard", "WireGuard"}} {
		if s.on(other[0]) {
			return fmt.Errorf("it is in %s mode (%s), and vlab measures ARP and BGP only", other[1], other[0])
		}
	}
	for _, o := range options {
		if value := s.get(o.variable); o.isSwitch && !value.is("true") && !value.is("false") {
			return cmp.Or(value.unfilled(o.variable), fmt.Errorf("%s is %s, and must be true or false", o.variable, value))
		}
	}
	switch {
	case s.get(configFile).isSet():
		return errors.New("it takes settings from a config file, which vlab cannot read. Write them as env")
	case s.get(electionType).is("etcd"):
		return errors.New("it holds its election in etcd (" + electionType + "), and vlab watches Kubernetes' Leases only")
	}
	return nil
}

// checkUnambiguous refuses what is left to fill in, and a flag that may beat a variable.
func (s settings) checkUnambiguous() error {
	for _, values := range []map[string]setting{s.variables, s.flags} {
		for _, name := range slices.Sorted(maps.Keys(values)) {
			if value := values[name]; !value.secret { // a password may have any character
				if err := value.unfilled(name); err != nil {
					return err
				}
			}
		}
	}
	for _, o := range options {
		flag, found := s.flags[o.variable]
		if !found {
			continue
		}
		if value := s.get(o.variable); s.release.FlagsMayWin && value != flag && !value.is(flag.text) && !flag.is(value.text) {
			return fmt.Errorf("--%s is %s and %s is %s. The variable wins up to %s, and in later releases the flag may. Remove one, or set version",
				o.flag, flag, o.variable, value, kubevip.LastRead)
		}
	}
	return nil
}
