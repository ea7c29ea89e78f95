//go:build linux

package main

import (
	"maps"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

type variables map[string]string

func parseWith(extra variables, pod surroundings) (config, error) {
	env := variables{"vip_arp": "true", "svc_enable": "true"}
	maps.Copy(env, extra)
	return parseConfig(func(name string) string { return env[name] }, pod)
}

func defaults() config {
	return config{
		node: "west", kubeconfig: adminKubeconfig, port: "6443", services: true,
		controlPlaneLease: types.NamespacedName{Namespace: "kube-system", Name: "plndr-cp-lock"},
		servicesLease:     types.NamespacedName{Namespace: "kube-system", Name: "plndr-svcs-lock"},
		leaseDuration:     15 * time.Second, renewDeadline: 10 * time.Second, retryPeriod: 2 * time.Second,
		arpInterval: 3 * time.Second,
	}
}

func TestParseConfig(t *testing.T) {
	const s = time.Second
	tests := map[string]struct {
		env       variables
		namespace string
		change    func(*config)
	}{
		"defaults":               {},
		"ARP interval too short": {env: variables{"vip_arpRate": "499"}},
		"modes switched off":     {env: variables{"svc_election": "false", "cp_enable": "false", "debounce_time": "0s"}},
		"a usual DaemonSet": {
			env: variables{
				"port": "6443", "vip_nodename": "east", "vip_interface": "eth0", "dns_mode": "first", "dhcp_mode": "ipv4",
				"vip_leaderelection": "true", "vip_leasename": "plndr-cp-lock", "prometheus_server": ":2112",
			},
			change: func(c *config) { c.node, c.interfaceName = "east", "eth0" },
		},
		"timers": {
			env:    variables{"vip_leaseduration": "5", "vip_renewdeadline": "3", "vip_retryperiod": "1", "vip_arpRate": "500"},
			change: func(c *config) { c.leaseDuration, c.renewDeadline, c.retryPeriod, c.arpInterval = 5*s, 3*s, s, s/2 },
		},
		"an election for each Service": {env: variables{"svc_election": "true"}, change: func(c *config) { c.perService = true }},
		"sabotage":                     {env: variables{"standin_sabotage": "drop_address"}, change: func(c *config) { c.sabotage = dropAddress }},
		"the control plane": {
			env:    variables{"svc_enable": "", "cp_enable": "true", "address": vip, "vip_subnet": "32"},
			change: func(c *config) { c.services, c.controlPlane = false, addrs(vip)[0] },
		},
		"the Leases' namespaces": {
			env:       variables{"cp_namespace": "unused", "svc_leasename": "named/lock"},
			namespace: "own",
			change: func(c *config) {
				c.controlPlaneLease.Namespace = "own"
				c.servicesLease = types.NamespacedName{Namespace: "named", Name: "lock"}
			},
		},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			want := defaults()
			if test.change != nil {
				test.change(&want)
			}
			if got, err := parseWith(test.env, surroundings{"West", test.namespace}); err != nil || got != want {
				t.Errorf("got %+v, %v; want %+v", got, err, want)
			}
		})
	}
}

func TestParseConfigNamesEveryProblem(t *testing.T) {
	for _, bad := range []variables{
		{"bgp_enable": "true"},
		{"svc_election": "perhaps", "vip_arp": "", "svc_enable": "false", "vip_leaseduration": "15s"},
		{"cp_enable": "true", "address": "api.test", "svc_leasename": "plndr-cp-lock", "vip_subnet": "24", "debounce_time": "1s"},
		{"standin_sabotage": "never"},
	} {
		_, err := parseWith(bad, surroundings{})
		if err == nil {
			t.Fatalf("%v: got no error", bad)
		}
		for name := range bad {
			if !strings.Contains(err.Error(), name) {
				t.Errorf("the error does not name %s:\n%v", name, err)
			}
		}
	}
}
