package timeline

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"vlab/internal/phrase"
	"vlab/internal/record"
)

// family follows the name of a node or of the VIP, where a run has two VIPs.
func (b *builder) family(e record.Event) string {
	switch {
	case !b.run.DualStack:
		return ""
	case e.IPv6:
		return " (IPv6)"
	}
	return " (IPv4)"
}

func (b *builder) claim(at time.Duration, e record.Event) {
	switch lane, vip := e.From+b.family(e), "the VIP"+b.family(e); {
	case e.Claim.Present == b.has(lane):
	case !e.Claim.Present:
		b.note(at, Claim, e.From, "no longer has "+vip)
		b.endClaim(at, lane)
	case b.note(at, Claim, e.From, "has "+vip+" on its interface"):
		b.beginClaim(at, lane, e.From)
	}
}

// announcements notes each ARP or NDP frame. It comes last, because a node may use a MAC before it has reported that.
// A frame is a detail if its node sent the one before.
func (b *builder) announcements() {
	announcers := map[bool]string{}
	for _, e := range b.frames {
		claims := b.rivals[0]
		if e.IPv6 {
			claims = b.rivals[len(b.rivals)-1]
		}
		node, at := claims.Owner(e.ARP.MAC, e.At), e.At.Sub(zero(b.run.Marks))
		if node == b.run.HolderMAC {
			node = b.run.Holder
		}
		repeats := node == cmp.Or(announcers[e.IPv6], b.run.Holder)
		announcers[e.IPv6] = node
		if b.add(Entry{At: at, Kind: ARP, Text: "the VIP" + b.family(e) + " is at " + node, Detail: repeats}) {
			b.ARP = append(b.ARP, Span{From: at, To: at, Label: node, Moved: node != b.run.Holder})
		}
	}
}

func (b *builder) route(at time.Duration, e record.Event) {
	family, text := b.family(e), " has no route"
	if len(*e.NextHops) > 0 {
		text = " is routed to " + phrase.And(*e.NextHops)
	}
	noted := b.note(at, Route, "", "the VIP"+family+text)
	for lane := range b.claims {
		if node, ok := strings.CutSuffix(lane, family); ok && b.has(lane) && !slices.Contains(*e.NextHops, node) {
			b.endClaim(at, lane)
		}
	}
	for _, node := range *e.NextHops {
		if noted && !b.has(node+family) {
			b.beginClaim(at, node+family, node)
		}
	}
}

func (b *builder) has(lane string) bool {
	spans := b.claims[lane]
	return len(spans) > 0 && spans[len(spans)-1].To == open
}

func (b *builder) beginClaim(at time.Duration, lane, node string) {
	b.claims[lane] = append(b.claims[lane], Span{From: at, To: open, Label: node, Moved: node != b.run.Holder})
}

func (b *builder) endClaim(at time.Duration, lane string) {
	b.claims[lane][len(b.claims[lane])-1].To = at
}
