package predict

import (
	"math"
	"time"

	"vlab/internal/agent"
)

// Rare is the chance, for one client in one run, below which a band leaves an outcome out.
const Rare = 1e-3

// work is the time that vlab's own server, the nodes and a client are allowed for one request, with its handshakes.
const work = 50 * time.Millisecond

// Pooled reports whether the clients keep their connections in a pool.
func (s Situation) Pooled() bool { return s.Client.Reuse == agent.Pooled }

// Held reports whether each client holds one connection, or one flow of datagrams.
func (s Situation) Held() bool { return s.Client.Reuse == agent.Held }

// multiplexed reports whether the protocol is HTTP/2.
func (s Situation) multiplexed() bool {
	return s.Client.Protocol == agent.H2C || s.Client.Protocol == agent.GRPC || s.Client.HTTP2
}

// reported is the time from some harm until a request that met it has ended.
func (s Situation) reported() time.Duration { return s.Client.Every + s.Client.Longest() }

// blurred is how clients see a time in which nobody answers.
func blurred(s Situation, down Span) Span {
	if s.Client.Timeout > agent.SlowRequest {
		down.Low -= s.Client.Timeout // TCP sends a lost SYN again within the same request
	}
	return sparse(s, down)
}

// sparse blurs both ends of a time by the pause between two requests, unless a band's slack covers that.
func sparse(s Situation, down Span) Span {
	if s.Client.Every > 100*time.Millisecond {
		down.Low, down.High = down.Low-s.Client.Every, down.High+s.Client.Every
	}
	return down
}

// partial is how clients see a time in which only the requests for some replicas, or some next hops, fail. Each request
// picks one of all at random.
func partial(s Situation, lost, all int, down Span) Span {
	share := float64(lost) / float64(all)
	failures := share * float64(down.High) / float64(s.Client.Every)
	// The settling time without a failure ends an episode, which may then be of any length.
	if quiet := math.Pow(1-share, float64(s.Settle/s.Client.Every-1)); max(failures, 1)*quiet > Rare {
		return blurred(s, Between(0, down.High))
	}
	down.Low -= 10 * time.Duration(all) * s.Client.Every / time.Duration(lost)
	return blurred(s, down)
}

// streak is the longest that a client's requests all go to lost replicas by chance, during some time.
func streak(s Situation, during time.Duration) time.Duration {
	share := float64(s.MostLost) / float64(s.Workload.Replicas)
	requests := max(float64(during/s.Client.Every), 1)
	return time.Duration(math.Ceil(math.Log(Rare/requests)/math.Log(share))) * s.Client.Every
}

// Down predicts a time in which every request fails.
func (m *Model) Down(s Span) {
	m.Time("outage", s)
	m.Time("blackout", s)
}

// Unharmed predicts that clients are never down, and keep what they hold.
func (m *Model) Unharmed(s Situation) {
	m.Down(Span{})
	m.undisturbed(s)
}

// Unanswered predicts what clients see of a time in which the VIP answers nobody, and after which another node has it.
func (m *Model) Unanswered(s Situation, down Span) {
	switch {
	case !s.Held():
		m.Down(blurred(s, down))
	case s.Datagrams:
		m.stalls(s, down)
	default:
		m.stalls(s, Between(down.Low, s.reconnected(down.High)))
	}
}

// Forwarded predicts what clients see of a move from a node that is sound. Its kube-proxy forwards the VIP with or without
// the address, so only what the move cuts in two can fail. Both nodes announce the VIP for up to contested.
func (m *Model) Forwarded(s Situation, contested time.Duration) {
	cut := Between(0, s.Client.Every)
	switch {
	case s.OfAPI:
		m.Unmodelled = "no kube-proxy forwards the API server's VIP"
		return
	case s.Client.Reuse != "" && !m.Follows(s):
		return
	case s.Datagrams && s.Held():
		m.stalls(s, cut)
		return
	case s.Held():
		m.cutOnce(s)
	case s.Client.TLS != nil || s.Client.Protocol == agent.WebSocket:
		m.Down(Between(0, cut.High+s.answer()))
	default: // a request is so short that a move seldom meets one
		m.Down(cut)
		return
	}
	// Each announcement that turns the clients may cost a request, and those failures are one episode.
	if contested > 0 {
		m.Time("outage", Between(0, contested+failover(s).Repeat+cut.High+s.answer()))
	}
}
