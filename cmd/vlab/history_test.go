package main

import (
	"cmp"
	"crypto/sha256"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	markup "github.com/yuin/goldmark/renderer/html"

	"vlab/internal/agent"
	"vlab/internal/artifact"
	"vlab/internal/record"
	"vlab/schema"
)

// pipeline leaves builds as CI does: each measures in a lab's records, and saves artifacts from those.
type pipeline struct {
	t    *testing.T
	root string
	// build and day are those of the build under way.
	build record.Build
	day   int
}

func newPipeline(t *testing.T) *pipeline { return &pipeline{t: t, root: t.TempDir()} }

func (p *pipeline) check(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatal(err)
	}
}

func (p *pipeline) records() string { return filepath.Join(p.root, ".vlab/runs") }

func (p *pipeline) now() time.Time { return time.Date(2030, 1, p.day, 0, 0, 0, 0, time.UTC) }

// next begins a build of a new commit.
func (p *pipeline) next() {
	p.day++
	p.build = record.Build{Label: fmt.Sprint("CI ", p.day), Commit: fmt.Sprintf("%x", sha256.Sum256([]byte{byte(p.day)}))[:40]}
}

// measure starts a series with a run for each outage, in seconds.
func (p *pipeline) measure(name, lease string, outages ...float64) artifact.Series {
	s := artifact.Series{Address: schema.Addr{Type: "cell", Name: name}, ID: fmt.Sprintf("%04d%s", p.day, name)}
	dir := record.DirOf(p.records(), s.Address, s.ID)
	p.check(os.MkdirAll(string(dir), 0o755))
	p.check(dir.SaveSeries(&record.Series{
		Address: s.Address, ID: s.ID, Started: p.now(), Environments: []schema.Addr{{Type: "cluster", Name: "lab"}}, Fault: "reset", Runs: len(outages),
		Inputs:       record.Inputs{"kube_vip.lb": {"id": s.ID, "lease_duration": lease}, "cell.x": {`clients.headers["Authorization"]`: `"Bearer TOKEN"`}},
		Expectations: []record.Expectation{{Metric: "outage", AtMost: new(5.0)}},
	}, nil))
	p.add(s, 1, outages...)
	return s
}

// add gives a series more runs, numbered from first. The clients of a run with an outage of over 12 s never recover.
func (p *pipeline) add(s artifact.Series, first int, outages ...float64) {
	dir := record.DirOf(p.records(), s.Address, s.ID)
	for i, outage := range outages {
		run := groupedRun()
		run.Clients, run.Groups = []string{"client1"}, nil
		run.Name, run.Started, run.Build = fmt.Sprintf("e1-%03d", first+i), p.now().Add(time.Duration(i)*time.Minute), p.build
		run.Environment = schema.Addr{Type: "cluster", Name: "lab"}
		events, err := dir.NewWriter(run, nil)
		p.check(err)
		for at := run.Marks.Start; at <= run.Marks.End; at = at.Add(100 * time.Millisecond) {
			r := agent.Request{Outcome: agent.OK, Took: time.Millisecond}
			if since := at.Sub(run.Marks.InPlace).Seconds(); 0 <= since && since < outage {
				r.Outcome = agent.Refused
			}
			events.Write(record.Event{At: at, From: "client1", Request: &r})
		}
		p.check(errors.Join(events.Close(), dir.SaveRun(run, nil)))
	}
}

// save takes the shard, the error and the cells of all shards from m.
func (p *pipeline) save(dir string, m artifact.Manifest, cells ...artifact.Series) {
	m.Saved, m.Build, m.Cells, m.Configuration = p.now().Add(time.Hour), p.build, cells, cmp.Or(m.Configuration, "c")
	p.check(artifact.Save(filepath.Join(p.root, dir), p.records(), m, nil, nil))
}

// regression returns a lab with 21 builds in the folder builds. In cell.slow, the outage goes from 2 s to 6 s with
// the eleventh, which has that label. In cell.fine, only the last has a run that never recovers.
func regression(t *testing.T, label string) string {
	p := newPipeline(t)
	for i := range 21 {
		p.next()
		lease, outage, last := "5s", 2.0, 1.0
		switch i {
		case 10:
			p.build.Label = label
		case 20:
			last = 20
		}
		if i >= 10 {
			lease, outage = "15s", 6
		}
		noise := float64(i*7%5-2) / 10
		p.save(fmt.Sprintf("builds/%d/one", p.day), artifact.Manifest{Shard: 1, Shards: 2}, p.measure("slow", lease, outage+noise-0.4, outage+noise, outage+noise+0.5))
		p.save(fmt.Sprintf("builds/%d/two", p.day), artifact.Manifest{Shard: 2, Shards: 2}, p.measure("fine", "5s", 1, 1.2+noise, last))
	}
	return p.root
}

