package protocol

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"vlab/internal/agent"
	"vlab/internal/agent/client"
	"vlab/internal/agent/wire"
)

func httpRules() Rules {
	return Rules{
		Name: agent.HTTP, Reuses: pooledOrHeld(), Takes: []Argument{Path, Headers, Status}, check: checkGet,
		client: httpClient, explain: explainGet, serve: Server.serveGets,
	}
}

func h2cRules() Rules {
	return Rules{
		Name: agent.H2C, Reuses: pooledOrHeld(), Takes: []Argument{Path, Headers, Status, HTTP2KeepAlive}, check: checkGet,
		client: httpClient, explain: explainGet, serve: Server.serveGets,
	}
}

func httpsRules() Rules {
	return Rules{
		Name: agent.HTTPS, Reuses: pooledOrHeld(), Takes: []Argument{Path, Headers, Status, HTTPVersion, TLS, HTTP2KeepAlive}, AlwaysTLS: true, check: checkGet,
		client: httpClient, explain: explainGet, serve: Server.serveGets, alpn: []string{wire.HTTP2, wire.HTTP1},
	}
}

func checkGet(load agent.Load) *Misuse {
	switch {
	case load.OwnServer && cmp.Or(load.Status, http.StatusOK) != http.StatusOK:
		return misuse(Status, "No request could succeed", "vlab's own server answers with 200. Remove status, or set service in workload.")
	case load.KeepAlive.HTTP2 > 0 && load.Protocol == agent.HTTPS && !load.HTTP2:
		return misuse(HTTP2KeepAlive, "HTTP/1.1 has no PING", `Set http_version = "2", or remove http2_keepalive.`)
	}
	return nil
}

func inHTTP2(load agent.Load) bool {
	return load.Protocol == agent.H2C || load.Protocol == agent.GRPC || load.HTTP2
}

func httpClient(load agent.Load) client.Protocol {
	if inHTTP2(load) {
		return client.Protocol{Open: openHTTP, Shared: true, Hold: holdHTTP2}
	}
	get := renderGet(load)
	if load.Reuse == agent.Pooled {
		return client.Protocol{Open: openHTTP, Hold: get.hold}
	}
	return client.Protocol{Open: get.open, Hold: get.hold}
}

func urlOf(load agent.Load) string {
	if load.TLS != nil {
		return "https://" + load.Address + load.Path
	}
	return "http://" + load.Address + load.Path
}

func newGet(ctx context.Context, load agent.Load) (*http.Request, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, urlOf(load), http.NoBody)
	if err != nil {
		return nil, err
	}
	for name, value := range load.Headers {
		req.Header.Set(name, value)
	}
	req.Host, req.Close = wire.Authority(load), load.Reuse == ""
	return req, nil
}

// readResponse reads it to its end.
func readResponse(resp *http.Response, load agent.Load) (client.Answer, error) {
	defer resp.Body.Close()
	_, err := io.Copy(io.Discard, resp.Body)
	return answerOf(resp, cmp.Or(load.Status, http.StatusOK)), err
}

func answerOf(resp *http.Response, success int) client.Answer {
	return client.Answer{
		OK: resp.StatusCode == success, Status: strconv.Itoa(resp.StatusCode),
		Node: resp.Header.Get(nodeHeader), Location: resp.Header.Get("Location"),
	}
}

// httpConn bypasses the pool of an [http.Transport], which sends a GET again if its connection
// breaks, and lets a dial outlive its request.
type httpConn struct {
	wire *wire.Wire
	conn *http.ClientConn
}

func openHTTP(ctx context.Context, w *wire.Wire) (client.Conn, error) {
	alpn := wire.HTTP1
	if inHTTP2(w.Load) {
		alpn = wire.HTTP2
	}
	conn, err := w.Dial(ctx, alpn)
	if err != nil {
		return nil, err
	}
	return speakHTTP(ctx, w, conn)
}

