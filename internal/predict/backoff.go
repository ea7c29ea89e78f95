package predict

import (
	"time"

	"vlab/internal/agent"
)

// Linux's bounds of TCP's retransmission timeout, which doubles with each retransmission. It adds the round-trip time to
// the lower one. After about tcpPatience without an answer it ends the connection.
const (
	firstRTO    = 200*time.Millisecond + work
	longestRTO  = 2 * time.Minute
	tcpPatience = 15 * time.Minute
)

// late is when a kernel's timer has fired. Its wheel rounds up by as much as an eighth.
func late(timer time.Duration) time.Duration { return timer + timer/8 }

// retransmission is the latest time of the first one after a silence. The pause before it is as long as all earlier ones
// together, and one more of the first.
func retransmission(silence time.Duration) time.Duration {
	return silence + late(min(silence+firstRTO, longestRTO))
}

// persists reports whether a TCP connection outlasts the timeouts of its requests, so that a client learns of nothing
// until its next retransmission.
func (s Situation) persists() bool { return s.Held() && !s.Datagrams || s.Pooled() && s.multiplexed() }

// abandoned is when a client ends a connection that has fallen silent. It is not ok if the client leaves that to the kernel.
// TCP's own keep-alive bounds nothing, for it rests while a request is unacknowledged.
func (s Situation) abandoned() (after Span, ok bool) {
	k := s.Client.KeepAlive
	after = Between(tcpPatience, tcpPatience)
	if ping := k.HTTP2 + k.HTTP2Timeout; k.HTTP2 > 0 && ping <= tcpPatience {
		after, ok = Between(ping, ping+work), true
	}
	if k.UserTimeout > 0 {
		// It counts from the first retransmission, which a tail loss probe may precede.
		if high := late(k.UserTimeout + 2*firstRTO); !ok || high < after.High {
			after.High = high
		}
		after.Low, ok = min(after.Low, k.UserTimeout), true
	}
	if k.TCP > 0 && k.TCP <= s.Client.Every {
		after.Low = 0 // between two requests it does run
	}
	return after, ok
}

// redials reports whether a client tries to connect at a steady pace. A gRPC channel backs off, but a held client makes a new one.
func (s Situation) redials() bool { return s.Held() || s.Client.Protocol != agent.GRPC }

// attempt is how long it takes to find that a new connection gets no answer, and to start on the next.
func (s Situation) attempt() time.Duration { return s.Client.Timeout + s.Client.Every }

// reconnected is the latest time at which a client with a persisting connection sends a request that succeeds, if nothing
// answers for a time, and then something that resets the connection.
func (s Situation) reconnected(silence time.Duration) time.Duration {
	reset := retransmission(silence) + s.Client.Every
	switch gone, ok := s.abandoned(); {
	case !ok || gone.Low > reset && s.redials():
		return reset
	case !s.redials():
		return max(reset, silence+grpcPause(silence))
	default:
		return max(min(reset, gone.High+s.Client.Every), silence+s.attempt())
	}
}

// grpcPause is the longest that grpc-go takes to connect after a time in which it could not. An attempt lasts 20 s, and the
// pause grows from 1 s by 60% each time, with 20% of jitter.
func grpcPause(failing time.Duration) time.Duration {
	return 20*time.Second + min(time.Second+failing*6/10, 2*time.Minute)*12/10
}

// LongestBackOff is how long the clients may take to notice that a silence of any length is over.
func (s Situation) LongestBackOff() time.Duration {
	if !s.persists() {
		return 0
	}
	const endless = 10 * longestRTO
	return s.reconnected(endless) - endless
}

// outlastBackOff waits for clients whose packets have vanished, during the fault and after its undo.
func (m *Model) outlastBackOff(s Situation) {
	if m.silent == 0 || !s.persists() {
		return
	}
	m.Longest, m.LongestHeal = max(m.Longest, s.reconnected(m.silent)), m.LongestHeal+s.LongestBackOff()
	m.outlastKeepAlive(s)
}

// outlastKeepAlive waits for clients that will give up on a replica that never answers.
func (m *Model) outlastKeepAlive(s Situation) {
	if gone, ok := s.abandoned(); ok && s.persists() {
		if m.Longest = max(m.Longest, gone.High) + s.attempt(); !s.redials() {
			m.Longest += grpcPause(m.Longest)
		}
	}
}
