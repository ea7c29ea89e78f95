package daemon

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"vlab/internal/agent"
)

// linkTo returns the link by which packets to an address leave, and how nft matches them.
// Without an address, that is all on eth0.
func (n *kindNode) linkTo(address string) (link *net.Interface, match string, err error) {
	if address == "" {
		link, err = net.InterfaceByName("eth0")
		return link, "", err
	}
	ip, err := netip.ParseAddr(address)
	if err != nil {
		return nil, "", err
	}
	var routes []struct{ Dev string }
	out, err := n.output(agent.Action{Command: []string{"ip", "-json", "route", "get", ip.String()}})
	if err != nil || json.Unmarshal(out, &routes) != nil || len(routes) == 0 {
		return nil, "", errors.Join(fmt.Errorf("cannot find the route to %s", ip), err)
	}
	if routes[0].Dev == "lo" {
		return nil, "", fmt.Errorf("%s is the node's own address: delay the node instead", ip)
	}
	link, err = net.InterfaceByName(routes[0].Dev)
	if ip.Is6() {
		// Neighbour discovery stays on time, as ARP does.
		return link, fmt.Sprintf("ip6 daddr %s ip6 nexthdr != %d", ip, unix.IPPROTO_ICMPV6), err
	}
	return link, "ip daddr " + ip.String(), err
}

// openTap makes a tap device, which lasts as long as its file is open.
func (n *kindNode) openTap() (*os.File, *net.Interface, error) {
	request, err := unix.NewIfreq("vlabdelay%d")
	if err != nil {
		return nil, nil, err
	}
	request.SetUint16(unix.IFF_TAP | unix.IFF_NO_PI)
	fd, err := unix.Open(n.root+"/dev/net/tun", unix.O_RDWR|unix.O_CLOEXEC|unix.O_NONBLOCK, 0)
	if err != nil {
		return nil, nil, fmt.Errorf("a delay needs /dev/net/tun: %w", err)
	}
	if err := unix.IoctlIfreq(fd, unix.TUNSETIFF, request); err != nil {
		return nil, nil, errors.Join(fmt.Errorf("make a tap device: %w", err), unix.Close(fd))
	}
	tap := os.NewFile(uintptr(fd), request.Name())
	// An address that is set keeps systemd from choosing another.
	device, err := net.InterfaceByName(request.Name())
	if err == nil {
		_, err = n.output(agent.Action{Command: []string{"ip", "link", "set", device.Name, "address", device.HardwareAddr.String(), "up"}})
	}
	if err != nil {
		return nil, nil, errors.Join(fmt.Errorf("bring %s up: %w", request.Name(), err), tap.Close())
	}
	return tap, device, nil
}

// divert sends the frames that match from a link to a tap. The rule belongs to an nft that runs on
// until its input ends, so the kernel removes it even if the agent is killed.
func (n *kindNode) divert(link, match, tap string) (restore func(), err error) {
	nft := commandIn(context.Background(), n.root, "nft", "--interactive")
	in, err := nft.StdinPipe()
	if err != nil {
		return nil, err
	}
	out, err := nft.StdoutPipe()
	if err != nil {
		return nil, err
	}
	nft.Stderr = nft.Stdout
	wait, err := n.start(nft)
	if err != nil {
		return nil, err
	}
	restore = func() {
		_ = nft.Process.Kill() // if it has ended already, so has the rule
		_ = wait()
	}
	giveUp := time.AfterFunc(10*time.Second, func() { _ = nft.Process.Kill() })
	defer giveUp.Stop()

	fmt.Fprintf(in, "add table netdev %[1]s { flags owner; }; "+
		"add chain netdev %[1]s out { type filter hook egress device %[2]q priority 0; }; "+
		"add rule netdev %[1]s out meta mark != %#[3]x %[4]s fwd to %[1]q\nlist table netdev %[1]s\n", tap, link, delayedMark, match)
	said := "nothing"
	for lines := bufio.NewScanner(out); lines.Scan(); {
		if said = lines.Text(); said == "}" {
			return restore, nil
		} else if strings.Contains(said, "Error:") {
			break
		}
	}
	restore()
	return nil, fmt.Errorf("a delay needs Linux 5.16 with nft_fwd_netdev, and nft 1.0.1 on the node. nft says: %s", said)
}
