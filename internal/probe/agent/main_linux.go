// Package agent is the body of vlab-probe: a server for the workload, and an agent that is client,
// watcher or fault keeper as vlab tells it.
package agent

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"syscall"

	"vlab/internal/probe"
)

// Main runs the program and exits.
func Main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "vlab-probe:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	// A probe mostly sleeps, and more threads would only wake each other.
	runtime.GOMAXPROCS(1)
	// Asking for SIGPIPE keeps a closed output from ending the process before its undo.
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP, syscall.SIGPIPE)
	defer stop()
	switch fmt.Sprint(args) {
	case "[serve]":
		return listenAndServe(ctx, probe.Protocol(os.Getenv(probe.ProtocolVariable)), os.Getenv(probe.NodeVariable))
	case "[client agent]":
		calmMonitor()
		fallthrough
	case "[agent]":
		return newAgent(os.Stdout, withDelays(nodeRoot, onNode)).obey(ctx, os.Stdin)
	case "[version]":
		fmt.Println(probe.Version())
		return nil
	default:
		return errors.New("vlab runs this program in containers, with one of: serve, agent, client agent, version")
	}
}
