package daemon

import (
	"bytes"
	"context"
	"fmt"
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

// ruleset is where kube-proxy keeps a Service's endpoints in one of its modes.
type ruleset struct {
	// follow calls changed whenever the rules may have.
	follow func(ctx context.Context, changed func(), fail func(error)) error
	dump   func() ([]byte, error)
	// find returns the addresses in a Service's part of a dump.
	find func(dump string, of agent.Rules) []string
}

func rulesetOf(on node, mode string) (ruleset, error) {
	command := func(args ...string) func() ([]byte, error) {
		return func() ([]byte, error) { return on.output(agent.Action{Command: args}) }
	}
	switch mode {
	case "nftables":
		return ruleset{followNFTables, command("nft", "list", "table", "ip", "kube-proxy"), inNFTables}, nil
	case "ipvs":
		read := func() ([]byte, error) { return os.ReadFile("/proc/net/ip_vs") }
		return ruleset{polling(read), read, inIPVS}, nil
	default:
		version, err := command("iptables-save", "--version")()
		set := ruleset{followNFTables, command("iptables-save", "-t", "nat"), inIPTables}
		if bytes.Contains(version, []byte("legacy")) {
			set.follow = polling(legacyNAT)
		}
		return set, err
	}
}

// watchRules reports the addresses in a Service's rules, now and whenever they change. Reading them
// takes a while, so each report has the time of the change that set the reading off.
func (a *daemon) watchRules(ctx context.Context, of agent.Rules, fail func(error)) error {
	set, err := rulesetOf(a.node, of.Mode)
	if err != nil {
		return err
	}
	changes := make(chan agent.Time, 1)
	changed := func() {
		select {
		case changes <- a.clock.now():
		default:
		}
	}
	if err := set.follow(ctx, changed, fail); err != nil {
		return err
	}
	go a.reportRules(ctx, changes, func() ([]string, error) {
		dump, err := set.dump()
		return append([]string{}, slices.Compact(slices.Sorted(slices.Values(set.find(string(dump), of))))...), err
	})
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

// legacyNAT returns the kernel's struct ipt_getinfo for the nat table, which has its size.
func legacyNAT() ([]byte, error) {
	const getInfo = 64
	fd, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_RAW|syscall.SOCK_CLOEXEC, syscall.IPPROTO_RAW)
	if err != nil {
		return nil, err
	}
	defer syscall.Close(fd) //nolint:errcheck // nothing was written
	info := [84]byte{'n', 'a', 't'}
	size := uint32(len(info))
	_, _, errno := syscall.Syscall6(syscall.SYS_GETSOCKOPT, uintptr(fd), syscall.IPPROTO_IP, getInfo, uintptr(unsafe.Pointer(&info)), uintptr(unsafe.Pointer(&size)), 0)
	if errno != 0 {
		return nil, fmt.Errorf("ask for the nat table: %w", errno)
	}
	return info[:], nil
}

var ipv4 = regexp.MustCompile(`\d{1,3}(\.\d{1,3}){3}`)

// inIPTables reads comments such as "namespace/name:port -> 10.244.1.2:8080".
func inIPTables(dump string, of agent.Rules) (ips []string) {
	rule := regexp.MustCompile(`(?m)^-A KUBE-SV[CL]-\S+ .*"` + regexp.QuoteMeta(of.Service) + `(?::\S+)? -> ([\d.]+):`)
	for _, match := range rule.FindAllStringSubmatch(dump, -1) {
		ips = append(ips, match[1])
	}
	return ips
}

// inNFTables reads the rules that pick an endpoint in the Service's chains. Their form differs
// between versions, and all name the addresses.
func inNFTables(dump string, of agent.Rules) (ips []string) {
	chain := regexp.MustCompile(`(?s)\tchain (?:service|local)-\w+-` + regexp.QuoteMeta(of.Service) + `/.*?\n\t}`)
	for _, text := range chain.FindAllString(dump, -1) {
		for line := range strings.Lines(text) {
			if strings.Contains(line, "numgen") || strings.Contains(line, "dnat") {
				ips = append(ips, ipv4.FindAllString(line, -1)...)
			}
		}
	}
	return ips
}

// inIPVS reads "TCP  0A600001:0050 rr", and below it "  -> 0AF40102:1F90 Masq 1 0 0" for each endpoint.
// One that is stopping stays, with a weight of 0.
func inIPVS(dump string, of agent.Rules) (ips []string) {
	address := func(field string) string {
		var ip [4]byte
		_, _ = fmt.Sscanf(field, "%2x%2x%2x%2x:", &ip[0], &ip[1], &ip[2], &ip[3]) // what is no address matches nothing
		return netip.AddrFrom4(ip).String()
	}
	ours := false
	for line := range strings.Lines(dump) {
		switch fields := strings.Fields(line); {
		case len(fields) >= 2 && fields[0] != "->":
			ours = address(fields[1]) == of.ClusterIP
		case ours && len(fields) >= 4 && fields[3] != "0":
			ips = append(ips, address(fields[1]))
		}
	}
	return ips
}
