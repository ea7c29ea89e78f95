package cluster

// Family says which versions of IP a cluster or a VIP has, in kind's words.
type Family string

// The families.
const (
	IPv4 Family = "ipv4"
	IPv6 Family = "ipv6"
	Dual Family = "dual"
)

// Each returns the families that are not [Dual], IPv4 first. The zero Family is IPv4.
func (f Family) Each() []Family {
	switch f {
	case Dual:
		return []Family{IPv4, IPv6}
	case IPv6:
		return []Family{IPv6}
	}
	return []Family{IPv4}
}
