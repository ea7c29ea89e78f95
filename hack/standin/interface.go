//go:build linux

package main

import (
	"encoding/binary"
	"errors"
	"fmt"
	"net/netip"
	"slices"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"
)

// netInterface is a link that is one of the node's Ethernet interfaces.
type netInterface struct {
	device netlink.Link
	mac    mac
	socket int
}

func openInterface(name string) (*netInterface, error) {
	device, err := findDevice(name)
	if err != nil {
		return nil, fmt.Errorf("looking up the interface: %w", err)
	}
	// A holder that lost its link and exited therefore backs off until the link is back.
	if state := device.Attrs().OperState; state != netlink.OperUp && state != netlink.OperUnknown {
		return nil, errors.New("the interface is not up")
	}
	hardware := device.Attrs().HardwareAddr
	if len(hardware) != len(mac{}) {
		return nil, errors.New("not an Ethernet interface")
	}
	// With protocol 0 the socket receives nothing.
	socket, err := unix.Socket(unix.AF_PACKET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, fmt.Errorf("opening a packet socket, which needs NET_RAW: %w", err)
	}
	return &netInterface{device: device, mac: mac(hardware), socket: socket}, nil
}

// findDevice takes the empty name for the interface of the default route.
func findDevice(name string) (netlink.Link, error) {
	if name != "" {
		return netlink.LinkByName(name)
	}
	routes, err := netlink.RouteListFiltered(netlink.FAMILY_V4, &netlink.Route{}, netlink.RT_FILTER_DST)
	if err != nil {
		return nil, err
	}
	if len(routes) == 0 {
		return nil, errors.New("no default route")
	}
	return netlink.LinkByIndex(routes[0].LinkIndex)
}

func (n *netInterface) has(address netip.Addr) bool {
	all, _ := netlink.AddrList(n.device, netlink.FAMILY_V4) // what cannot be listed is added again
	return slices.ContainsFunc(all, slash32(address).Equal)
}

func (n *netInterface) add(address netip.Addr) error {
	return netlink.AddrReplace(n.device, slash32(address))
}

func (n *netInterface) remove(address netip.Addr) error {
	if err := netlink.AddrDel(n.device, slash32(address)); !errors.Is(err, unix.EADDRNOTAVAIL) {
		return err
	}
	return nil
}

func (n *netInterface) announce(address netip.Addr, operation arpOperation) error {
	everyone := broadcast()
	to := unix.SockaddrLinklayer{
		Ifindex:  n.device.Attrs().Index,
		Protocol: networkOrder(unix.ETH_P_ARP),
		Halen:    uint8(len(everyone)),
	}
	copy(to.Addr[:], everyone[:])
	return unix.Sendto(n.socket, gratuitousARP(operation, n.mac, address), 0, &to)
}

func slash32(address netip.Addr) *netlink.Addr {
	return &netlink.Addr{IPNet: netlink.NewIPNet(address.AsSlice())}
}

func networkOrder(n uint16) uint16 {
	return binary.NativeEndian.Uint16(binary.BigEndian.AppendUint16(nil, n))
}
