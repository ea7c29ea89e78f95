package fault

import (
	"net/netip"
	"os/exec"
	"strings"
	"testing"

	"vlab/internal/agent"
)

// inOwnNetwork runs a script in namespaces of its own. There each action is a function, named as in the map.
func inOwnNetwork(t *testing.T, actions map[string]agent.Action, script string) string {
	unshare := func(script string) *exec.Cmd {
		return exec.CommandContext(t.Context(), "unshare", "--net", "--mount", "sh", "-ec", "mount -t tmpfs none /run; ip link set lo up; "+script)
	}
	if unshare("ip -6 address show to ::1 | grep -q .").Run() != nil {
		t.Skip("this needs ip, IPv6 and the right to make a network namespace")
	}
	for name, a := range actions {
		script = name + "() { '" + strings.Join(a.Command, "' '") + "'; }\n" + script
	}
	var stderr strings.Builder
	cmd := unshare(script)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v: %s", err, &stderr)
	}
	return string(out)
}

func TestPlugRestoresAllButAnIPv6VIP(t *testing.T) {
	own := []netip.Addr{netip.MustParseAddr("192.0.2.2"), netip.MustParseAddr("2001:db8::2")}
	out := inOwnNetwork(t, map[string]agent.Action{"unplug": unplug(own), "plug": plug()}, `
		look() { ip -brief address show eth0 | cut -c 33-; ip -4 route show dev eth0; ip -6 route show dev eth0; echo ===; }
		ip link add eth0 type veth peer name far; ip link set eth0 addrgenmode none; ip link set far up; ip link set eth0 up
		ip address add 192.0.2.2/24 dev eth0; ip address add 2001:db8::2/64 dev eth0 nodad; ip address add fe80::2/64 dev eth0 nodad
		ip route add default via 192.0.2.1; ip route add default via 2001:db8::1; ip route add 2001:db8:1::/64 via fe80::3 dev eth0 proto bird
		plug; look
		ip address add 2001:db8::fffa/128 dev eth0 nodad; ip address add 2001:db8::fffb/64 dev eth0 nodad
		unplug; look
		plug; look`)
	looks := strings.Split(strings.ReplaceAll(out, " linkdown", ""), "===\n")
	if before, down, after := looks[0], looks[1], looks[2]; after != before || !strings.Contains(before, "proto bird") || strings.Contains(down, "2001:") {
		t.Errorf("before:\n%s\ndown:\n%s\nafter:\n%s", before, down, after)
	}
}
