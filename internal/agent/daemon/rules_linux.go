package daemon

import (
	"bytes"
	"context"
	"encoding/hex"
	"fmt"
	"net"
	"net/netip"
	"os"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"
	"unsafe"

	"vlab/internal/agent"
)

// ruleset is where kube-proxy keeps a Service's endpoints, in one of its modes and one family.
type ruleset struct {
	// follow calls changed whenever the rules may have.
	follow func(ctx context.Context, changed func(), fail func(error)) error
	dump   func() ([]byte, error)
	// find returns the addresses in a Service's part of a dump.
	find func(dump string, of service) []string
}

// service is one family's half of a Service.
type service struct {
	name      string
	clusterIP netip.Addr
}

func rulesetOf(on node, mode string, ipv6 bool) (ruleset, error) {
	command := func(args ...string) func() ([]byte, error) {
		return func() ([]byte, error) { return on.output(agent.Action{Command: args}) }
	}
	family, domain, level := "ip", syscall.AF_INET, syscall.IPPROTO_IP
	if ipv6 {
		family, domain, level = "ip6", syscall.AF_INET6, syscall.IPPROTO_IPV6
	}
	switch mode {
	case "nftables":
		return ruleset{followNFTables, command("nft", "list", "table", family, "kube-proxy"), inNFTables}, nil
	case "ipvs":
		read := func() ([]byte, error) { return os.ReadFile("/proc/net/ip_vs") }
		return ruleset{polling(read), read, inIPVS}, nil
	default:
		save := family + "tables-save"
		version, err := command(save, "--version")()
		set := ruleset{followNFTables, command(save, "-t", "nat"), inIPTables}
		if bytes.Contains(version, []byte("legacy")) {
			set.follow = polling(func() ([]byte, error) { return legacyNAT(domain, level) })
		}
		return set, err
	}
}

// serviceRules has the ruleset of each of a Service's families.
type serviceRules map[service]ruleset

func rulesOf(on node, of agent.Rules) (serviceRules, error) {
	rules := serviceRules{}
	for _, clusterIP := range of.ClusterIPs {
		set, err := rulesetOf(on, of.Mode, clusterIP.Is6())
		if err != nil {
			return nil, err
		}
		rules[service{of.Service, clusterIP}] = set
	}
	return rules, nil
}

// read returns the addresses that the rules have now, sorted. It is never nil, which JSON would take for no report.
func (r serviceRules) read() ([]string, error) {
	ips := []string{}
	for of, set := range r {
		dump, err := set.dump()
		if err != nil {
			return nil, err
		}
		ips = append(ips, set.find(string(dump), of)...)
	}
	slices.Sort(ips)
	return slices.Compact(ips), nil
}

func (a *daemon) readRules(of agent.Rules) ([]string, error) {
	rules, err := rulesOf(a.node, of)
	if err != nil {
		return nil, err
	}
	return rules.read()
}

// watchRules reports the addresses in a Service's rules, now and whenever they change. Reading them
// takes a while, so each report has the time of the change that set the reading off.
func (a *daemon) watchRules(ctx context.Context, of agent.Rules, fail func(error)) error {
	changes := make(chan agent.Time, 1)
	changed := func() {
		select {
		case changes <- a.clock.now():
		default:
		}
	}
	rules, err := rulesOf(a.node, of)
	if err != nil {
		return err
	}
	for _, set := range rules {
		if err := set.follow(ctx, changed, fail); err != nil {
			return err
		}
	}
	go a.reportRules(ctx, changes, rules.read)
	return nil
}

// reportRules reads the rules at once and after each change. It says so if they stay unreadable, and keeps trying.
func (a *daemon) reportRules(ctx context.Context, changes <-chan agent.Time, read func() ([]string, error)) {
	const tries, pause = 3, 200 * time.Millisecond
	var (
		last     *[]string
		failures int
	)
	for at := a.clock.now(); ctx.Err() == nil; {
		ips, err := read()
		if err != nil {
			if failures++; failures == tries {
				last = nil
				a.send(agent.Message{At: at, Unreadable: err.Error()})
			}
			if time.Sleep(pause); failures >= tries {
				at = a.clock.now()
			}
			continue
		}
		if failures = 0; last == nil || !slices.Equal(*last, ips) {
			last = &ips
			a.send(agent.Message{At: at, Rules: last})
		}
		select {
		case <-ctx.Done():
		case at = <-changes:
		}
	}
}

