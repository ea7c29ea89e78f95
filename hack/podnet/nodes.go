//go:build linux

package main

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"maps"
	"net/http"
	"net/netip"
	"os"
	"slices"
	"time"
)

const account = "/var/run/secrets/kubernetes.io/serviceaccount/"

// apiServer does without client-go, which would triple what every node must unpack.
type apiServer struct {
	endpoint string
	client   *http.Client
}

func connect(endpoint string) (apiServer, error) {
	authority, err := os.ReadFile(account + "ca.crt")
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(authority)
	return apiServer{endpoint, &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}}, err
}

// follow sends all networks whenever one changes. Like kindnet's cache, they outlast the API server.
func (s apiServer) follow(updates chan<- networks) {
	for known := (networks{}); ; time.Sleep(time.Second) {
		slog.Warn("the watch of the nodes has ended", "err", s.watch(known, updates))
	}
}

// watch names no version, so it starts with an event for every node.
func (s apiServer) watch(known networks, updates chan<- networks) error {
	token, tokenErr := os.ReadFile(account + "token")
	request, err := http.NewRequestWithContext(context.Background(), http.MethodGet, "https://"+s.endpoint+"/api/v1/nodes?watch=true", nil)
	if err := errors.Join(tokenErr, err); err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+string(token))
	response, err := s.client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return errors.New(response.Status)
	}
	return known.read(response.Body, updates)
}

func (all networks) read(stream io.Reader, updates chan<- networks) error {
	for events := json.NewDecoder(stream); ; {
		var event struct {
			Type   string
			Object node
		}
		if err := events.Decode(&event); err != nil {
			return err
		}
		name, before := event.Object.Metadata.Name, maps.Clone(all)
		delete(all, name)
		if n, ok := event.Object.network(); ok && event.Type != "DELETED" {
			all[name] = n
		}
		if !maps.EqualFunc(all, before, slices.Equal) {
			updates <- maps.Clone(all)
		}
	}
}

type node struct {
	Metadata struct{ Name string }
	Spec     struct{ PodCIDRs []netip.Prefix }
	Status   struct {
		Addresses []struct{ Type, Address string }
	}
}

// network reports false until the node has its ranges, and an address in the family of each.
func (n node) network() (found network, ok bool) {
	for _, pods := range n.Spec.PodCIDRs {
		for _, address := range n.Status.Addresses {
			if gateway, err := netip.ParseAddr(address.Address); err == nil && address.Type == "InternalIP" && gateway.Is4() == pods.Addr().Is4() {
				found = append(found, subnet{pods, gateway})
				break
			}
		}
	}
	return found, len(found) > 0 && len(found) == len(n.Spec.PodCIDRs)
}