type historyOutput struct {
	Errors, Warnings []string
	Cells            []struct{ Series string }
	Trends           []struct {
		Address string
		Builds  []struct {
			Label   string
			Metrics map[string]struct{ Runs int }
		}
		Shifts []struct {
			Build     struct{ Label, Commit string }
			Confirmed bool
			Metrics   []struct {
				Metric        string
				Before, After struct{ Median float64 }
			}
			Changes []struct{ Name, Before, After string }
		}
	}
}

func historyOf(t *testing.T, lab string, want exitCode, args ...string) (out historyOutput) {
	t.Helper()
	if err := json.Unmarshal([]byte(printed(t, lab, want, append([]string{"report", "-history", "-json"}, args...)...)), &out); err != nil {
		t.Fatal(err)
	}
	return out
}

// builds lists each cell's builds, with their numbers of runs.
func (h historyOutput) builds() string {
	var b strings.Builder
	for _, c := range h.Trends {
		b.WriteString(c.Address + ":")
		for _, build := range c.Builds {
			fmt.Fprintf(&b, " %s=%d", build.Label, build.Metrics["outage"].Runs)
		}
		b.WriteString("\n")
	}
	return b.String()
}

// oddLabel is text that each format could take for something else.
const oddLabel = "=1+<b>*x*</b>|`y` @z"

func TestHistoryNamesAShiftInEachFormat(t *testing.T) {
	skipIfShort(t)
	lab := regression(t, oddLabel)
	commit := fmt.Sprintf("%x", sha256.Sum256([]byte{11}))[:40]
	title := "Worse since " + oddLabel + " (" + commit[:8] + ")"
	// The lab itself has the same series as its builds.
	for _, from := range [][]string{{"-from=builds"}, nil} {
		report := func(format ...string) string {
			return printed(t, lab, exitOK, slices.Concat([]string{"report", "-history"}, from, format)...)
		}
		has := func(text string, parts ...string) {
			t.Helper()
			for _, part := range append(parts, title, "2s → 6s", "5s → 15s", "Unconfirmed: worse since CI 21", "no value in 1 of 3 runs") {
				if !strings.Contains(text, part) {
					t.Errorf("with %q, %q is not in\n%.6000s", from, part, text)
				}
			}
		}
		has(report(), "▃▃▃▃▃▃▃▃▃▃███████████", "As last run, 2 cells fail. 1 shift and 1 unconfirmed change in 2 cells.")

		var page strings.Builder
		github := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(markup.WithUnsafe()))
		if err := github.Convert([]byte(report("-markdown")), &page); err != nil {
			t.Fatal(err)
		}
		for _, page := range []string{strings.ReplaceAll(page.String(), "\u200b", ""), report("-html")} {
			if has(html.UnescapeString(page)); strings.Contains(page, "<b>*x") || strings.Contains(page, "ZgotmplZ") {
				t.Errorf("with %q, a page has markup from the label", from)
			}
			if strings.Contains(page, "TOKEN") {
				t.Errorf("with %q, a page has a header's value", from)
			}
		}

		out := historyOf(t, lab, exitOK, from...)
		want := fmt.Sprintf("[{{%s %s} true [{outage {2} {6}} {failures {20} {60}}] [{kube_vip.lb.lease_duration 5s 15s}]}]", oddLabel, commit)
		if got := fmt.Sprint(out.Trends[1].Shifts); got != want || len(out.Cells) != 42 {
			t.Errorf("got %d series and %s, want %s", len(out.Cells), got, want)
		}

		rows, err := csv.NewReader(strings.NewReader(report("-csv"))).ReadAll()
		if err != nil || len(rows) != 1+42*3 {
			t.Fatalf("%d rows, %v", len(rows), err)
		}
		var got []string
		for _, column := range []string{"cell", "run", "build", "label", "commit", "shift", "median_outage"} {
			got = append(got, rows[1+31*3][slices.Index(rows[0], column)])
		}
		if want := []string{"cell.slow", "1", "11", "'" + oddLabel, commit, "outage failures", "5.8"}; !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
		if suites := strings.Count(report("-junit"), "<testsuite "); suites != 42 {
			t.Errorf("got %d suites", suites)
		}
	}
	printed(t, lab, exitError, "report", "-from=builds")
	printed(t, lab, exitError, "report", "-from=builds/1", "-from=builds/2")
}

