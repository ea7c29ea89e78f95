package metallb

import (
	"cmp"
	"encoding/json"
	"net/netip"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"vlab/internal/balancer/metallb"
	"vlab/internal/kube"
	"vlab/internal/phrase"
	"vlab/plan"
	"vlab/providers/internal/attr"
	"vlab/providers/internal/peering"
	"vlab/providers/internal/vipaddress"
)

const (
	apiGroup                            = "metallb.io"
	poolKind, l2Kind, bgpKind, peerKind = "IPAddressPool", "L2Advertisement", "BGPAdvertisement", "BGPPeer"
	// ownName is that of each object that vlab adds. Its pool has the label ownPool.
	ownName, ownPool = "vlab", "vlab/pool"
	// ownASN is that of the speakers, unless a peer of the user's gives them another.
	ownASN = 64513
)

// object is one of MetalLB's own kinds.
type object struct {
	kube.Document
	spec
}

// spec has those fields of all its kinds that vlab reads or writes.
type spec struct {
	Addresses     []string               `json:"addresses,omitempty"`
	AutoAssign    *bool                  `json:"autoAssign,omitempty"`
	Pools         []string               `json:"ipAddressPools,omitempty"`
	PoolSelectors []metav1.LabelSelector `json:"ipAddressPoolSelectors,omitempty"`
	NodeSelectors []metav1.LabelSelector `json:"nodeSelectors,omitempty"`
	MyASN         uint32                 `json:"myASN,omitempty"`
	PeerASN       uint32                 `json:"peerASN,omitempty"`
	PeerAddress   string                 `json:"peerAddress,omitempty"`
	HoldTime      *metav1.Duration       `json:"holdTime,omitempty"`
	KeepaliveTime *metav1.Duration       `json:"keepaliveTime,omitempty"`
	BFDProfile    string                 `json:"bfdProfile,omitempty"`
}

func readConfig(docs kube.Documents) (all []object, err error) {
	for _, d := range docs {
		o := object{Document: d}
		text, _ := json.Marshal(d.Object["spec"]) // it was read from JSON
		if err := json.Unmarshal(text, &o.spec); err != nil {
			return nil, d.Errorf("%w", err)
		}
		if d.GetName() == ownName || slices.Contains(o.Pools, ownName) {
			return nil, d.Errorf("vlab needs the name %s for its own pool, advertisement and peer. Choose another", ownName)
		}
		all = append(all, o)
	}
	return all, nil
}

// fields returns a spec as an object has it.
func (s spec) fields() (fields map[string]any) {
	text, _ := json.Marshal(s)
	_ = json.Unmarshal(text, &fields) // it has just been written
	return fields
}

func (w written) ofKind(kind string) []object {
	return slices.DeleteFunc(slices.Clone(w.config), func(o object) bool { return o.GetKind() != kind })
}

// selects reports whether one of some selectors matches some labels.
func selects(selectors []metav1.LabelSelector, set labels.Set) bool {
	return slices.ContainsFunc(selectors, func(written metav1.LabelSelector) bool {
		selector, err := metav1.LabelSelectorAsSelector(&written)
		return err == nil && selector.Matches(set)
	})
}

// fit returns the configuration for the lab: vlab's own objects for the VIP, and the user's as far as they leave that alone.
func (w written) fit(r *plan.Resource, in *plan.Lab) (docs kube.Documents, overrides []attr.Line) {
	vips := vipaddress.Of(r)
	for _, o := range w.config {
		switch o.GetKind() {
		case peerKind: // the speakers would dial the user's real router
			overrides = append(overrides, w.replacePeer(o, r)...)
			continue
		case poolKind: // pools may not overlap
			if rest := without(o.Addresses, vips); !slices.Equal(rest, o.Addresses) {
				overrides = append(overrides, attr.Override(o.String()+": addresses", strings.Join(o.Addresses, ", "), cmp.Or(strings.Join(rest, ", "), "left out")))
				if len(rest) == 0 {
					continue
				}
				o.Put(spec{Addresses: rest}.fields()["addresses"], "spec", "addresses")
			}
		case l2Kind, bgpKind:
			if o.spareOwnPool() {
				overrides = append(overrides, attr.Override(o.String()+": pools", "also vlab's", "only yours"))
			}
		}
		docs = append(docs, o.Document)
	}
	return append(docs, w.own(r, in, vips)...), overrides
}

