package wire

import (
	"context"
	"errors"
	"net"
)

// ListenTCP listens without keep-alives, which would keep an idle connection from being idle.
func ListenTCP(ctx context.Context, address string) (net.Listener, error) {
	config := net.ListenConfig{KeepAlive: -1}
	return config.Listen(ctx, "tcp", address)
}

// LongestDatagram is the most that UDP can carry, in bytes.
const LongestDatagram = 1<<16 - 1

// ListenUDP returns a socket for [ServeUDP].
func ListenUDP(ctx context.Context, address string) (*net.UDPConn, error) {
	conn, err := new(net.ListenConfig).ListenPacket(ctx, "udp", address)
	if err != nil {
		return nil, err
	}
	udp := conn.(*net.UDPConn)
	if err := tellDestinations(udp); err != nil {
		return nil, errors.Join(err, udp.Close())
	}
	return udp, nil
}

// ServeUDP answers each datagram, unless the answer is nil. It does so from the address that was asked, for neither NAT nor
// client would know another.
func ServeUDP(conn *net.UDPConn, answer func(request []byte) []byte) error {
	request, destination := make([]byte, LongestDatagram), make([]byte, 128)
	for {
		n, m, _, client, err := conn.ReadMsgUDPAddrPort(request, destination)
		if err != nil {
			return err
		}
		if reply := answer(request[:n]); reply != nil {
			_, _, _ = conn.WriteMsgUDPAddrPort(reply, destination[:m], client) // the client sees a lost datagram
		}
	}
}
