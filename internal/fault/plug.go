package fault

import (
	"net/netip"

	"vlab/internal/agent"
)

// A link that goes down loses its routes and its IPv6 addresses, and nothing else would bring them back.
// These files keep them meanwhile.
const savedLink = `routes4=/run/vlab-routes routes6=/run/vlab-routes6 addresses6=/run/vlab-addresses6
`

// unplug takes a node's link down. Of its IPv6 addresses it saves the node's own and the link-local one, since a VIP is
// for the load balancer to put back.
func unplug(own []netip.Addr) agent.Action {
	var own6 []string
	for _, ip := range own {
		if ip.Is6() {
			own6 = append(own6, ip.String(), "fe80::/10")
		}
	}
	return shell(savedLink+`ip -4 route save dev eth0 >"$routes4"
if [ "$1" ]; then
  ip -6 route save dev eth0 >"$routes6"
  for kept; do ip -6 -oneline address show dev eth0 to "$kept"; done >"$addresses6"
fi
ip link set eth0 down`, own6...)
}

// plug spares the node the second or two of duplicate address detection. It drops the routes that the kernel had
// made for VIPs, which are those to a single address.
func plug() agent.Action {
	return shell(savedLink + `if [ -s "$addresses6" ]; then
  while read -r _ _ _ address _; do ip -6 address replace "$address" dev eth0 nodad; done <"$addresses6"
fi
ip link set eth0 up
if [ -s "$routes4" ]; then ip -4 route restore <"$routes4"; fi
if [ -s "$routes6" ]; then
  ip -6 route restore <"$routes6"
  ip -6 route show dev eth0 proto kernel | while read -r to _; do
    case $to in */*) ;; *) ip -6 route delete "$to" dev eth0 proto kernel || true ;; esac
  done
fi
rm -f "$routes4" "$routes6" "$addresses6"`)
}
