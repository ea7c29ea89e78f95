package daemon

import (
	"encoding/binary"
	"fmt"
	"net/netip"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"

	"vlab/internal/agent"
)

// watchRoute reports the next hops towards an address, now and whenever they change.
//
// It follows the kernel's notifications, which tell of whole changes. A fresh dump for each could miss a short-lived
// route, or show half of one that is being replaced in IPv6.
func (a *daemon) watchRoute(address string, fail func(error)) error {
	ip, err := netip.ParseAddr(address)
	if err != nil {
		return err
	}
	var (
		routes = routesTo{ip: ip}
		last   *[]string
	)
	see := func(packet []byte) (err error) {
		at := a.clock.now()
		if len(packet) == 0 {
			if packet, err = syscall.NetlinkRIB(unix.RTM_GETROUTE, int(addressFamily(ip))); err != nil {
				return fmt.Errorf("list the routes: %w", err)
			}
			routes.all = nil
		}
		if err := routes.update(packet); err != nil {
			return err
		}
		if hops := routes.nextHops(); last == nil || !slices.Equal(hops, *last) {
			last = &hops
			a.send(agent.Message{At: at, IPv6: ip.Is6(), NextHops: last})
		}
		return nil
	}
	changes := &syscall.SockaddrNetlink{Family: unix.AF_NETLINK, Groups: unix.RTMGRP_IPV4_ROUTE | unix.RTMGRP_IPV6_ROUTE}
	dumped := make(chan struct{})
	defer close(dumped)
	err = listen(unix.AF_NETLINK, unix.NETLINK_ROUTE, changes, fail, func(packet []byte) error {
		<-dumped
		return see(packet)
	})
	if err != nil {
		return err
	}
	return see(nil)
}

// routesTo has the routes of the main table that cover an address, but for default routes.
type routesTo struct {
	ip  netip.Addr
	all []route
}

type route struct {
	to     netip.Prefix
	metric uint32
	// gateways is empty for a connected route, and for one that rejects.
	gateways []string
}

// update takes in netlink messages.
func (r *routesTo) update(packet []byte) error {
	messages, err := syscall.ParseNetlinkMessage(packet)
	if err != nil {
		return fmt.Errorf("read the kernel's routes: %w", err)
	}
	for _, m := range messages {
		changed := parseRoute(m)
		if !changed.to.Contains(r.ip) {
			continue
		}
		if i := slices.IndexFunc(r.all, func(old route) bool { return old.to == changed.to && old.metric == changed.metric }); i >= 0 {
			// IPv6 can lose one next hop of several.
			left := slices.DeleteFunc(r.all[i].gateways, func(hop string) bool { return slices.Contains(changed.gateways, hop) })
			if m.Header.Type == unix.RTM_DELROUTE && len(left) > 0 {
				r.all[i].gateways = left
				continue
			}
			r.all = slices.Delete(r.all, i, i+1)
		}
		if m.Header.Type == unix.RTM_NEWROUTE {
			r.all = append(r.all, changed)
		}
	}
	return nil
}

// nextHops returns those of the route that the kernel prefers, sorted. It is never nil, which JSON would take for no report.
func (r *routesTo) nextHops() []string {
	var best route
	for _, other := range r.all {
		if other.to.Bits() > best.to.Bits() || other.to.Bits() == best.to.Bits() && other.metric < best.metric {
			best = other
		}
	}
	return append([]string{}, slices.Sorted(slices.Values(best.gateways))...)
}

// parseRoute returns a route without a prefix for a default route, for one of another table, and for other messages.
func parseRoute(m syscall.NetlinkMessage) (r route) {
	var header unix.RtMsg
	size, err := binary.Decode(m.Data, binary.NativeEndian, &header)
	if err != nil || m.Header.Type != unix.RTM_NEWROUTE && m.Header.Type != unix.RTM_DELROUTE ||
		header.Table != unix.RT_TABLE_MAIN || header.Flags&unix.RTM_F_CLONED != 0 {
		return r
	}
	for kind, value := range records(m.Data[size:], unix.SizeofRtAttr) {
		switch kind {
		case unix.RTA_DST:
			ip, _ := netip.AddrFromSlice(value)
			r.to = netip.PrefixFrom(ip, int(header.Dst_len))
		case unix.RTA_PRIORITY:
			r.metric = binary.NativeEndian.Uint32(value)
		}
	}
	r.gateways = gatewaysIn(m.Data[size:])
	return r
}

func gatewaysIn(attributes []byte) (gateways []string) {
	for kind, value := range records(attributes, unix.SizeofRtAttr) {
		switch kind {
		case unix.RTA_VIA: // a gateway of the other family, after that family's number
			value = value[2:]
			fallthrough
		case unix.RTA_GATEWAY:
			ip, _ := netip.AddrFromSlice(value)
			gateways = append(gateways, ip.String())
		case unix.RTA_MULTIPATH:
			for _, hop := range records(value, unix.SizeofRtNexthop) {
				gateways = append(gateways, gatewaysIn(hop)...)
			}
		}
	}
	return gateways
}