func followNFTables(_ context.Context, changed func(), fail func(error)) error {
	// Each commit ends with the message of a new generation.
	const group, newGeneration = 7, 10<<8 | 15
	commits := &syscall.SockaddrNetlink{Family: syscall.AF_NETLINK, Groups: 1 << (group - 1)}
	return listen(syscall.AF_NETLINK, syscall.NETLINK_NETFILTER, commits, fail, func(packet []byte) error {
		messages, _ := syscall.ParseNetlinkMessage(packet)
		if len(messages) == 0 || messages[len(messages)-1].Header.Type == newGeneration {
			changed()
		}
		return nil
	})
}

// polling follows rules that announce no change, by something that is cheap to read.
func polling(read func() ([]byte, error)) func(context.Context, func(), func(error)) error {
	return func(ctx context.Context, changed func(), _ func(error)) error {
		last, err := read()
		if err != nil {
			return err
		}
		go func() {
			ticker := time.NewTicker(10 * time.Millisecond)
			defer ticker.Stop()
			for ; ctx.Err() == nil; <-ticker.C {
				if now, _ := read(); !bytes.Equal(now, last) {
					last = now
					changed()
				}
			}
		}()
		return nil
	}
}

// legacyNAT returns the kernel's struct ipt_getinfo for the nat table, which has its size. That of IPv6 is alike.
func legacyNAT(domain, level int) ([]byte, error) {
	const getInfo = 64
	fd, err := syscall.Socket(domain, syscall.SOCK_RAW|syscall.SOCK_CLOEXEC, syscall.IPPROTO_RAW)
	if err != nil {
		return nil, err
	}
	defer syscall.Close(fd) //nolint:errcheck // nothing was written
	info := [84]byte{'n', 'a', 't'}
	size := uint32(len(info))
	_, _, errno := syscall.Syscall6(syscall.SYS_GETSOCKOPT, uintptr(fd), uintptr(level), getInfo, uintptr(unsafe.Pointer(&info)), uintptr(unsafe.Pointer(&size)), 0)
	if errno != 0 {
		return nil, fmt.Errorf("ask for the nat table: %w", errno)
	}
	return info[:], nil
}

// inIPTables reads comments such as "namespace/name:port -> 10.244.1.2:8080".
func inIPTables(dump string, of service) (ips []string) {
	rule := regexp.MustCompile(`(?m)^-A KUBE-SV[CL]-\S+ .*"` + regexp.QuoteMeta(of.name) + `(?::\S+)? -> ([^"]+)"`)
	for _, match := range rule.FindAllStringSubmatch(dump, -1) {
		ips = append(ips, addressesIn(match[1])...)
	}
	return ips
}

// inNFTables reads the rules that pick an endpoint in the Service's chains. Their form differs
// between versions, and all name the addresses.
func inNFTables(dump string, of service) (ips []string) {
	chain := regexp.MustCompile(`(?s)\tchain (?:service|local)-\w+-` + regexp.QuoteMeta(of.name) + `/.*?\n\t}`)
	for _, text := range chain.FindAllString(dump, -1) {
		for line := range strings.Lines(text) {
			if strings.Contains(line, "numgen") || strings.Contains(line, "dnat") {
				ips = append(ips, addressesIn(line)...)
			}
		}
	}
	return ips
}

var addressLike = regexp.MustCompile(`[0-9a-f]+[.:][0-9a-f.:]+`)

// addressesIn finds those in a rule. In a chain's name, kube-proxy writes IPv6 with dots.
func addressesIn(rule string) (ips []string) {
	for _, word := range addressLike.FindAllString(rule, -1) {
		withoutPort, _, _ := strings.Cut(word, ":")
		for _, text := range []string{withoutPort, strings.ReplaceAll(word, ".", ":")} {
			if ip, err := netip.ParseAddr(text); err == nil {
				ips = append(ips, ip.String())
			}
		}
	}
	return ips
}

// inIPVS reads "TCP  0A600001:0050 rr", and below it "  -> 0AF40102:1F90 Masq 1 0 0" for each endpoint.
// One that is stopping stays, with a weight of 0. IPv6 is in brackets, with all its digits.
func inIPVS(dump string, of service) (ips []string) {
	address := func(field string) netip.Addr {
		host, _, _ := net.SplitHostPort(field) // what is no address matches nothing
		raw, _ := hex.DecodeString(strings.ReplaceAll(host, ":", ""))
		ip, _ := netip.AddrFromSlice(raw)
		return ip
	}
	ours := false
	for line := range strings.Lines(dump) {
		switch fields := strings.Fields(line); {
		case len(fields) >= 2 && fields[0] != "->":
			ours = address(fields[1]) == of.clusterIP
		case ours && len(fields) >= 4 && fields[3] != "0":
			ips = append(ips, address(fields[1]).String())
		}
	}
	return ips
}
