package main

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"strconv"
	"time"

	"go.yaml.in/yaml/v3"
)

type config struct {
	port    int
	servers []string // as host:port
	network string   // in which to dial them
	check   healthCheck
}

type healthCheck struct {
	Timeout, Interval time.Duration
	Failures          int                   `yaml:"unhealthy_threshold"`
	HTTP              struct{ Path string } `yaml:"http_health_check"`
}

type address struct {
	Socket struct {
		Address string
		Port    int `yaml:"port_value"`
	} `yaml:"socket_address"`
}

type listener struct{ Address address }

type cluster struct {
	Lookup     string        `yaml:"dns_lookup_family"`
	Checks     []healthCheck `yaml:"health_checks"`
	Assignment struct {
		Endpoints []struct {
			Members []struct{ Endpoint struct{ Address address } } `yaml:"lb_endpoints"`
		}
	} `yaml:"load_assignment"`
}

// readConfig returns nil until kind has filled both files.
func readConfig(dir fs.FS) (*config, error) {
	front, frontErr := readResource[listener](dir, "lds.yaml")
	back, backErr := readResource[cluster](dir, "cds.yaml")
	if front == nil || back == nil {
		return nil, errors.Join(frontErr, backErr)
	}
	cfg := config{port: front.Address.Socket.Port, network: "tcp4"}
	if back.Lookup == "AUTO" { // prefers IPv6, and kind writes it for a cluster that has nothing else
		cfg.network = "tcp6"
	}
	for _, group := range back.Assignment.Endpoints {
		for _, member := range group.Members {
			socket := member.Endpoint.Address.Socket
			cfg.servers = append(cfg.servers, net.JoinHostPort(socket.Address, strconv.Itoa(socket.Port)))
		}
	}
	if len(cfg.servers) == 0 || len(back.Checks) != 1 || back.Checks[0].Interval <= 0 {
		return nil, errors.New("cds.yaml: want some endpoints, and one health check with an interval")
	}
	cfg.check = back.Checks[0]
	return &cfg, nil
}

// readResource returns a file's first resource, or nil if it has none.
func readResource[T listener | cluster](dir fs.FS, name string) (*T, error) {
	text, err := fs.ReadFile(dir, name)
	if err != nil {
		return nil, err
	}
	var file struct{ Resources []T }
	if err := yaml.Unmarshal(text, &file); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if len(file.Resources) == 0 {
		return nil, nil
	}
	return &file.Resources[0], nil
}
