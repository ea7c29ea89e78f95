package session

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"vlab/internal/agent"
	"vlab/internal/record"
	"vlab/internal/redact"
)

// answering is an agent with one reply. Without any, it never answers.
type answering struct{ *agent.Reply }

func (a answering) Try(ctx context.Context, _ string, _ agent.Call) (agent.Reply, error) {
	if a.Reply == nil {
		<-ctx.Done()
		return agent.Reply{}, context.Cause(ctx)
	}
	return *a.Reply, nil
}

func TestALogThatCannotBeHadLeavesAWord(t *testing.T) {
	for want, reply := range map[string]*agent.Reply{
		"(no log: the node's agent did not answer in 2s)": nil,
		"(no log: no file)":  {Error: "no file"},
		"(7 lines left out)": {Log: []agent.LogLine{{Omitted: 7}}},
	} {
		synctest.Test(t, func(t *testing.T) {
			began := time.Now()
			log := systemLog(t.Context(), answering{reply}, "west", agent.Logs{Container: "kube-proxy"}, nil)
			if len(log) != 1 || log[0] != (record.Event{From: "west", Source: record.KubeProxy, LogGap: true, Log: want}) || time.Since(began) > 2*time.Second {
				t.Errorf("after %s the log is %+v, not %s", time.Since(began), log, want)
			}
		})
	}
}

func TestACutLineKeepsNoStartOfASecret(t *testing.T) {
	var r redact.Redactor
	r.Add("hunter2-hunter2")
	line := strings.Repeat("x", 994) + " hunter2-hunter2 " + strings.Repeat("y", 5000)
	log := systemLog(t.Context(), answering{&agent.Reply{Log: []agent.LogLine{{Text: line}}}}, "west", agent.Logs{}, &r)
	if got := log[0].Log; len(got) > 1003 || strings.Contains(got, "hun") {
		t.Errorf("the line has %d bytes, and ends with %q", len(got), got[990:])
	}
}
