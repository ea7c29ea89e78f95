package session

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"

	"vlab/internal/agent"
	"vlab/internal/phrase"
	"vlab/internal/record"
	"vlab/internal/redact"
)

// Logs reads all at once, so that a dead node costs one time-out. A log that cannot be had leaves a line that says why.
func (w watches) Logs(ctx context.Context, marks record.Marks) {
	const lead = 5 * time.Second
	var reads []func() []record.Event
	for _, pod := range w.s.balancerPods() {
		reads = append(reads, func() []record.Event { return w.balancerLog(ctx, pod, marks.Start) })
	}
	nodes := map[record.Source][]string{record.APIServer: w.s.e.Cluster.ControlPlanes()}
	if w.s.e.Cluster.HasKubeProxy() {
		nodes[record.KubeProxy] = w.s.e.Cluster.Nodes()
	}
	for _, source := range []record.Source{record.KubeProxy, record.APIServer} {
		wanted := agent.Logs{Container: string(source), Since: marks.Start.Add(-lead), Focus: cmp.Or(marks.Inject, marks.Start)}
		for _, node := range nodes[source] {
			reads = append(reads, func() []record.Event { return systemLog(ctx, w.s.agents, node, wanted, w.s.host.Redactor) })
		}
	}
	logs := make([][]record.Event, len(reads))
	var reading sync.WaitGroup
	for i, read := range reads {
		reading.Go(func() { logs[i] = read() })
	}
	reading.Wait()
	for _, e := range slices.Concat(logs...) {
		w.s.monitor.Note(e)
	}
}

func (w watches) balancerLog(ctx context.Context, pod *corev1.Pod, since agent.Time) (log []record.Event) {
	const mostLines = 2000
	for _, line := range w.s.conn.Client.Logs(ctx, pod, mostLines) {
		e := record.Event{From: w.s.e.Cluster.Node(pod.Spec.NodeName), Log: line.Text, LogGap: line.Time.IsZero()}
		if !e.LogGap {
			e.At = w.s.monitor.TimeOf(line.Time)
		}
		if e.Log != "" && (e.LogGap || e.At >= since) {
			log = append(log, e)
		}
	}
	return log
}

// caller calls the agent on a node.
type caller interface {
	Try(ctx context.Context, node string, call agent.Call) (agent.Reply, error)
}

// systemLog returns the lines of one of Kubernetes' programs on a node.
func systemLog(ctx context.Context, agents caller, node string, wanted agent.Logs, r *redact.Redactor) (log []record.Event) {
	const patience, longestLine = 2 * time.Second, 1000
	ctx, cancel := context.WithTimeoutCause(ctx, patience, errors.New("the node's agent did not answer in "+phrase.Duration(patience)))
	defer cancel()
	source := record.Source(wanted.Container)
	reply, err := agents.Try(ctx, node, agent.Call{Logs: &wanted})
	if err != nil {
		reply.Error = err.Error()
	}
	if reply.Error != "" {
		return []record.Event{{From: node, Source: source, LogGap: true, Log: "(no log: " + reply.Error + ")"}}
	}
	for _, line := range reply.Log {
		e := record.Event{At: line.At, From: node, Source: source, Log: line.Text}
		if line.Omitted > 0 {
			e.Log, e.LogGap = "("+phrase.Count(line.Omitted, "line")+" left out)", true
		}
		// Cutting first could leave a part of a secret that is too short to be known for one.
		if len(e.Log) > longestLine {
			e.Log = r.Text(e.Log)
			e.Log = strings.ToValidUTF8(e.Log[:min(len(e.Log), longestLine)], "") + "…"
		}
		log = append(log, e)
	}
	return log
}