// replacePeer says what becomes of one of the user's.
func (w written) replacePeer(o object, r *plan.Resource) []attr.Line {
	address := cmp.Or(o.PeerAddress, "a peer")
	if !peering.In(r.Args) || o.Unstructured != w.slowestPeer().Unstructured {
		return []attr.Line{attr.Override(o.String(), address, "left out")}
	}
	all := []attr.Line{attr.Override(o.String(), address, peering.Router.Get(peering.Block.One(r.Args)).String())}
	if hold := holdTime.Get(r.Computed); hold != o.hold() {
		all = append(all, attr.Override(o.String()+": holdTime", phrase.Duration(o.hold()), phrase.Duration(hold)))
	}
	return all
}

// spareOwnPool keeps an advertisement from announcing the VIP, and reports whether it would have.
func (o object) spareOwnPool() bool {
	selectors := slices.Clone(o.PoolSelectors)
	if len(selectors)+len(o.Pools) == 0 {
		selectors = []metav1.LabelSelector{{}}
	}
	if !selects(selectors, labels.Set{ownPool: "true"}) {
		return false
	}
	for i := range selectors {
		other := metav1.LabelSelectorRequirement{Key: ownPool, Operator: metav1.LabelSelectorOpDoesNotExist}
		selectors[i].MatchExpressions = append(slices.Clone(selectors[i].MatchExpressions), other)
	}
	o.Put(spec{PoolSelectors: selectors}.fields()["ipAddressPoolSelectors"], "spec", "ipAddressPoolSelectors")
	return true
}

// own returns the objects that vlab adds. They are complete once the addresses are known.
func (w written) own(r *plan.Resource, in *plan.Lab, vips []netip.Addr) kube.Documents {
	document := func(version, kind string, s spec) kube.Document {
		d := kube.Document{Unstructured: &unstructured.Unstructured{Object: map[string]any{"apiVersion": apiGroup + "/" + version, "kind": kind, "spec": s.fields()}}}
		d.SetNamespace(w.set.Namespace)
		d.SetName(ownName)
		return d
	}
	addresses := spec{AutoAssign: new(false)}
	for _, vip := range vips {
		addresses.Addresses = append(addresses.Addresses, netip.PrefixFrom(vip, vip.BitLen()).String())
	}
	pool := document("v1beta1", poolKind, addresses)
	pool.Label(ownPool, "true")
	labelled := []metav1.LabelSelector{{MatchLabels: map[string]string{metallb.NodeLabel: "true"}}}
	advertisement := spec{Pools: []string{ownName}, NodeSelectors: labelled}
	if !peering.In(r.Args) {
		return kube.Documents{pool, document("v1beta1", l2Kind, advertisement)}
	}
	router := peering.RouterOf(r, in)
	peer := spec{MyASN: cmp.Or(w.slowestPeer().MyASN, ownASN), PeerASN: router.ASN, HoldTime: &metav1.Duration{Duration: holdTime.Get(r.Computed)}, NodeSelectors: labelled}
	if len(router.Addresses) > 0 {
		peer.PeerAddress = router.Addresses[0].String()
	}
	return kube.Documents{pool, document("v1beta2", peerKind, peer), document("v1beta1", bgpKind, advertisement)}
}

// without returns a pool's ranges, less some addresses.
func without(ranges []string, taken []netip.Addr) []string {
	for _, ip := range taken {
		var rest []string
		for _, written := range ranges {
			first, last := bounds(written)
			if !ip.IsValid() || !first.IsValid() || ip.Less(first) || last.Less(ip) {
				rest = append(rest, written)
				continue
			}
			if first != ip {
				rest = append(rest, first.String()+"-"+ip.Prev().String())
			}
			if last != ip {
				rest = append(rest, ip.Next().String()+"-"+last.String())
			}
		}
		ranges = rest
	}
	return ranges
}

// bounds reads a range or a prefix. What is neither has invalid bounds, and MetalLB's webhook will say why.
func bounds(written string) (first, last netip.Addr) {
	if prefix, err := netip.ParsePrefix(written); err == nil {
		return prefix.Masked().Addr(), vipaddress.Last(prefix)
	}
	low, high, _ := strings.Cut(written, "-")
	first, _ = netip.ParseAddr(strings.TrimSpace(low))
	last, _ = netip.ParseAddr(strings.TrimSpace(high))
	return first, last
}
