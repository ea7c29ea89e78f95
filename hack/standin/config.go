//go:build linux

package main

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

const (
	defaultARPInterval = 3 * time.Second
	minARPInterval     = 500 * time.Millisecond
)

const useRealOne = "Set KUBE_VIP_BINARY to a static kube-vip, or give the block an image"

type config struct {
	node          string
	interfaceName string // empty for that of the default route
	kubeconfig    string // used if it exists
	port          string // of the API server

	controlPlane      netip.Addr // the API servers' VIP; invalid without cp_enable
	controlPlaneLease types.NamespacedName
	services          bool
	perService        bool
	servicesLease     types.NamespacedName

	leaseDuration time.Duration
	renewDeadline time.Duration
	retryPeriod   time.Duration
	arpInterval   time.Duration

	sabotage sabotage
}

// surroundings are where kube-vip looks for what its environment leaves out.
type surroundings struct {
	hostname  string
	namespace string // the service account's; a static pod has none
}

// parseConfig reads kube-vip's environment variables and reports all their problems at once.
func parseConfig(getenv func(string) string, pod surroundings) (config, error) {
	env := environment{get: getenv}
	env.refuseOtherModes()

	namespace := cmp.Or(pod.namespace, getenv("cp_namespace"), metav1.NamespaceSystem)
	cfg := config{
		node:              strings.ToLower(cmp.Or(getenv("vip_nodename"), pod.hostname)),
		interfaceName:     getenv("vip_interface"),
		kubeconfig:        adminKubeconfig,
		port:              cmp.Or(getenv("port"), "6443"),
		controlPlaneLease: env.lease("vip_leasename", namespace, "plndr-cp-lock"),
		services:          env.flag("svc_enable"),
		perService:        env.flag("svc_election"),
		servicesLease:     env.lease("svc_leasename", namespace, "plndr-svcs-lock"),
		leaseDuration:     env.duration("vip_leaseduration", time.Second, 15*time.Second),
		renewDeadline:     env.duration("vip_renewdeadline", time.Second, 10*time.Second),
		retryPeriod:       env.duration("vip_retryperiod", time.Second, 2*time.Second),
		arpInterval:       env.duration("vip_arpRate", time.Millisecond, defaultARPInterval),
		sabotage:          env.sabotage("standin_sabotage"),
	}
	if cfg.arpInterval < minARPInterval {
		cfg.arpInterval = defaultARPInterval
	}
	switch {
	case env.flag("cp_enable"):
		text := cmp.Or(getenv("address"), getenv("vip_address"))
		if cfg.controlPlane, _ = netip.ParseAddr(text); !cfg.controlPlane.Is4() {
			env.failf("address=%s: with cp_enable=true, the stand-in needs one IPv4 address. %s", text, useRealOne)
		}
		if cfg.services && !cfg.perService && cfg.servicesLease == cfg.controlPlaneLease {
			env.failf("svc_leasename=%s: the stand-in cannot share the control plane's Lease", cfg.servicesLease.Name)
		}
	case !cfg.services:
		env.failf("nothing to do: set svc_enable=true or cp_enable=true")
	}
	return cfg, errors.Join(env.problems...)
}

// refuseOtherModes reports what the stand-in lacks. To ignore it would yield a plausible measurement of something else.
func (e *environment) refuseOtherModes() {
	if e.flag("bgp_enable") {
		e.failf("bgp_enable=%s: the stand-in speaks no BGP. %s", e.get("bgp_enable"), useRealOne)
	} else {
		e.expect("vip_arp", true)
	}
	for _, name := range []string{
		"vip_routingtable", "vip_wireguard", "lb_enable", "lb_class_only", "cp_detect", "vip_ddns",
		"vip_loseleadership", "vip_preserve_on_leadership_loss",
	} {
		e.expect(name, false)
	}
	for _, only := range []struct{ name, value string }{
		{"vip_subnet", "32"}, {"lb_class_name", loadBalancerClass}, {"k8s_config_file", adminKubeconfig},
		{"kubernetes_addr", ""}, {"svc_namespace", ""}, {"vip_servicesinterface", ""},
	} {
		if text := e.get(only.name); text != "" && text != only.value {
			e.failf("%s=%s: the stand-in implements only %s=%q", only.name, text, only.name, only.value)
		}
	}
	if text := e.get("debounce_time"); text != "" {
		if d, err := time.ParseDuration(text); err != nil || d != 0 {
			e.failf("debounce_time=%s: the stand-in implements only debounce_time=0s", text)
		}
	}
}

// environment reads variables and collects what is wrong with them.
type environment struct {
	get      func(string) string
	problems []error
}

func (e *environment) failf(format string, args ...any) {
	e.problems = append(e.problems, fmt.Errorf(format, args...))
}

// lease reads the name of a Lease, which may begin with a namespace and a slash.
func (e *environment) lease(name, namespace, unset string) types.NamespacedName {
	text := cmp.Or(e.get(name), unset)
	if before, after, found := strings.Cut(text, "/"); found {
		namespace, text = before, after
	}
	return types.NamespacedName{Namespace: namespace, Name: text}
}

// flag reads a switch. Unset means false.
func (e *environment) flag(name string) bool {
	on, err := strconv.ParseBool(cmp.Or(e.get(name), "false"))
	if err != nil {
		e.failf("%s=%s: want true or false", name, e.get(name))
	}
	return on
}

// expect checks a switch that the stand-in implements in one position only. Unset means false.
func (e *environment) expect(name string, want bool) {
	text := cmp.Or(e.get(name), "false")
	if got, err := strconv.ParseBool(text); err != nil || got != want {
		e.failf("%s=%s: the stand-in implements only %s=%t", name, text, name, want)
	}
}

// duration reads a whole number of units.
func (e *environment) duration(name string, unit, unset time.Duration) time.Duration {
	text := e.get(name)
	if text == "" {
		return unset
	}
	n, err := strconv.ParseInt(text, 10, 32)
	if err != nil {
		e.failf("%s=%s: want a whole number, in units of %s", name, text, unit)
	}
	return time.Duration(n) * unit
}