// speakHTTP tells net/http of no TLS, for the wire has seen to that.
func speakHTTP(ctx context.Context, w *wire.Wire, conn net.Conn) (httpConn, error) {
	transport := &http.Transport{
		DialContext:        func(context.Context, string, string) (net.Conn, error) { return conn, nil },
		Protocols:          new(http.Protocols),
		DisableCompression: true,
	}
	transport.Protocols.SetHTTP1(!inHTTP2(w.Load))
	transport.Protocols.SetUnencryptedHTTP2(inHTTP2(w.Load))
	if k := w.Load.KeepAlive; k.HTTP2 > 0 {
		transport.HTTP2 = &http.HTTP2Config{SendPingTimeout: k.HTTP2, PingTimeout: k.HTTP2Timeout}
	}
	speaker, err := transport.NewClientConn(ctx, "http", w.Load.Address)
	if err != nil {
		return httpConn{}, w.Explain(errors.Join(err, conn.Close()))
	}
	return httpConn{w, speaker}, nil
}

func (c httpConn) Reserve() bool { return c.conn.Reserve() == nil }
func (c httpConn) Close()        { _ = c.conn.Close() }

func (c httpConn) Ask(ctx context.Context) (a client.Answer, err error) {
	req, err := newGet(ctx, c.wire.Load)
	if err != nil {
		return a, err
	}
	resp, err := c.conn.RoundTrip(req)
	if err == nil {
		a, err = readResponse(resp, c.wire.Load)
	}
	switch {
	case err == nil:
		return a, nil
	case strings.Contains(err.Error(), "http2: client connection lost"): // a PING got no answer
		return client.Answer{}, errors.Join(err, syscall.ETIMEDOUT)
	default:
		return client.Answer{}, c.wire.Explain(err)
	}
}

// renderedGet is a load's request in HTTP/1.1, or why it has none.
type renderedGet struct {
	text []byte
	err  error
}

func renderGet(load agent.Load) renderedGet {
	var text bytes.Buffer
	req, err := newGet(context.Background(), load)
	if err == nil {
		err = req.Write(&text)
	}
	return renderedGet{text.Bytes(), err}
}

// open does without the client of net/http, whose goroutines would be much of what the default clients cost.
func (g renderedGet) open(ctx context.Context, w *wire.Wire) (client.Conn, error) {
	if g.err != nil {
		return nil, g.err
	}
	conn, err := w.Dial(ctx, wire.HTTP1)
	return singleGet{g.text, w, conn}, err
}

// singleGet is a connection for one request.
type singleGet struct {
	text []byte
	wire *wire.Wire
	conn *wire.Conn
}

func (c singleGet) Reserve() bool { return false }
func (c singleGet) Close()        { _ = c.conn.Close() }

func (c singleGet) Ask(ctx context.Context) (a client.Answer, err error) {
	const usualAnswer = 512
	deadline, _ := ctx.Deadline()
	if err = c.conn.SetDeadline(deadline); err == nil {
		_, err = c.conn.Write(c.text)
	}
	if err == nil {
		a, _, err = nextResponse(bufio.NewReaderSize(c.conn, usualAnswer), c.wire.Load)
	}
	if err != nil {
		return client.Answer{}, c.wire.Explain(err)
	}
	return a, nil
}

// hold does without that client too, which closes a connection whose request is cancelled.
func (g renderedGet) hold(ctx context.Context, w *wire.Wire, watcher client.Watcher) (client.Link, error) {
	if g.err != nil {
		return nil, g.err
	}
	conn, err := w.Hold(ctx, wire.HTTP1)
	if err != nil {
		return nil, err
	}
	p := client.NewPipeline(w, conn, watcher, func(int64) { _, _ = conn.Write(g.text) }).Serial()
	go func() {
		for responses := bufio.NewReader(conn); ; {
			switch a, last, err := nextResponse(responses, w.Load); {
			case err != nil:
				p.Fail(err)
				return
			case last:
				p.LastAnswer(a)
				return
			default:
				p.Answer(a)
			}
		}
	}()
	return p, nil
}

// nextResponse skips interim ones. It returns [io.EOF] only between two.
func nextResponse(responses *bufio.Reader, load agent.Load) (_ client.Answer, last bool, _ error) {
	for {
		if _, err := responses.Peek(1); err != nil {
			return client.Answer{}, false, err
		}
		resp, err := http.ReadResponse(responses, nil)
		if err != nil {
			return client.Answer{}, false, err
		}
		if resp.StatusCode >= http.StatusOK || resp.StatusCode == http.StatusSwitchingProtocols {
			a, err := readResponse(resp, load)
			return a, resp.Close, err
		}
	}
}

// heldHTTP2 learns from the socket how the connection ends, which net/http does not tell.
type heldHTTP2 struct {
	httpConn
	watcher client.Watcher
	// sentAway is set after a GOAWAY without an error, and ended once the connection takes no requests for another reason.
	sentAway, ended atomic.Bool
}

