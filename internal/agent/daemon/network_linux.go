package daemon

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"slices"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"vlab/internal/agent"
)

// watch reports whether eth0 has an address, now and whenever that changes.
func (a *daemon) watch(address string, fail func(error)) error {
	ip, err := netip.ParseAddr(address)
	if err != nil {
		return err
	}
	eth0, err := net.InterfaceByName("eth0")
	if err != nil {
		return err
	}
	var (
		mu   sync.Mutex
		last *agent.Claim
	)
	look := func([]byte) error {
		mu.Lock()
		defer mu.Unlock()
		at := a.clock.now()
		addrs, err := addressesOf(eth0)
		if err != nil {
			return err
		}
		claim := agent.Claim{MAC: eth0.HardwareAddr.String(), Present: slices.ContainsFunc(addrs, func(addr linkAddress) bool {
			return addr.Addr() == ip && !addr.tentative
		})}
		if last == nil || *last != claim {
			last = &claim
			a.send(agent.Message{At: at, IPv6: ip.Is6(), Claim: last})
		}
		return nil
	}
	changes := &syscall.SockaddrNetlink{Family: syscall.AF_NETLINK, Groups: unix.RTMGRP_IPV4_IFADDR | unix.RTMGRP_IPV6_IFADDR}
	if err := listen(syscall.AF_NETLINK, syscall.NETLINK_ROUTE, changes, fail, look); err != nil {
		return err
	}
	return look(nil)
}

// listen opens a raw socket and hands its packets to handle for the rest of the process's life.
func listen(family, protocol int, bind syscall.Sockaddr, fail func(error), handle func([]byte) error) error {
	fd, err := syscall.Socket(family, syscall.SOCK_RAW|syscall.SOCK_CLOEXEC|syscall.SOCK_NONBLOCK, protocol)
	if err != nil {
		return fmt.Errorf("open a socket: %w", err)
	}
	socket := os.NewFile(uintptr(fd), "socket")
	if bind != nil {
		if err := syscall.Bind(fd, bind); err != nil {
			return errors.Join(fmt.Errorf("bind a socket: %w", err), socket.Close())
		}
	}
	go func() {
		defer socket.Close()
		for buffer := make([]byte, 1<<16); ; {
			n, err := socket.Read(buffer)
			// A netlink socket that has overflowed says so once. An empty packet stands for what was lost.
			if err == nil || errors.Is(err, syscall.ENOBUFS) {
				err = handle(buffer[:n])
			}
			if err != nil {
				fail(err)
				return
			}
		}
	}()
	return nil
}
