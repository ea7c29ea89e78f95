//go:build linux

// Standin takes kube-vip's place on the test bed, where kube-vip's image cannot be had. It covers ARP mode,
// for the control plane and for Services under either election. It is no part of vlab.
package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
)

func main() {
	slog.Info("this is vlab's stand-in for kube-vip, not kube-vip")
	if err := run(os.Args[1:]); err != nil {
		slog.Error("cannot start: " + err.Error())
		os.Exit(1)
	}
}

// run returns nil after a signal and also after losing a global Lease: kube-vip exits with 0 both times.
func run(args []string) error {
	if !slices.Equal(args, []string{"manager"}) {
		return errors.New(`the only command is "manager", and it takes no flags`)
	}
	hostname, _ := os.Hostname()
	namespace, _ := os.ReadFile(podNamespaceFile)
	cfg, err := parseConfig(os.Getenv, surroundings{hostname, strings.TrimSpace(string(namespace))})
	if err != nil {
		return err
	}
	nic, err := openInterface(cfg.interfaceName)
	if err != nil {
		return fmt.Errorf("vip_interface=%s: %w", cfg.interfaceName, err)
	}
	api, err := connect(cfg)
	if err != nil {
		return fmt.Errorf("connecting to the API server: %w", err)
	}

	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGINT)
	defer stop()
	return newManager(cfg, api, nic).run(ctx)
}
