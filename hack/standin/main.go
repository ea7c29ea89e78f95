//go:build linux

// Standin takes kube-vip's place on the test bed, where kube-vip's image cannot be had. It covers one
// mode: ARP, for Services, with the global election. It is no part of vlab.
package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"slices"
	"syscall"
)

func main() {
	slog.Info("this is vlab's stand-in for kube-vip, not kube-vip")
	if err := run(os.Args[1:]); err != nil {
		slog.Error("cannot start: " + err.Error())
		os.Exit(1)
	}
}

// run returns nil after a signal and also after losing the Lease: kube-vip exits with 0 both times.
func run(args []string) error {
	if !slices.Equal(args, []string{"manager"}) {
		return errors.New(`the only command is "manager", and it takes no flags`)
	}
	cfg, err := parseConfig(os.Getenv)
	if err != nil {
		return err
	}
	nic, err := openInterface(cfg.interfaceName)
	if err != nil {
		return fmt.Errorf("vip_interface=%s: %w", cfg.interfaceName, err)
	}
	api, err := connect()
	if err != nil {
		return fmt.Errorf("connecting to the API server: %w", err)
	}

	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGINT)
	defer stop()

	vips := &announcer{link: nic}
	defer vips.resign()
	// The ticker starts with the process, not with its leadership, so a new holder stays
	// silent for anything up to one interval. That wait is part of every measured outage.
	go vips.announceEvery(ctx, cfg.arpInterval)

	return campaign(ctx, api.leases, cfg, func(ctx context.Context) {
		defer vips.resign()
		serve(ctx, api, cfg.node, vips)
	})
}
