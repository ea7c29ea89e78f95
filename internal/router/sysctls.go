package router

// Sysctls returns the settings that the router's network namespace needs. A container cannot make them itself.
func (c Config) Sysctls() (settings []string) {
	for _, own := range c.Addresses {
		family := "net.ipv6."
		if own.Addr().Is4() {
			family = "net.ipv4."
			// A new namespace inherits these from the machine. A filter would drop the VIP's replies along with its route.
			for _, links := range []string{"all", "default"} {
				settings = append(settings, family+"conf."+links+".rp_filter=0", family+"conf."+links+".send_redirects=0")
			}
		}
		// The hash is of the addresses, the protocol and the ports. Policy 1 would take the one that the client's socket has
		// left on the packet, which changes at each retransmission and so leads it around a dead node.
		settings = append(settings, family+"conf.all.forwarding=1", family+"fib_multipath_hash_policy=3", family+"fib_multipath_hash_fields=55")
	}
	return settings
}
