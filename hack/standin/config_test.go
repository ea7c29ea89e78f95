//go:build linux

package main

import (
	"maps"
	"strings"
	"testing"
	"time"
)

type variables map[string]string

func parseWith(extra variables) (config, error) {
	env := variables{"vip_arp": "true", "svc_enable": "true", "vip_nodename": "west", "vip_interface": "eth0"}
	maps.Copy(env, extra)
	return parseConfig(func(name string) string { return env[name] })
}

func TestParseConfig(t *testing.T) {
	const s = time.Second
	defaults := config{"west", "eth0", "plndr-svcs-lock", 15 * s, 10 * s, 2 * s, 3 * s}
	tests := map[string]struct {
		env  variables
		want config
	}{
		"defaults":               {nil, defaults},
		"ARP interval too short": {variables{"vip_arpRate": "499"}, defaults},
		"modes switched off":     {variables{"svc_election": "false", "cp_enable": "false", "debounce_time": "0s"}, defaults},
		"everything set": {
			variables{"svc_leasename": "lock", "vip_leaseduration": "5", "vip_renewdeadline": "3", "vip_retryperiod": "1", "vip_arpRate": "500"},
			config{"west", "eth0", "lock", 5 * s, 3 * s, s, s / 2},
		},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			if got, err := parseWith(test.env); err != nil || got != test.want {
				t.Errorf("got %+v, %v; want %+v", got, err, test.want)
			}
		})
	}
}

func TestParseConfigNamesEveryProblem(t *testing.T) {
	bad := variables{
		"svc_election": "true", "cp_enable": "true", "bgp_enable": "perhaps", "vip_arp": "", "svc_enable": "false",
		"vip_nodename": "", "vip_interface": "", "vip_leaseduration": "15s", "debounce_time": "300ms",
	}
	_, err := parseWith(bad)
	if err == nil {
		t.Fatal("got no error")
	}
	for name := range bad {
		if !strings.Contains(err.Error(), name) {
			t.Errorf("the error does not name %s:\n%v", name, err)
		}
	}
}
