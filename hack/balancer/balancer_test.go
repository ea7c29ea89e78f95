package main

import (
	"context"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"reflect"
	"slices"
	"sync/atomic"
	"testing"
	"testing/fstest"
	"time"
)

func TestReadConfig(t *testing.T) {
	const (
		empty = "resources: []"
		lds   = "resources: [{address: {socket_address: {address: 0.0.0.0, port_value: 6443}}}]"
		cds   = `resources:
- health_checks: [{timeout: 3s, interval: 2s, unhealthy_threshold: 2, http_health_check: {path: /healthz}}]
  load_assignment:
    endpoints:
    - lb_endpoints:
      - endpoint: {address: {socket_address: {address: one, port_value: 1}}}
      - endpoint: {address: {socket_address: {address: two, port_value: 2}}}`
	)
	check := healthCheck{3 * time.Second, 2 * time.Second, 2, struct{ Path string }{"/healthz"}}
	for name, test := range map[string]struct {
		lds, cds string
		want     *config
		fails    bool
	}{
		"both":       {lds, cds, &config{6443, []string{"one:1", "two:2"}, "tcp4", check}, false},
		"IPv6":       {lds, cds + "\n  dns_lookup_family: AUTO", &config{6443, []string{"one:1", "two:2"}, "tcp6", check}, false},
		"only one":   {empty, cds, nil, false},
		"no servers": {lds, "resources: [{}]", nil, true},
		"not YAML":   {"{", cds, nil, true},
	} {
		got, err := readConfig(fstest.MapFS{"lds.yaml": {Data: []byte(test.lds)}, "cds.yaml": {Data: []byte(test.cds)}})
		if !reflect.DeepEqual(got, test.want) || (err != nil) != test.fails {
			t.Errorf("%s: got %+v, %v; want %+v", name, got, err, test.want)
		}
	}
}

func TestOnlyHealthyServersGetConnections(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	cfg := config{network: "tcp4", check: healthCheck{time.Minute, time.Millisecond, 2, struct{ Path string }{"/healthz"}}}
	var sick atomic.Value
	var client *http.Client
	for _, name := range []string{"east", "west"} {
		backend := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/healthz" && sick.Load() == name {
				w.WriteHeader(http.StatusInternalServerError)
			}
			_, _ = io.WriteString(w, name)
		}))
		defer backend.Close()
		cfg.servers, client = append(cfg.servers, backend.Listener.Addr().String()), backend.Client()
	}
	front, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer front.Close()
	go newPool(ctx, &cfg).serve(ctx, front)

	ask := func() string {
		request, _ := http.NewRequestWithContext(ctx, http.MethodGet, "https://"+front.Addr().String(), nil)
		request.Close = true
		response, err := client.Do(request)
		if err != nil {
			t.Fatalf("with %q sick: %v", sick.Load(), err)
		}
		defer response.Body.Close()
		name, _ := io.ReadAll(response.Body)
		return string(name)
	}
	for _, step := range []struct {
		sick string
		want []string
	}{{"", []string{"east", "west"}}, {"east", []string{"west"}}, {"west", []string{"east"}}} {
		sick.Store(step.sick)
		// The context's deadline ends the loop if the answers never come from the right servers.
		for answered := map[string]bool{}; !slices.Equal(slices.Sorted(maps.Keys(answered)), step.want); {
			answered = map[string]bool{ask(): true, ask(): true, ask(): true, ask(): true}
		}
	}
}
