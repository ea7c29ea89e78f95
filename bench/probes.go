package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

func (b *bench) probeCPU(ctx context.Context) ([]row, error) {
	a, err := b.liveCell(ctx, defaultCell)
	if err != nil {
		return nil, err
	}
	m := a.probes
	if m.err != nil {
		return nil, m.err
	}
	if !m.last.at.After(m.first.at) {
		return nil, errors.New("the probes were not seen twice")
	}
	r := judge("", m.last.cpu-m.first.cpu, secondsOf(m.last.at.Sub(m.first.at)), under(0.1))
	r.note = fmt.Sprintf("the CPU time of %d probes, beside the time that passed", len(m.processes))
	return []row{r}, nil
}

// probeMeter follows the CPU time of a cell's probes, from the end of its first run until one of them exits.
type probeMeter struct {
	// processes has their folders in /proc.
	processes   []string
	first, last reading
	err         error
}

type reading struct {
	at  time.Time
	cpu seconds
}

// watch returns what takes a reading at each event of the apply in a folder.
func (m *probeMeter) watch(ctx context.Context, lab string) func(event) {
	var cluster string
	cluster, m.err = vlab(lab, "output", "-raw", "cluster_id").output(ctx)
	return func(e event) {
		switch {
		case m.err != nil || e.Kind != "run":
		case m.processes != nil:
			if now, err := m.read(); err == nil {
				m.last = now
			}
		case e.Type == "note":
			if m.processes, m.err = probesOf(ctx, cluster); m.err == nil {
				m.first, m.err = m.read()
			}
		}
	}
}

// probesOf finds the agent in each container that vlab has started beside a cluster's nodes.
func probesOf(ctx context.Context, cluster string) (processes []string, err error) {
	out, err := program("docker", "ps", "--quiet", "--no-trunc", "--filter=name=vlab-"+cluster+"-").output(ctx)
	if err != nil {
		return nil, err
	}
	containers := strings.Fields(out)
	all, _ := filepath.Glob("/proc/[0-9]*")
	for _, dir := range all {
		// A process that has ended meanwhile reads as empty.
		args, _ := os.ReadFile(filepath.Join(dir, "cmdline"))
		if !strings.HasSuffix(string(args), "\x00agent\x00") {
			continue
		}
		cgroup, _ := os.ReadFile(filepath.Join(dir, "cgroup"))
		if slices.ContainsFunc(containers, func(id string) bool { return strings.Contains(string(cgroup), id) }) {
			processes = append(processes, dir)
		}
	}
	switch {
	case len(containers) == 0:
		return nil, fmt.Errorf("the cluster %s has no probe in Docker", cluster)
	case len(processes) == 0:
		return nil, skipped("the probes are not in this host's /proc, as when Docker runs in a virtual machine")
	case len(processes) != len(containers):
		return nil, fmt.Errorf("%d containers have %d probes", len(containers), len(processes))
	}
	return processes, nil
}

func (m *probeMeter) read() (reading, error) {
	// After the program's name, these fields of proc_pid_stat(5) are its own and its children's times.
	const utime, cstime, ticksPerSecond = 11, 14, 100
	now := reading{at: time.Now()}
	for _, dir := range m.processes {
		stat, err := os.ReadFile(filepath.Join(dir, "stat"))
		if err != nil {
			return now, err
		}
		_, rest, _ := strings.Cut(string(stat), ") ")
		for _, field := range strings.Fields(rest)[utime : cstime+1] {
			ticks, err := strconv.Atoi(field)
			if err != nil {
				return now, err
			}
			now.cpu += seconds(ticks) / ticksPerSecond
		}
	}
	return now, nil
}
