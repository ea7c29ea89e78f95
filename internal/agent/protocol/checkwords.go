package protocol

import (
	"bytes"
	"context"
	"fmt"

	"vlab/internal/agent"
	"vlab/internal/agent/wire"
)

// aboutLanguage returns nil unless the server speaks a version of HTTP, and the clients do not.
func (a attempt) aboutLanguage(ctx context.Context) *misfit {
	secure := a.load.TLS != nil
	if !a.Connected || secure && !a.Secured || a.Framed {
		return nil
	}
	http1, http2 := `protocol = "http"`, `protocol = "h2c" or "grpc"`
	if secure {
		http1, http2 = `protocol = "https"`, `protocol = "https" with http_version = "2", or protocol = "grpc"`
	}
	// A message of the user's may well be in HTTP.
	inHTTP1 := a.load.Protocol == agent.WebSocket || a.load.Send != "" && len(a.Heard) > 0 ||
		!inHTTP2(a.load) && (a.load.Protocol == agent.HTTP || a.load.Protocol == agent.HTTPS)
	answers := func(name agent.Protocol) bool {
		if len(a.Heard) > 0 {
			return false
		}
		look := a.instead(ctx, name, secure)
		return look.hasStatus() && look.answer.Status < "500"
	}
	switch speaksHTTP1 := bytes.HasPrefix(a.Heard, []byte("HTTP/1.")) || answers(agent.HTTP); {
	case speaksHTTP1 && !inHTTP1:
		return &misfit{"the server speaks HTTP/1.1, and the clients do not: set " + http1 + ", or use another port", wrongWords}
	case !speaksHTTP1 && !inHTTP2(a.load) && (wire.BeginsHTTP2(a.Heard) || answers(agent.H2C)):
		return &misfit{"the server speaks HTTP/2, and the clients do not: set " + http2 + ", or use another port", wrongWords}
	}
	return nil
}

// aboutHolding is for a server that answers once. No fault could break a connection to it, so none would ever count as broken.
func (a attempt) aboutHolding() *misfit {
	if wire.Outcome(a.err) == agent.Timeout {
		return &misfit{`the server answers only the first request on a connection, or that was its greeting: check send and receive, or set connection = "new"`, silence}
	}
	return &misfit{`the server closes each connection after one answer, so none can be held: turn its keep-alive on, or set connection = "new"`, wrongRequest}
}

// aboutWords tells what the server said, when nothing more is known of it.
func (a attempt) aboutWords() *misfit {
	const advice = ": check protocol and the port"
	outcome, understood := wire.Outcome(a.err), a.understood()
	switch {
	case len(a.Heard) > 0 && !understood && a.load.Receive != "":
		return &misfit{fmt.Sprintf("the server answers %s, without the text of receive: check send and receive", excerpt(a.Heard, a.load)), wrongWords}
	case len(a.Heard) > 0 && !understood:
		return &misfit{fmt.Sprintf("the server says %s, which is no answer in %s%s", excerpt(a.Heard, a.load), a.load.Protocol, advice), wrongWords}
	case outcome == agent.Timeout && a.load.Send != "":
		return &misfit{fmt.Sprintf("the server accepts the connection, and does not answer within %s: check send, and any line break that must end it", a.load.Timeout), silence}
	case outcome == agent.Timeout:
		return &misfit{fmt.Sprintf("the server accepts the connection, and does not answer within %s%s", a.load.Timeout, advice), silence}
	case a.CertificateWanted:
		return &misfit{"the server asks for a client certificate and then hangs up, and vlab's clients have none: use a port that needs none", warming}
	default:
		return &misfit{"the server accepts the connection, and ends it or the request without an answer" + advice + ", and that a proxy there has a backend", warming}
	}
}

// understood reports whether what was heard is the start of an answer in the load's protocol.
func (a attempt) understood() bool {
	if inHTTP2(a.load) {
		return wire.BeginsHTTP2(a.Heard)
	}
	get := a.load.Protocol == agent.HTTP || a.load.Protocol == agent.HTTPS
	return get && bytes.HasPrefix(a.Heard, []byte("HTTP/1.")) && wire.Outcome(a.err) != agent.OtherError
}

// answered words a status that is no success.
func answered(status, advice string) *misfit {
	return &misfit{"the server answers " + status + ": " + advice, wrongRequest}
}

// notReady is for a status that a server gives while it or its backend starts.
func notReady(status string) *misfit {
	return &misfit{"the server keeps answering " + status + ": look at its logs, and at those of its backends", warming}
}
