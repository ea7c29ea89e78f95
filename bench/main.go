// Command bench measures bin/vlab beside its peers, as docs/measurements.md describes. It runs in the
// repository's root, prints a table on standard output, and tells its progress on standard error.
// It exits with 1 if a line could not be measured, and with 0 if a target is only missed.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"regexp"
	"slices"
	"strings"
	"syscall"
)

// options are the command's flags.
type options struct {
	pattern, tofu     string
	short, withDocker bool
}

func main() {
	var o options
	flag.StringVar(&o.pattern, "run", "", "Measure only the lines that match this `regexp`")
	flag.StringVar(&o.tofu, "tofu", "", "The `path` of OpenTofu. The default comes from hack/opentofu")
	flag.BoolVar(&o.short, "short", false, "Apply examples with one run, where they have such a variable")
	flag.BoolVar(&o.withDocker, "with-docker", true, "Run under hack/with-docker if a line needs clusters")
	flag.Parse()
	log.SetFlags(log.Ltime)
	if err := run(o); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(o options) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	chosen, err := choose(o.pattern)
	if err != nil {
		return err
	}
	needed := func(n need) bool { return slices.ContainsFunc(chosen, func(l line) bool { return l.needs == n }) }
	// The test bed has no uplink, so this comes first.
	if needed(openTofu) && o.tofu == "" {
		o.tofu = findTofu(ctx)
	}
	if needed(docker) && o.withDocker {
		const wrapper = "hack/with-docker"
		return syscall.Exec(wrapper, slices.Concat([]string{wrapper}, os.Args, []string{"-with-docker=false", "-tofu=" + o.tofu}), os.Environ())
	}
	b, err := newBench(o)
	if err != nil {
		return err
	}
	rows, err := b.measure(ctx, chosen)
	return errors.Join(err, printTable(os.Stdout, rows), b.close(context.WithoutCancel(ctx)))
}

func choose(pattern string) ([]line, error) {
	wanted, err := regexp.Compile(pattern)
	if err != nil {
		return nil, err
	}
	all, err := lines()
	if err != nil {
		return nil, err
	}
	var names []string
	for _, l := range all {
		names = append(names, l.name)
	}
	chosen := slices.DeleteFunc(all, func(l line) bool { return !wanted.MatchString(l.name) })
	if len(chosen) == 0 {
		return nil, fmt.Errorf("%q matches none of the lines: %s", pattern, strings.Join(names, ", "))
	}
	return chosen, nil
}

// findTofu returns "" if OpenTofu cannot be had, and the script has then said why.
func findTofu(ctx context.Context) string {
	cmd := exec.CommandContext(ctx, "hack/opentofu")
	cmd.Stderr = os.Stderr
	path, _ := cmd.Output()
	return strings.TrimSpace(string(path))
}
