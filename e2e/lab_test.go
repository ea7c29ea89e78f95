//go:build e2e

package e2e

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

// lab is a copy of a folder in testdata, whose cells are applied one by one on one cluster.
type lab struct {
	dir   string
	flags []string
}

func newLab(t *testing.T, name string, flags ...string) lab {
	l := lab{t.TempDir(), flags}
	l.start(t, name)
	return l
}

// start adds a folder of testdata to the lab, and makes its cluster and its kube_vip.
func (l lab) start(t *testing.T, name string) {
	t.Cleanup(func() { finish(t, l.dir) })
	l.install(t, name)
}

// install is start for a lab that is destroyed by another test.
func (l lab) install(t *testing.T, name string) {
	check(t, os.CopyFS(l.dir, os.DirFS(filepath.Join("testdata", name))))
	l.apply(t, "kube_vip.lb").exits(t, 0)
}

// network returns the name of the cluster's Docker network, and the nodes' image.
func (l lab) network(t *testing.T) (name, nodeImage string) {
	found, err := output("docker", "inspect", "--format={{.HostConfig.NetworkMode}} {{.Image}}", l.vlab(t, "output", "-raw", "control_plane"))
	check(t, err)
	name, nodeImage, _ = strings.Cut(strings.TrimSpace(found), " ")
	return name, nodeImage
}

func (l lab) vlab(t *testing.T, args ...string) string {
	t.Helper()
	out, err := output("vlab", append([]string{"-chdir=" + l.dir}, args...)...)
	check(t, err)
	return out
}

// reported is what report -json printed.
type reported struct {
	Cells []judgedCell
	Hunts []judgedHunt
}

// report returns that of one cell, series or hunt.
func (l lab) report(name string) (r reported, err error) {
	var complaint strings.Builder
	cmd := exec.CommandContext(context.Background(), "vlab", "-chdir="+l.dir, "report", "-json", name)
	cmd.Stderr = &complaint
	out, exit := cmd.Output() // the exit code is that of the verdict
	if err := json.Unmarshal(out, &r); err != nil || len(r.Cells)+len(r.Hunts) != 1 {
		return r, errors.Join(fmt.Errorf("there is no report of %s:\n%s%s", name, out, &complaint), exit, err)
	}
	return r, nil
}

// applied is what apply -json printed.
type applied struct {
	code   int
	events []applyEvent
	cell   judgedCell
	// text is its progress and its errors, for a failure's message.
	text string
}

type applyEvent struct {
	Type, Text, Error string
	Time              time.Time
	Cell              *judgedCell
}

type judgedCell struct {
	Series, Verdict, Reason string
	LeftOut                 string `json:"left_out"`
	Expectations            []struct{ Metric, Verdict, Reason string }
	Runs                    []judgedRun
}

type judgedRun struct {
	Void     string
	Metrics  map[string]*float64
	Findings []struct {
		Kind, Text string
		Fatal      bool
	}
	Stages      []stage
	GroupStages map[string][]stage `json:"group_stages"`
}

func (l lab) apply(t *testing.T, target string, flags ...string) applied {
	t.Helper()
	cmd := exec.CommandContext(context.Background(), "vlab", slices.Concat([]string{"-chdir=" + l.dir, "apply", "-auto-approve", "-json", "-target=" + target}, l.flags, flags)...)
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if cmd.ProcessState == nil {
		t.Fatal(err)
	}
	a := applied{code: cmd.ProcessState.ExitCode(), text: stderr.String()}
	for line := range strings.Lines(string(out)) {
		var e applyEvent
		check(t, json.Unmarshal([]byte(line), &e))
		if a.events = append(a.events, e); e.Cell != nil {
			a.cell = *e.Cell
		}
		if e.Text+e.Error != "" {
			a.text += e.Time.Format("15:04:05.0 ") + e.Text + e.Error + "\n"
		}
		if e.Type == "note" {
			t.Log(e.Text)
		}
	}
	t.Cleanup(func() {
		if t.Failed() && len(a.cell.Runs) > 0 {
			timeline, _ := output("vlab", "-chdir="+l.dir, "report", "-verbose", "-run="+strconv.Itoa(len(a.cell.Runs)), a.cell.Series)
			t.Log(regexp.MustCompile(`(?m)^ *\S+s +(arp|ok|failed) .*\n`).ReplaceAllString(timeline, ""))
		}
	})
	return a
}

func (a applied) exits(t *testing.T, code int) applied {
	t.Helper()
	if a.code != code {
		t.Fatalf("the exit code is %d, want %d:\n%s%s %+v", a.code, code, a.text, a.cell.Reason, a.cell.Expectations)
	}
	return a
}

// run returns the last run, which a void one may have come before.
func (a applied) run(t *testing.T) judgedRun {
	t.Helper()
	if len(a.cell.Runs) == 0 {
		t.Fatalf("there is no run:\n%s", a.text)
	}
	return a.cell.Runs[len(a.cell.Runs)-1]
}

func (a applied) metric(t *testing.T, name string) float64 {
	t.Helper()
	x := a.run(t).Metrics[name]
	if x == nil {
		t.Fatalf("%s has no value:\n%s", name, a.text)
	}
	return *x
}

// says requires a pattern in the reasons for the verdict, the voids, the findings or the errors.
func (a applied) says(t *testing.T, pattern string) applied {
	t.Helper()
	lines := []string{a.cell.Reason}
	for _, e := range a.cell.Expectations {
		lines = append(lines, e.Verdict+" "+e.Metric+": "+e.Reason)
	}
	for _, run := range a.cell.Runs {
		lines = append(lines, "void: "+run.Void)
		for _, f := range run.Findings {
			lines = append(lines, f.Kind+": "+f.Text)
		}
	}
	for _, e := range a.events {
		lines = append(lines, e.Error)
	}
	if !slices.ContainsFunc(lines, regexp.MustCompile(pattern).MatchString) {
		t.Errorf("nothing matches %s in:\n%s", pattern, strings.Join(slices.Compact(lines), "\n"))
	}
	return a
}

// lastTime returns when the apply last began something.
func (a applied) lastTime(t *testing.T, doing string) time.Time {
	t.Helper()
	for _, e := range slices.Backward(a.events) {
		if e.Type == "doing" && strings.Contains(e.Text, doing) {
			return e.Time
		}
	}
	t.Fatalf("the apply never did %q:\n%s", doing, a.text)
	return time.Time{}
}
