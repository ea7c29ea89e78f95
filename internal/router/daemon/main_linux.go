// Package daemon is the body of vlab-router: it learns routes by BGP, guards them by BFD, and writes them to the kernel.
package daemon

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/netip"
	"os"
	"os/signal"
	"runtime"
	"syscall"

	"github.com/osrg/gobgp/v4/pkg/packet/bgp"

	"vlab/internal/router"
)

// Main runs the program and exits.
func Main() {
	runtime.KeepAlive(router.Source()) // by which vlab knows the executable
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "vlab-router:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	var config router.Config
	if len(args) != 1 || json.Unmarshal([]byte(args[0]), &config) != nil || len(config.Addresses) == 0 {
		return errors.New("vlab runs this program in a container, with its configuration as the one argument")
	}
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGINT)
	defer stop()
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	log := slog.New(slog.NewTextHandler(os.Stdout, nil))

	kernel, err := prepareKernel(config.Addresses)
	if err != nil {
		return err
	}
	speaker := newSpeaker(config, log)
	guard := newGuard(func(peer netip.Addr) { speaker.drop(ctx, peer) }, log)
	for _, own := range config.Addresses {
		if err := guard.listen(own.Addr(), fail); err != nil {
			return err
		}
	}
	if err := speaker.start(ctx, bgp.BGP_PORT, guard.release); err != nil {
		return err
	}
	log.Info(router.Ready, "asn", config.ASN, "addresses", config.Addresses)
	err = speaker.follow(ctx, kernel.setRoute)
	if errors.Is(err, context.Canceled) {
		return nil
	}
	return err
}
