package daemon

import (
	"bytes"
	"context"
	"errors"
	"net"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"vlab/internal/agent"
)

// inOwnNetwork runs the test again in a new network namespace, and reports whether this is that run.
func inOwnNetwork(t *testing.T) bool {
	const variable = "VLAB_TEST_OWN_NETWORK"
	if os.Getenv(variable) != "" {
		return true
	}
	if _, err := os.Stat("/dev/net/tun"); err != nil || os.Geteuid() != 0 || commandIn(t.Context(), "/", "nft", "--version").Run() != nil {
		t.Skip("this needs root, nft and /dev/net/tun")
	}
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	cmd.Env, cmd.SysProcAttr = append(os.Environ(), variable+"=1"), &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET}
	if out, err := cmd.CombinedOutput(); errors.Is(err, syscall.EPERM) {
		t.Skip("this needs the right to make a network namespace")
	} else if err != nil {
		t.Errorf("%v\n%s", err, out)
	}
	return false
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// configure gives ip some commands.
func configure(t *testing.T, commands string) {
	t.Helper()
	ip := commandIn(t.Context(), "/", "ip", "-batch", "-")
	ip.Stdin = strings.NewReader(commands + "\n")
	if out, err := ip.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
}

// cable makes an eth0 with three neighbours. It returns how to send a letter to one, and the next to arrive.
func cable(t *testing.T) (send func(ip, letter string), next func() string) {
	configure(t, `link add eth0 type veth peer name far
		link set far up
		link set eth0 up
		address add 192.0.2.1/24 dev eth0
		address add 2001:db8::1/64 dev eth0 nodad
		neighbour add 192.0.2.2 lladdr 02:00:00:00:00:02 dev eth0
		neighbour add 192.0.2.3 lladdr 02:00:00:00:00:03 dev eth0
		neighbour add 2001:db8::2 lladdr 02:00:00:00:00:02 dev eth0`)
	far, err := net.InterfaceByName("far")
	check(t, err)
	socket, err := unix.Socket(unix.AF_PACKET, unix.SOCK_DGRAM|unix.SOCK_NONBLOCK, 0)
	check(t, err)
	const anyProtocol = unix.ETH_P_ALL << 8
	check(t, unix.Bind(socket, &unix.SockaddrLinklayer{Ifindex: far.Index, Protocol: anyProtocol}))
	frames := os.NewFile(uintptr(socket), "far")
	check(t, frames.SetDeadline(time.Now().Add(time.Minute)))
	send = func(ip, letter string) {
		conn, err := new(net.Dialer).DialContext(context.WithoutCancel(t.Context()), "udp", net.JoinHostPort(ip, "9"))
		check(t, err)
		_, err = conn.Write([]byte("letter " + letter))
		check(t, errors.Join(err, conn.Close()))
	}
	return send, func() string {
		for packet := make([]byte, 2048); ; {
			n, err := frames.Read(packet)
			check(t, err)
			if _, letter, ok := bytes.Cut(packet[:n], []byte("letter ")); ok {
				return string(letter)
			}
		}
	}
}

func TestDelay(t *testing.T) {
	if !inOwnNetwork(t) {
		return
	}
	send, next := cable(t)
	n := &kindNode{}

	for _, ip := range []string{"192.0.2.2", "2001:db8::2"} {
		check(t, n.startDelay("one", agent.Delay{To: ip, By: time.Hour}))
		send(ip, "a")
		send("192.0.2.3", "b")
		got := next()
		check(t, n.endDelays("one"))
		got += next()
		send(ip, "c")
		if got += next(); got != "bac" {
			t.Errorf("with %s delayed, they arrived as %s: want b to overtake a, and the end to lose nothing", ip, got)
		}
	}

	delay := agent.Delay{By: 60 * time.Millisecond, Jitter: 20 * time.Millisecond}
	check(t, n.startDelay("one", delay))
	sent := time.Now()
	for letter := range strings.SplitSeq("abcdefgh", "") {
		send("192.0.2.3", letter)
	}
	for letter := range strings.SplitSeq("abcdefgh", "") {
		if got, took := next(), time.Since(sent); got != letter || took < delay.By-delay.Jitter {
			t.Errorf("%s came after %s, in the place of %s", got, took, letter)
		}
	}
	check(t, n.endDelays("one"))

	rules, err := commandIn(t.Context(), "/", "nft", "list", "ruleset").Output()
	check(t, err)
	if _, err := net.InterfaceByName("vlabdelay0"); err == nil || len(rules) > 0 {
		t.Errorf("a device or rules are left: %s", rules)
	}
}
