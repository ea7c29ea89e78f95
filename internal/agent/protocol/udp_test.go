package protocol

import (
	"context"
	"net"
	"slices"
	"testing"

	"golang.org/x/net/dns/dnsmessage"

	"vlab/internal/agent"
)

// byHand is a server in UDP that the test itself plays.
type byHand struct {
	*testing.T
	conn *net.UDPConn
	from *net.UDPAddr
}

func (s *byHand) read() []byte {
	datagram := make([]byte, 512)
	n, from, err := s.conn.ReadFromUDP(datagram)
	check(s.T, err)
	s.from = from
	return datagram[:n]
}

func (s *byHand) write(datagram []byte) {
	_, err := s.conn.WriteToUDP(datagram, s.from)
	check(s.T, err)
}

// start makes a request, and returns a function that waits for it.
func (c *caller) start(ctx context.Context) func() agent.Request {
	done := make(chan agent.Request, 1)
	go func() { done <- c.Request(ctx) }()
	return func() agent.Request { return <-done }
}

func respond(query []byte) []byte {
	return Server{Refuses: func() bool { return false }}.resolve(query)
}

func TestLostDatagramIsNotCoveredUpByTheNextAnswer(t *testing.T) {
	for name, c := range map[string]struct {
		load   agent.Load
		answer func([]byte) []byte
	}{
		"a tag":     {agent.Load{Protocol: agent.UDP}, slices.Clone[[]byte]},
		"no echo":   {agent.Load{Protocol: agent.UDP}, func([]byte) []byte { return []byte("hi") }},
		"a message": {agent.Load{Protocol: agent.UDP, Send: "ping", Receive: "ong"}, func([]byte) []byte { return []byte("pong") }},
		"a query":   {agent.Load{Protocol: agent.DNS}, respond},
	} {
		t.Run(name, func(t *testing.T) {
			server := &byHand{T: t, conn: listenUDP(t)}
			c.load.Address, c.load.Reuse, c.load.Timeout = server.conn.LocalAddr().String(), agent.Held, longEnough
			client := newCaller(t, c.load)
			ctx, giveUp := context.WithCancel(t.Context())
			lost := client.start(ctx)
			server.read()
			next := client.start(t.Context())
			server.write(c.answer(server.read()))
			second := next()
			if giveUp(); second.Outcome != agent.OK || lost().Outcome == agent.OK {
				t.Error("the answer went to the wrong request")
			}
		})
	}
}

func TestLateDatagramEndsTheStallAndAnswersNobodyElse(t *testing.T) {
	for name, answer := range map[agent.Protocol]func([]byte) []byte{agent.UDP: slices.Clone[[]byte], agent.DNS: respond} {
		server := &byHand{T: t, conn: listenUDP(t)}
		c := newCaller(t, kind{protocol: name}.load(server.conn.LocalAddr(), agent.Held))
		first, giveUp := context.WithCancel(t.Context())
		wait := c.start(first)
		late := server.read()
		giveUp()
		wait()
		second, giveUp := context.WithCancel(t.Context())
		wait = c.start(second)
		server.read()
		c.want(t, agent.Timeout)
		server.write(answer(late))
		await(t, "the stall to end", func() bool { return c.longestStall() > 0 })
		if giveUp(); wait().Outcome == agent.OK {
			t.Errorf("%s: the second request took the answer to the first", name)
		}
	}
}

func TestHeldFlowKeepsItsPortThroughErrors(t *testing.T) {
	closed := listenUDP(t)
	check(t, closed.Close())
	for reuse, ports := range map[agent.Reuse]int{"": 3, agent.Held: 1} {
		load := kind{protocol: agent.UDP}.load(closed.LocalAddr(), reuse)
		load.Ports = agent.SharePorts(1+ports, 100)
		c := newCaller(t, load)
		for range 3 {
			c.want(t, agent.Refused)
		}
		used := load.Ports.Latest()
		if len(used) != ports {
			t.Errorf("%q: the ports are %v", reuse, used)
		}
		c.Reconnect()
		c.want(t, agent.Refused)
		if now := load.Ports.Latest(); len(now) != 1 || slices.Contains(used, now[0]) {
			t.Errorf("%q: the ports are %v after %v", reuse, now, used)
		}
		c.wantEnds(t)
	}
}

func TestDNSSucceedsOnlyWithAnAnswerToItsQuestion(t *testing.T) {
	for _, c := range []struct {
		change func(*dnsmessage.Message)
		want   string
	}{
		{func(m *dnsmessage.Message) { m.Questions[0].Name = dnsmessage.MustNewName("WEB.test.") }, "ok"},
		{func(m *dnsmessage.Message) { m.Answers = nil }, "status NODATA"},
		{func(m *dnsmessage.Message) { m.Answers, m.Truncated = nil, true }, "status TRUNCATED"},
		{func(m *dnsmessage.Message) { m.RCode = dnsmessage.RCodeNameError }, "status NXDOMAIN"},
		{func(m *dnsmessage.Message) { m.RCode, m.Questions = dnsmessage.RCodeRefused, nil }, "status REFUSED"},
		{func(m *dnsmessage.Message) { m.ID++ }, "timeout"},
		{func(m *dnsmessage.Message) { m.ID-- }, "timeout"},
		{func(m *dnsmessage.Message) { m.Response = false }, "timeout"},
		{func(m *dnsmessage.Message) { m.Questions[0].Type = dnsmessage.TypeA }, "timeout"},
		{func(m *dnsmessage.Message) { m.Questions[0].Name = dnsmessage.MustNewName("other.test.") }, "timeout"},
	} {
		load := kind{protocol: agent.DNS}.load(datagrams(t, func(query []byte) []byte {
			var m dnsmessage.Message
			_ = m.Unpack(respond(query))
			c.change(&m)
			packed, _ := m.Pack()
			return packed
		}), "")
		if load.Query, load.QueryType = "web.test", "SRV"; c.want == "timeout" {
			load.Timeout = shortTimeout
		}
		if got := newCaller(t, load).Request(t.Context()).Result(); got != c.want {
			t.Errorf("%s, want %s", got, c.want)
		}
	}
}

func TestQueryMustBeADomainName(t *testing.T) {
	for query, valid := range map[string]bool{"": true, ".": true, "a.b.": true, "_x._tcp.b": true, "a..b": false} {
		if m := checkQuery(agent.Load{Query: query}); (m == nil) != valid {
			t.Errorf("%q: %+v", query, m)
		}
	}
}
