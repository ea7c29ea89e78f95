package agent

import (
	"net"
	"testing"

	"vlab/internal/probe"
)

func TestDialTakesPortsInTurnAndShunsOneInUse(t *testing.T) {
	server, err := new(net.ListenConfig).Listen(t.Context(), "tcp4", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	load := probe.Load{Protocol: probe.TCP, Address: server.Addr().String(), Ports: probe.SharePorts(7, 19000/2)}
	var got []int
	for range 3 {
		conn, err := dial(t.Context(), load)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = conn.Close() })
		got = append(got, conn.LocalAddr().(*net.TCPAddr).Port)
	}
	if got[0] != 11014 || got[1] != 11015 || got[2] == 11014 {
		t.Errorf("the ports are %v", got)
	}
}
