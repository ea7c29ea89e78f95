package judge

import "vlab/internal/record"

// family picks the events about one of a dual-stack run's two VIPs. The empty family has all events.
type family string

const ipv4, ipv6 family = "IPv4", "IPv6"

func (f family) has(e record.Event) bool {
	aboutVIP := e.ARP != nil || e.Answer != nil || e.Claim != nil || e.NextHops != nil
	return f == "" || !aboutVIP || e.IPv6 == (f == ipv6)
}

// vip names the family's.
func (f family) vip() string {
	if f == "" {
		return "the VIP"
	}
	return "the " + string(f) + " VIP"
}

// inEachFamily makes a gauge that gives the worst value of a run's VIPs, so that neither hides the other.
func inEachFamily(of func(*Claims) gauge) func(*record.Run) gauge {
	return func(run *record.Run) gauge {
		var all familyGauges
		for _, c := range NewClaims(run) {
			all = append(all, familyGauge{c.family, of(c)})
		}
		return all
	}
}

// ofClaims is [inEachFamily] for a value that follows from the claims alone.
func ofClaims(read func(*Claims) Value) func(*record.Run) gauge {
	return inEachFamily(func(c *Claims) gauge { return claimsGauge{c, read} })
}

type claimsGauge struct {
	claims *Claims
	read   func(*Claims) Value
}

func (g claimsGauge) see(e record.Event) { g.claims.See(e) }
func (g claimsGauge) value() Value       { return g.read(g.claims) }

type familyGauge struct {
	family
	gauge
}

type familyGauges []familyGauge

func (all familyGauges) see(e record.Event) {
	for _, g := range all {
		if g.has(e) {
			g.see(e)
		}
	}
}

func (all familyGauges) value() (worst Value) {
	for _, g := range all {
		switch v := g.value(); {
		case v.Missing == "":
			worst.Number = max(worst.Number, v.Number)
		case g.family == "":
			return v
		default:
			return Value{Missing: "in " + string(g.family) + ", " + v.Missing}
		}
	}
	return worst
}
