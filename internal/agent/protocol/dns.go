package protocol

import (
	"cmp"
	"context"
	"encoding/binary"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/dns/dnsmessage"

	"vlab/internal/agent"
	"vlab/internal/agent/client"
	"vlab/internal/agent/wire"
)

func dnsRules() Rules {
	return Rules{
		Name: agent.DNS, Datagrams: true, Reuses: []agent.Reuse{agent.Held}, Takes: []Argument{Query, QueryType}, check: checkQuery,
		client: always(client.Protocol{Hold: holdDNS}), explain: explainDNS, answer: Server.resolve,
	}
}

// QueryTypes returns the choices of [agent.Load.QueryType].
func QueryTypes() []string { return slices.Sorted(maps.Keys(queryTypes())) }

func queryTypes() map[string]dnsmessage.Type {
	return map[string]dnsmessage.Type{
		"A": dnsmessage.TypeA, "AAAA": dnsmessage.TypeAAAA, "CNAME": dnsmessage.TypeCNAME, "MX": dnsmessage.TypeMX, "NS": dnsmessage.TypeNS,
		"PTR": dnsmessage.TypePTR, "SOA": dnsmessage.TypeSOA, "SRV": dnsmessage.TypeSRV, "TXT": dnsmessage.TypeTXT,
	}
}

const defaultQuery = "kubernetes.default.svc.cluster.local"

func checkQuery(load agent.Load) *Misuse {
	if _, err := newDNSFlow(load); err != nil {
		return misuse(Query, "Not a domain name", "Each label needs 1 to 63 bytes, and the whole name at most 253.")
	}
	return nil
}

// dnsFlow asks one question again and again. The ID of a query is its ticket plus an offset.
type dnsFlow struct {
	question dnsmessage.Question
	query    []byte
	offset   uint16
}

func newDNSFlow(load agent.Load) (f dnsFlow, err error) {
	f.offset, f.question = uint16(rand.Uint32()), dnsmessage.Question{Type: queryTypes()[cmp.Or(load.QueryType, "A")], Class: dnsmessage.ClassINET}
	if f.question.Name, err = dnsmessage.NewName(strings.TrimSuffix(cmp.Or(load.Query, defaultQuery), ".") + "."); err != nil {
		return f, err
	}
	f.query, err = (&dnsmessage.Message{Header: dnsmessage.Header{RecursionDesired: true}, Questions: []dnsmessage.Question{f.question}}).Pack()
	return f, err
}

func holdDNS(ctx context.Context, w *wire.Wire, watcher client.Watcher) (client.Link, error) {
	f, err := newDNSFlow(w.Load)
	if err != nil {
		return nil, err
	}
	return client.OpenFlow(ctx, w, watcher, &f)
}

func (f *dnsFlow) id(t client.Ticket) uint16 { return f.offset + uint16(t) }

func (f *dnsFlow) Request(t client.Ticket) []byte {
	query := slices.Clone(f.query)
	binary.BigEndian.PutUint16(query, f.id(t))
	return query
}

func (f *dnsFlow) Answer(datagram []byte, latest client.Ticket) (client.Ticket, client.Answer, bool) {
	var m dnsmessage.Message
	if err := m.Unpack(datagram); err != nil && !m.Truncated || !m.Response || !f.isAbout(m) {
		return 0, client.Answer{}, false
	}
	a := client.Answer{OK: m.RCode == dnsmessage.RCodeSuccess && len(m.Answers) > 0, Status: dnsStatus(m)}
	for _, r := range m.Additionals {
		if text, ok := r.Body.(*dnsmessage.TXTResource); ok && r.Header.Name.String() == nodeRecord {
			a.Node = strings.Join(text.TXT, "")
		}
	}
	t := latest - client.Ticket(f.id(latest)-m.ID)
	return t, a, t > 0
}

// isAbout reports whether a response repeats the question. One that refuses it need not.
func (f *dnsFlow) isAbout(m dnsmessage.Message) bool {
	if len(m.Questions) == 0 {
		return m.RCode != dnsmessage.RCodeSuccess
	}
	q := m.Questions[0]
	return q.Type == f.question.Type && q.Class == f.question.Class && strings.EqualFold(q.Name.String(), f.question.Name.String())
}

// dnsStatus names a response that is no success.
func dnsStatus(m dnsmessage.Message) string {
	switch names := [...]string{"NODATA", "FORMERR", "SERVFAIL", "NXDOMAIN", "NOTIMP", "REFUSED"}; {
	case m.RCode == dnsmessage.RCodeSuccess && m.Truncated:
		return "TRUNCATED"
	case int(m.RCode) < len(names):
		return names[m.RCode]
	default:
		return "RCODE" + strconv.Itoa(int(m.RCode))
	}
}

func explainDNS(a attempt) *misfit {
	switch {
	case !a.hasStatus():
		return nil
	case a.answer.Status == "SERVFAIL":
		return notReady(a.answer.Status)
	default:
		question := cmp.Or(a.load.QueryType, "A") + " " + cmp.Or(a.load.Query, defaultQuery)
		return answered(a.answer.Status+" to "+question, "set query and query_type to a record that it has, and that fits 512 bytes")
	}
}

// nodeRecord is the name of a TXT record with the server's node.
const nodeRecord = "node.vlab.invalid."

// resolve says that every name is an alias, which answers a query of any type.
func (s Server) resolve(datagram []byte) []byte {
	var m dnsmessage.Message
	if err := m.Unpack(datagram); err != nil || m.Response || len(m.Questions) != 1 {
		return nil
	}
	node := dnsmessage.MustNewName(nodeRecord)
	record := func(name dnsmessage.Name, body dnsmessage.ResourceBody) []dnsmessage.Resource {
		return []dnsmessage.Resource{{Header: dnsmessage.ResourceHeader{Name: name, Class: dnsmessage.ClassINET}, Body: body}}
	}
	reply := dnsmessage.Message{
		Header:    dnsmessage.Header{ID: m.ID, Response: true, Authoritative: true, RecursionDesired: m.RecursionDesired},
		Questions: m.Questions, Additionals: record(node, &dnsmessage.TXTResource{TXT: []string{s.Node}}),
	}
	if s.Refuses() {
		reply.RCode = dnsmessage.RCodeServerFailure
	} else {
		reply.Answers = record(m.Questions[0].Name, &dnsmessage.CNAMEResource{CNAME: node})
	}
	packed, _ := reply.Pack() // nil if it fails
	return packed
}
