package record

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"vlab/schema"
)

// Setting is one that a series was measured with.
type Setting struct {
	// Of is the address of its block, and Name its path there, as in a plan.
	Of, Name string
	// Value has no quotes. It is empty if it may be a secret, or is too long for a line.
	Value string
}

// Settings returns what a reader needs to tell one series from another: the mode and the timers of the load balancer, whoever
// chose them, and what the user set on the cell and on its cluster. Several environments are configured alike, so the first
// stands for all. The images and the fault's target are left out, for the series names those itself.
func (s *Series) Settings() (all []Setting) {
	if len(s.Environments) == 0 {
		return nil
	}
	home := s.Environments[0].String()
	if cluster, isBalancer := s.Inputs[home]["cluster"]; isBalancer {
		all, home = s.balancerSettings(home), cluster
	}
	return slices.Concat(all, s.chosenSettings(s.Address.String()), s.clusterSettings(home))
}

// BalancerSetting returns one of the load balancer's settings as a plan writes it, such as "5s" for "lease_duration".
func (s *Series) BalancerSetting(name string) (text string, ok bool) {
	if len(s.Environments) == 0 {
		return "", false
	}
	addr := s.Environments[0].String()
	if text, ok = s.Inputs[addr][name]; !ok {
		text, ok = s.Derived[addr][name]
	}
	return text, ok
}

// ClientsSetting returns one of a group of clients as a plan writes it, such as "20ms" for "every". It is empty if it is not set.
func (s *Series) ClientsSetting(group, name string) string {
	settings := s.Inputs[s.Address.String()]
	for path, value := range settings {
		if block, ok := strings.CutSuffix(path, ".name"); ok && strings.HasPrefix(block, "clients") && value == `"`+group+`"` {
			return settings[block+"."+name]
		}
	}
	return settings["clients."+name]
}

func (s *Series) balancerSettings(addr string) (all []Setting) {
	governing := []string{
		"mode", "election", "lease_duration", "renew_deadline", "retry_period", "arp_interval", "longest_takeover",
		"bgp.hold_time", "bgp.keepalive", "bgp.bfd", "memberlist", "memberlist.ProbeInterval", "memberlist.SuspicionMult", "version", "ip_family",
	}
	_, elects := s.BalancerSetting("lease_duration")
	for _, name := range governing {
		if text, ok := s.BalancerSetting(name); ok && (name != "election" || elects) {
			all = append(all, setting(addr, name, text))
		}
	}
	return append(all, slices.DeleteFunc(s.chosenSettings(addr), func(s Setting) bool { return !strings.HasPrefix(s.Name, "env[") })...)
}

// workerPath matches a worker block of a cluster, and what follows it.
var workerPath = regexp.MustCompile(`^worker\[("[^"]*")\](.*)$`)

// clusterSettings counts the worker blocks, and leaves out a zone that is named like its node, as it is by default.
func (s *Series) clusterSettings(addr string) (all []Setting) {
	workers := map[string]bool{}
	for path := range s.Inputs[addr] {
		if m := workerPath.FindStringSubmatch(path); m != nil {
			workers[m[1]] = true
		}
	}
	if len(workers) > 0 {
		all = append(all, Setting{addr, "workers", strconv.Itoa(len(workers))})
	}
	return append(all, slices.DeleteFunc(s.chosenSettings(addr), func(s Setting) bool {
		m := workerPath.FindStringSubmatch(s.Name)
		return m != nil && m[2] == ".zone" && m[1] == strconv.Quote(s.Value)
	})...)
}

// namedElsewhere matches the inputs that say what ran where, and not how.
var namedElsewhere = regexp.MustCompile(`^(id|content|rendered|name|on(\[.*)?|node_image|workload\.redis_image|fault\[.*\]\.(node|nodes|zone))$`)

func (s *Series) chosenSettings(addr string) (all []Setting) {
	inputs, paths := s.Inputs[addr], s.Chosen[addr]
	if s.Chosen == nil {
		paths = slices.DeleteFunc(slices.Sorted(maps.Keys(inputs)), func(path string) bool { return s.wasDefault(path, inputs[path]) })
	}
	for _, path := range paths {
		if text, ok := inputs[path]; ok && text != "{}" && !namedElsewhere.MatchString(path) {
			all = append(all, setting(addr, path, text))
		}
	}
	return all
}

// wasDefault is for a series that does not say what the user set. It knows the defaults of the release that wrote format 1,
// and must not follow today's. A fault's arguments all count as set.
func (s *Series) wasDefault(path, text string) bool {
	if path == "clients.from" {
		_, hasVIP := s.BalancerSetting("cluster")
		return text == map[bool]string{true: `"outside"`, false: `"nodes"`}[hasVIP]
	}
	return text == map[string]string{
		"control_planes": "1", "kube_proxy_mode": `"iptables"`, "vip": `"services"`,
		"clients.by": `"address"`, "clients.connection": `"new"`, "clients.count": "3", "clients.every": "20ms", "clients.protocol": `"http"`, "clients.timeout": "1s",
		"workload.grace": "30s", "workload.on_faulted_nodes": "true", "workload.replicas": "2", "workload.traffic_policy": `"Cluster"`,
		"workload.liveness.failure_threshold": "3", "workload.liveness.period": "2s", "workload.liveness.timeout": "1s",
		"workload.readiness.failure_threshold": "3", "workload.readiness.period": "1s", "workload.readiness.timeout": "1s",
	}[path]
}

// opaque matches a digest, which also stands for a sensitive value, and several lines.
var opaque = regexp.MustCompile(`sha256:|[0-9a-f]{32}|\\n`)

func setting(addr, name, text string) Setting {
	const longest = 60
	if len(text) > longest || opaque.MatchString(text) || text == schema.UnknownText || MayBeCredential(name) {
		return Setting{addr, name, ""}
	}
	if bare, err := strconv.Unquote(text); err == nil && bare != "" {
		text = bare
	}
	return Setting{addr, name, text}
}
