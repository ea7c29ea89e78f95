package main

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// connectTimeout is longer than Envoy's, since it includes looking the name up.
const connectTimeout = time.Second

type server struct {
	network, address string
	healthy          atomic.Bool
}

func (s *server) dial(ctx context.Context) (net.Conn, error) {
	return (&net.Dialer{Timeout: connectTimeout}).DialContext(ctx, s.network, s.address)
}

// pool hands new connections to the healthy servers in turn. Like kind's Envoy, it gives a connection
// one try, and leaves alone those to a server that has failed since.
type pool struct {
	servers []*server
	turn    atomic.Uint64
}

func newPool(ctx context.Context, cfg *config) *pool {
	var p pool
	for _, address := range cfg.servers {
		s := &server{network: cfg.network, address: address}
		p.servers = append(p.servers, s)
		go s.watch(ctx, cfg.check)
	}
	return &p
}

// pick falls back on all servers when none is healthy.
func (p *pool) pick() *server {
	choice := slices.DeleteFunc(slices.Clone(p.servers), func(s *server) bool { return !s.healthy.Load() })
	if len(choice) == 0 {
		choice = p.servers
	}
	return choice[p.turn.Add(1)%uint64(len(choice))]
}

func (p *pool) serve(ctx context.Context, listener net.Listener) {
	for {
		client, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err == nil {
			go p.forward(ctx, client)
		}
	}
}

func (p *pool) forward(ctx context.Context, client net.Conn) {
	defer client.Close()
	upstream, err := p.pick().dial(ctx)
	if err != nil {
		slog.Error("cannot connect", "err", err)
		return
	}
	defer upstream.Close()
	var directions sync.WaitGroup
	directions.Go(func() { relay(upstream, client) })
	directions.Go(func() { relay(client, upstream) })
	directions.Wait()
}

// relay passes on the data, and then its end.
func relay(to, from net.Conn) {
	if _, err := io.Copy(to, from); err != nil {
		_ = to.Close() // which ends the other direction too
		return
	}
	_ = to.(*net.TCPConn).CloseWrite() // the other direction will notice a failure
}

func (s *server) watch(ctx context.Context, check healthCheck) {
	// As in kind's file, the check accepts any certificate.
	transport := &http.Transport{
		TLSClientConfig: &tls.Config{InsecureSkipVerify: true},
		DialContext:     func(ctx context.Context, _, _ string) (net.Conn, error) { return s.dial(ctx) },
	}
	client := &http.Client{Timeout: check.Timeout, Transport: transport}
	for failures := 0; ; {
		err := probe(ctx, client, "https://"+s.address+check.HTTP.Path)
		if failures++; err == nil {
			failures = 0
		}
		if healthy := err == nil; (healthy || failures >= check.Failures) && s.healthy.Swap(healthy) != healthy {
			slog.Info("health has changed", "server", s.address, "healthy", healthy, "err", err)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(check.Interval):
		}
	}
}

func probe(ctx context.Context, client *http.Client, url string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return errors.New(response.Status)
	}
	_, err = io.Copy(io.Discard, response.Body)
	return err
}
