package wire

import (
	"net"
	"strconv"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"vlab/internal/agent"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestKeepAlivesAreThoseOfTheLoad(t *testing.T) {
	server, err := ListenTCP(t.Context(), "127.0.0.1:0")
	check(t, err)
	defer server.Close()
	type option struct{ level, name int }
	on, timeout := option{unix.SOL_SOCKET, unix.SO_KEEPALIVE}, option{unix.IPPROTO_TCP, unix.TCP_USER_TIMEOUT}
	for k, options := range map[agent.KeepAlive]map[option]int{
		{}: {on: 0, timeout: 0},
		{TCP: 7 * time.Second, UserTimeout: 1500 * time.Millisecond}: {
			on: 1, timeout: 1500, {unix.IPPROTO_TCP, unix.TCP_KEEPIDLE}: 7, {unix.IPPROTO_TCP, unix.TCP_KEEPINTVL}: 7, {unix.IPPROTO_TCP, unix.TCP_KEEPCNT}: 3,
		},
	} {
		tcp, err := dialTCP(t.Context(), agent.Load{Address: server.Addr().String(), KeepAlive: k})
		check(t, err)
		raw, err := tcp.SyscallConn()
		check(t, err)
		check(t, raw.Control(func(fd uintptr) {
			for o, want := range options {
				if got, err := unix.GetsockoptInt(int(fd), o.level, o.name); got != want {
					t.Errorf("%+v: the option %v is %d, want %d (%v)", k, o, got, want, err)
				}
			}
		}))
		check(t, tcp.Close())
	}
}

// The kernel would answer 127.0.0.2 from 127.0.0.1, which a connected socket ignores.
func TestUDPIsAnsweredFromTheAddressThatWasAsked(t *testing.T) {
	server, err := ListenUDP(t.Context(), ":0")
	check(t, err)
	defer server.Close()
	go func() { _ = ServeUDP(server, func(request []byte) []byte { return request }) }()
	for _, host := range []string{"127.0.0.2", "::1"} {
		address := net.JoinHostPort(host, strconv.Itoa(portOf(server.LocalAddr())))
		flow, err := NewDialer(agent.Load{Address: address}).Wire().DialUDP(t.Context())
		if err != nil && host == "::1" {
			t.Skipf("IPv6: %v", err)
		}
		check(t, err)
		check(t, flow.SetDeadline(time.Now().Add(time.Minute)))
		_, err = flow.Write([]byte("?"))
		check(t, err)
		_, err = flow.Read(make([]byte, 1))
		check(t, err)
		check(t, flow.Close())
	}
}
