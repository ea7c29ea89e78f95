// Package daemon is the body of vlab-probe: a server for the workload, and an agent that is client,
// watcher or fault keeper as vlab tells it.
package daemon

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"syscall"

	"vlab/internal/agent"
	"vlab/internal/agent/protocol"
)

const usage = "vlab runs this program in containers, with one of: serve, agent, client agent, pod, relay"

// Main runs the program and exits.
func Main() {
	runtime.KeepAlive(agent.Source()) // by which vlab knows the executable
	if err := run(os.Args[1:], host{onAllAddresses(), &kindNode{root: nodeRoot, kill: syscall.Kill, pids: allPIDs}}); err != nil {
		fmt.Fprintln(os.Stderr, "vlab-probe:", err)
		os.Exit(1)
	}
}

// host is what an agent needs of the container that it runs in.
type host struct {
	sockets protocol.Sockets
	node    node
}

func run(args []string, on host) error {
	// An agent mostly sleeps, and more threads would only wake each other.
	runtime.GOMAXPROCS(1)
	// SIGPIPE is no stop, for any connection that was reset raises it. Unless it is caught, a closed output
	// would end the process before its undo. signal.Ignore would pass on to the commands of faults.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	defer stop()
	if len(args) == 3 && args[0] == agent.RelayRole {
		conn, err := dialPod(ctx, args[1])
		if err != nil {
			return err
		}
		return relay(ctx, conn, os.Stdin, os.Stdout)
	}
	switch fmt.Sprint(args) {
	case "[" + agent.PodRole + "]":
		calmMonitor()
		return obeyInPod(ctx, podSocket, on.node)
	case "[serve]":
		return listenAndServe(ctx, on.sockets, agent.ParseListeners(os.Getenv(agent.ProtocolVariable)), os.Getenv(agent.NodeVariable))
	case "[client agent]":
		calmMonitor()
		fallthrough
	case "[agent]":
		ctx, end := context.WithCancel(ctx)
		defer end()
		return newDaemon(watchedWriter{os.Stdout, end}, on.node).obey(ctx, os.Stdin)
	case "[help]":
		fmt.Println(usage)
		return nil
	default:
		return errors.New(usage)
	}
}
