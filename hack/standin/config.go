//go:build linux

package main

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"time"
)

const (
	defaultARPInterval = 3 * time.Second
	minARPInterval     = 500 * time.Millisecond
)

type config struct {
	node          string
	interfaceName string
	leaseName     string
	leaseDuration time.Duration
	renewDeadline time.Duration
	retryPeriod   time.Duration
	arpInterval   time.Duration
}

// parseConfig reads kube-vip's environment variables and reports all their problems at once.
func parseConfig(getenv func(string) string) (config, error) {
	env := environment{get: getenv}

	// Ignoring a mode would yield a plausible measurement of something else.
	env.expect("vip_arp", true)
	env.expect("svc_enable", true)
	for _, name := range []string{
		"svc_election", "cp_enable", "bgp_enable", "vip_routingtable", "vip_wireguard",
		"vip_loseleadership", "vip_preserve_on_leadership_loss",
	} {
		env.expect(name, false)
	}
	if text := getenv("debounce_time"); text != "" {
		if d, err := time.ParseDuration(text); err != nil || d != 0 {
			env.failf("debounce_time=%s: the stand-in implements only debounce_time=0s", text)
		}
	}

	cfg := config{
		node:          env.required("vip_nodename"),
		interfaceName: env.required("vip_interface"),
		leaseName:     cmp.Or(getenv("svc_leasename"), "plndr-svcs-lock"),
		leaseDuration: env.duration("vip_leaseduration", time.Second, 15*time.Second),
		renewDeadline: env.duration("vip_renewdeadline", time.Second, 10*time.Second),
		retryPeriod:   env.duration("vip_retryperiod", time.Second, 2*time.Second),
		arpInterval:   env.duration("vip_arpRate", time.Millisecond, defaultARPInterval),
	}
	if cfg.arpInterval < minARPInterval {
		cfg.arpInterval = defaultARPInterval
	}
	return cfg, errors.Join(env.problems...)
}

// environment reads variables and collects what is wrong with them.
type environment struct {
	get      func(string) string
	problems []error
}

func (e *environment) failf(format string, args ...any) {
	e.problems = append(e.problems, fmt.Errorf(format, args...))
}

func (e *environment) required(name string) string {
	text := e.get(name)
	if text == "" {
		e.failf("%s is not set", name)
	}
	return text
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