func TestHistoryReadsBuildsAsCILeavesThem(t *testing.T) {
	p := newPipeline(t)
	shard := func(i int) artifact.Manifest { return artifact.Manifest{Shard: i, Shards: 2} }
	p.next()
	p.save("builds/1", artifact.Manifest{}, p.measure("a", "5s", 2), p.measure("gone", "5s", 2))
	p.next() // Each shard has a path of its own, and a second attempt has another label.
	p.save("builds/2/one/artifacts", shard(1), p.measure("a", "5s", 2))
	p.build.Label = "CI 2b"
	p.save("builds/2/two/artifacts", shard(2), p.measure("b", "5s", 2))
	p.next()
	p.save("builds/3/one", shard(1), p.measure("a", "5s", 2))
	p.next()
	p.save("builds/4", artifact.Manifest{Error: "Docker does not answer"})
	p.next() // The shards of two builds lie side by side. The second build had a cached state, and added a run.
	a, b := p.measure("a", "5s", 2, 2), p.measure("b", "5s", 2)
	p.save("builds/5-one", shard(1), a)
	p.save("builds/5-two", shard(2), b)
	p.next()
	p.add(a, 3, 2)
	p.save("builds/6-one", shard(1), a)
	p.save("builds/6-two", shard(2), b)
	p.next() // It began with the same cache, so its run has the same name.
	p.add(a, 3, 2)
	p.save("builds/7", artifact.Manifest{}, a)
	p.next() // Under -base, it had no cell to run.
	p.save("builds/8", artifact.Manifest{})
	p.check(os.CopyFS(filepath.Join(p.root, "builds/released"), os.DirFS("testdata/released/0.1.0/artifacts")))
	p.check(os.Symlink("8", filepath.Join(p.root, "builds/latest")))
	p.check(os.Mkdir(filepath.Join(p.root, "builds/expired"), 0o755))

	const want = `cell.a: CI 1=1 CI 2=1 CI 3=1 CI 5=2 CI 6=1 CI 7=1
cell.b: CI 2b=1 CI 5=1
cell.flapping: =1
cell.gone: CI 1=1
cell.pod_delete: =1
cell.replica_on_the_holder: =1
cell.zone_loss: =2
`
	warnings := []string{`build "CI 3" in builds/3/one: shard 2/2 is missing`, `build "CI 4" in builds/4: the apply failed: Docker does not answer`}
	var flags []string
	for name := range strings.FieldsSeq("8 7 6-two 6-one 5-one 5-two 4 3 2 1 1 released") {
		flags = append(flags, "-from=builds/"+name)
	}
	for _, from := range [][]string{{"-from=builds"}, flags} {
		if out := historyOf(t, p.root, exitOK, from...); out.builds() != want || !slices.Equal(out.Warnings, warnings) || len(out.Cells) != 11 {
			t.Errorf("with %q: %d series, the warnings %q and\n%s", from, len(out.Cells), out.Warnings, out.builds())
		}
	}
	if rows := strings.Count(printed(t, p.root, exitOK, "report", "-history", "-from=builds", "-csv", "cell.a"), "\ncell.a,"); rows != 7 {
		t.Errorf("got %d rows for 7 runs", rows)
	}
	for _, format := range []string{"-html", "-markdown"} {
		if page := printed(t, p.root, exitOK, "report", "-history", "-from=builds", format); !strings.Contains(page, "Docker does not answer") || !strings.Contains(page, "Too few builds") {
			t.Errorf("%s lacks the warning, or does not say that the builds are too few", format)
		}
	}

	// What the newest build lacks is an error, and so is a folder that cannot be read. Neither hides the other builds.
	p.next()
	p.save("builds/9/one", shard(1))
	p.check(os.WriteFile(filepath.Join(p.root, "builds/1/runs/gone-0001gone/e1-001.events.jsonl.gz"), nil, 0o644))
	p.check(os.Remove(filepath.Join(p.root, "builds/released/vlab-artifacts.json")))
	out := historyOf(t, p.root, exitError, "-from=builds")
	problems := []string{`"CI 9" in builds/9/one: shard 2/2 is missing`, "builds/released has records but no vlab-artifacts.json", "e1-001.events.jsonl.gz is damaged"}
	if !slices.EqualFunc(out.Errors, problems, strings.Contains) || !strings.HasPrefix(want, out.builds()) || len(out.Trends) != 2 {
		t.Errorf("got the errors %q and\n%s", out.Errors, out.builds())
	}
	for _, from := range []string{"builds/1", "builds/expired", "builds/released", "nowhere"} {
		if text := printed(t, p.root, exitError, "report", "-history", "-from="+from); text != "" {
			t.Errorf("%s gave %q", from, text)
		}
	}
}
