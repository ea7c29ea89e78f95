package agent

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"slices"
	"syscall"
	"time"

	"vlab/internal/probe"
)

// load sends requests on schedule and reports them in the order in which they were due, so that
// a reader has seen all that came before.
func (a *agent) load(ctx context.Context, load probe.Load) {
	// Room for all requests in flight, and for an output that stalls for a while.
	const stall = 10 * time.Second
	pending := make(chan chan probe.Message, (load.Timeout+stall)/load.Every+1)
	defer close(pending)
	go func() {
		for result := range pending {
			if m := <-result; ctx.Err() == nil {
				a.send(m)
			}
		}
	}()

	timer := time.NewTimer(0)
	defer timer.Stop()
	for due := time.Now(); ; due = due.Add(load.Every) {
		timer.Reset(time.Until(due))
		select {
		case <-ctx.Done():
			return
		case <-timer.C:
		}
		result := make(chan probe.Message, 1)
		pending <- result
		go func(due time.Time) {
			sent := time.Now()
			outcome, node := request(ctx, load)
			result <- probe.Message{
				At:      a.clock.at(sent),
				Request: &probe.Request{Late: sent.Sub(due), Took: time.Since(sent), Outcome: outcome, Node: node},
			}
		}(due)
	}
}

func request(ctx context.Context, load probe.Load) (outcome probe.Outcome, node string) {
	ctx, cancel := context.WithTimeout(ctx, load.Timeout)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+load.Address+load.Path, http.NoBody)
	if err != nil {
		return probe.OtherError, ""
	}
	for name, value := range load.Headers {
		req.Header.Set(name, value)
	}
	req.Host = cmp.Or(req.Header.Get("Host"), req.Host)
	// An http.Transport lets a dial outlive its request, which piles up connections in an outage.
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", req.URL.Host)
	if err != nil {
		return classify(err), ""
	}
	defer conn.Close()
	if load.TLS != nil {
		roots := x509.NewCertPool()
		roots.AppendCertsFromPEM([]byte(load.TLS.CA))
		conn = tls.Client(conn, &tls.Config{RootCAs: roots, ServerName: load.TLS.ServerName})
	}
	deadline, _ := ctx.Deadline()
	req.Close = true
	if err := errors.Join(conn.SetDeadline(deadline), req.Write(conn)); err != nil {
		return classify(err), ""
	}
	resp, err := http.ReadResponse(bufio.NewReader(conn), req)
	if err != nil {
		return classify(err), ""
	}
	defer resp.Body.Close()
	if _, err := io.Copy(io.Discard, resp.Body); err != nil {
		return classify(err), ""
	}
	if resp.StatusCode != cmp.Or(load.Status, http.StatusOK) {
		return probe.BadStatus, resp.Header.Get(nodeHeader)
	}
	return probe.OK, resp.Header.Get(nodeHeader)
}

func classify(err error) probe.Outcome {
	is := func(targets ...error) bool {
		return slices.ContainsFunc(targets, func(target error) bool { return errors.Is(err, target) })
	}
	switch {
	case is(context.DeadlineExceeded, os.ErrDeadlineExceeded, syscall.ETIMEDOUT):
		return probe.Timeout
	case is(syscall.ECONNREFUSED):
		return probe.Refused
	case is(syscall.ECONNRESET, syscall.EPIPE, io.EOF, io.ErrUnexpectedEOF):
		return probe.Reset
	case is(syscall.EHOSTUNREACH, syscall.ENETUNREACH):
		return probe.Unreachable
	default:
		return probe.OtherError
	}
}
