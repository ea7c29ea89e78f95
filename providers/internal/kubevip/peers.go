package kubevip

import (
	"errors"
	"fmt"
	"net/netip"
	"strconv"
	"strings"
	"time"

	"vlab/schema"
)

// peer is one entry of bgp_peers, split into its fields: address:AS:password:multihop:port:mpbgp:BFD.
type peer []string

const passwordField, bfdField = 2, 6

// parsePeers splits a list as every release does. It checks nothing, for the lab replaces all but the BFD field.
func parsePeers(list string) (peers []peer) {
	for entry := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' }) {
		end := 0 // of the colons that belong to the address
		if strings.HasPrefix(entry, "[") {
			end = max(strings.Index(entry, "]"), 0)
		} else if strings.HasPrefix(entry, "unnumbered:") {
			end = len("unnumbered:")
		}
		p := peer(strings.Split(entry[end:], ":"))
		p[0] = entry[:end] + p[0]
		peers = append(peers, p)
	}
	return peers
}

func (p peer) field(i int) string {
	if i < len(p) {
		return p[i]
	}
	return ""
}

// showPeers writes a list for a plan. It ends at the first password, which may have had any separator in it.
func showPeers(list setting) string {
	if list.secret || list.sensitive || list.field != "" {
		return list.String()
	}
	var shown []string
	for _, p := range parsePeers(list.text) {
		if p.field(passwordField) != "" {
			return strconv.Quote(strings.Join(append(shown, p[0]+":"+p[1]+":"+schema.SensitiveText), ","))
		}
		shown = append(shown, strings.Join(p, ":"))
	}
	return list.String()
}

// bfdTimers are those of a peer's BFD session. The zero value is no BFD.
type bfdTimers struct {
	receive, transmit time.Duration
	multiplier        int
}

// detection is how long the router waits for a packet.
func (t bfdTimers) detection() time.Duration { return time.Duration(t.multiplier) * t.transmit }

// String returns the BFD field.
func (t bfdTimers) String() string {
	return fmt.Sprintf("true;%d;%d;%d", t.receive.Microseconds(), t.transmit.Microseconds(), t.multiplier)
}

var errBFDField = errors.New("the BFD field of " + peersVariable + " must be true or false, two intervals in microseconds and a multiplier up to 255, such as true;300000;300000;3")

// bfd reads the BFD field. kube-vip has defaults for an empty number, and gobgp others for a zero.
func (p peer) bfd() (bfdTimers, error) {
	if p.field(bfdField) == "" {
		return bfdTimers{}, nil
	}
	parts := strings.Split(p.field(bfdField), ";")
	enabled, err := strconv.ParseBool(parts[0])
	if err != nil || len(parts) < 4 {
		return bfdTimers{}, errBFDField
	}
	number := func(text string, bits int, ifEmpty, ifZero uint64) uint64 {
		switch n, invalid := strconv.ParseUint(text, 10, bits); {
		case text == "":
			return ifEmpty
		case invalid != nil:
			err = errBFDField
		case n > 0:
			return n
		}
		return ifZero
	}
	interval := func(text string) time.Duration { return time.Duration(number(text, 32, 300, 1e6)) * time.Microsecond }
	t := bfdTimers{interval(parts[1]), interval(parts[2]), int(number(parts[3], 8, 3, 3))}
	if err != nil || !enabled {
		return bfdTimers{}, err
	}
	return t, nil
}

// peerAt returns the entry for a router's address. With BFD its port is empty, so that a release without BFD does not start.
func peerAt(address netip.Addr, as uint32, bfd bfdTimers) string {
	host := address.String()
	if !address.IsValid() {
		host = schema.UnknownText
	} else if address.Is6() {
		host = "[" + host + "]"
	}
	entry := fmt.Sprintf("%s:%d::false", host, as)
	if bfd != (bfdTimers{}) {
		entry += ":::" + bfd.String()
	}
	return entry
}
