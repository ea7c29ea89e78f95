package daemon

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"net"
	"net/http"
	"strconv"
	"time"

	"vlab/internal/agent"
)

// httpConnection bypasses the pool of an [http.Transport], which sends a GET again if its connection
// breaks, and lets a dial outlive its request.
type httpConnection struct {
	*wire
	scheme string
	conn   *http.ClientConn
}

func openHTTP(ctx context.Context, load agent.Load) (_ connection, err error) {
	c := &httpConnection{wire: &wire{load: load}, scheme: "http"}
	transport := &http.Transport{
		DialContext:        func(ctx context.Context, _, _ string) (net.Conn, error) { return c.dial(ctx) },
		Protocols:          new(http.Protocols),
		DisableCompression: true,
	}
	transport.Protocols.SetHTTP1(load.Protocol == agent.HTTP)
	transport.Protocols.SetUnencryptedHTTP2(load.Protocol == agent.H2C)
	if load.TLS != nil {
		roots := x509.NewCertPool()
		roots.AppendCertsFromPEM([]byte(load.TLS.CA))
		c.scheme, transport.TLSClientConfig = "https", &tls.Config{RootCAs: roots, ServerName: load.TLS.ServerName}
	}
	if c.conn, err = transport.NewClientConn(ctx, c.scheme, load.Address); err != nil {
		return nil, c.explain(errors.Join(err, ctx.Err()))
	}
	return c, nil
}

func (c *httpConnection) reserve() bool { return c.conn.Reserve() == nil }
func (c *httpConnection) close()        { _ = c.conn.Close() }

func (c *httpConnection) ask(ctx context.Context) (answer, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, c.scheme+"://"+c.load.Address+c.load.Path, http.NoBody)
	if err != nil {
		return answer{}, err
	}
	for name, value := range c.load.Headers {
		req.Header.Set(name, value)
	}
	req.Host, req.Close = cmp.Or(req.Header.Get("Host"), req.Host), c.load.Reuse == ""
	resp, err := c.conn.RoundTrip(req)
	if err != nil {
		return answer{}, c.explain(err)
	}
	defer resp.Body.Close()
	if _, err := io.Copy(io.Discard, resp.Body); err != nil {
		return answer{}, c.explain(err)
	}
	return answer{resp.StatusCode == cmp.Or(c.load.Status, http.StatusOK), strconv.Itoa(resp.StatusCode), resp.Header.Get(nodeHeader)}, nil
}

func fetch(ctx context.Context, f agent.Fetch) (*agent.Fetched, error) {
	const longestBody = 1 << 16
	ctx, cancel := context.WithTimeout(ctx, f.Timeout)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, f.Method, f.URL, http.NoBody)
	if err != nil {
		return nil, err
	}
	resp, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(io.LimitReader(resp.Body, longestBody))
	return &agent.Fetched{Status: resp.StatusCode, Body: string(body)}, err
}

func (s *server) serveGets(clients net.Listener) error { return serveHTTP(clients, s) }

func serveHTTP(listener net.Listener, handler http.Handler) error {
	server := &http.Server{Handler: handler, ReadHeaderTimeout: time.Minute, Protocols: new(http.Protocols)}
	server.Protocols.SetHTTP1(true)
	server.Protocols.SetUnencryptedHTTP2(true)
	return server.Serve(listener)
}

func (s *server) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set(nodeHeader, s.node)
	failIf(w, s.control.refuses())
}
