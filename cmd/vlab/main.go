// Command vlab plans and applies failover labs: kind clusters, load balancers and experiments,
// described in HCL.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	_ "vlab/cmd/vlab/internal/headroom" // for a quick start
	"vlab/providers"
)

func main() {
	providers.RunChild()
	os.Exit(int(run(interruptible(), os.Args[1:])))
}

// exitCode is the contract with scripts. An error outranks a failing result, and that an
// inconclusive one.
type exitCode int

const (
	exitOK           exitCode = 0
	exitError        exitCode = 1
	exitChanges      exitCode = 2
	exitFails        exitCode = 3
	exitInconclusive exitCode = 4
)

var errInterrupted = errors.New("interrupted")

// interruptible returns a context that the first Ctrl-C cancels. The second ends vlab at once.
func interruptible() context.Context {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		<-signals
		cancel(errInterrupted)
		<-signals
		fmt.Fprintln(os.Stderr, "\nStopped. The next apply or destroy goes on from here.")
		os.Exit(int(exitError))
	}()
	return ctx
}