func holdHTTP2(ctx context.Context, w *wire.Wire, watcher client.Watcher) (client.Link, error) {
	conn, err := w.Hold(ctx, wire.HTTP2)
	if err != nil {
		return nil, err
	}
	h := &heldHTTP2{watcher: watcher}
	streams := client.NewStreams(w, h, watcher)
	h.httpConn, err = speakHTTP(ctx, w, wire.WatchHTTP2(conn, func(orderly bool) {
		if orderly {
			h.sentAway.Store(true)
			streams.Drain()
		} else {
			h.end(agent.BadStatus)
		}
	}, func(err error, silence time.Duration) {
		switch ping := w.Load.KeepAlive.HTTP2; {
		case h.sentAway.Load(): // the streams tell whether anything was lost
		case errors.Is(err, net.ErrClosed) && ping > 0 && silence >= ping:
			h.end(agent.Timeout)
		default:
			h.end(wire.Outcome(w.Explain(err)))
		}
	}))
	return streams, err
}

func (h *heldHTTP2) end(outcome agent.Outcome) {
	h.ended.Store(true)
	h.watcher.Ended(outcome)
}

func (h *heldHTTP2) Ask(ctx context.Context) (client.Answer, error) {
	var sent atomic.Bool
	a, err := h.httpConn.Ask(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{WroteHeaders: func() { sent.Store(true) }}))
	switch sentAway := h.sentAway.Load(); {
	case err == nil || ctx.Err() != nil:
	case !sent.Load() && (sentAway || h.ended.Load()), sentAway && notAccepted(err):
		err = errors.Join(client.ErrUnsent, err)
	case sentAway:
		h.end(wire.Outcome(err))
	}
	return a, err
}

// notAccepted reports whether the server said that it did not act on a stream. net/http exports neither error.
func notAccepted(err error) bool {
	return strings.Contains(err.Error(), "graceful shutdown GOAWAY") || strings.Contains(err.Error(), "REFUSED_STREAM")
}

func explainGet(a attempt) *misfit {
	if !a.hasStatus() {
		return nil
	}
	advice := "check path and the Host header, or set status = " + a.answer.Status
	switch {
	case a.answer.Status == "415" && inHTTP2(a.load):
		advice = `if it speaks gRPC, set protocol = "grpc"`
	case a.answer.Status == "426", a.answer.Status == "505":
		advice = `set protocol to what it speaks, such as "websocket" or "h2c"`
	}
	return explainStatus(a, "", advice)
}

// explainStatus words one of HTTP. The advice is for those that have none of their own.
func explainStatus(a attempt, to, advice string) *misfit {
	code, _ := strconv.Atoi(a.answer.Status)
	status := strings.TrimSpace(a.answer.Status+" "+http.StatusText(code)) + to
	switch {
	case code >= http.StatusInternalServerError && code != http.StatusHTTPVersionNotSupported, code == http.StatusTooManyRequests:
		return notReady(status)
	case code == http.StatusUnauthorized, code == http.StatusForbidden:
		advice = "put credentials into headers, or choose a path that needs none"
	case code/100 == 3 && a.answer.Location != "":
		status += ", which leads to " + excerpt([]byte(withoutQuery(a.answer.Location)), a.load)
		advice = "clients follow no redirect, so " + advice
	}
	return answered(status, advice)
}

// withoutQuery also leaves out a user and a fragment, for each may have a token.
func withoutQuery(location string) string {
	u, err := url.Parse(location)
	if err != nil {
		return ""
	}
	return (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path}).String()
}

func (s Server) serveGets(clients net.Listener) error {
	return ServeHTTP(clients, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if w.Header().Set(nodeHeader, s.Node); s.Refuses() {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
}

// ServeHTTP serves both versions. It logs nothing, for each client that resets its connection would cost a line.
func ServeHTTP(listener net.Listener, handler http.Handler) error {
	server := &http.Server{Handler: handler, ReadHeaderTimeout: time.Minute, Protocols: new(http.Protocols), ErrorLog: log.New(io.Discard, "", 0)}
	server.Protocols.SetHTTP1(true)
	server.Protocols.SetHTTP2(true)
	server.Protocols.SetUnencryptedHTTP2(true)
	return server.Serve(listener)
}
