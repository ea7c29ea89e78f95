//go:build browser

package main

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"

	"vlab/internal/agent"
	"vlab/internal/record"
	"vlab/schema"
)

// startBrowser starts the browser that VLAB_TEST_BROWSER names, or else Chromium or Chrome from the PATH.
func startBrowser(t *testing.T) context.Context {
	t.Helper()
	names := []string{"chromium", "chromium-browser", "google-chrome"}
	if name := os.Getenv("VLAB_TEST_BROWSER"); name != "" {
		names = []string{name}
	}
	i := slices.IndexFunc(names, func(name string) bool { _, err := exec.LookPath(name); return err == nil })
	if i < 0 {
		t.Fatalf("there is no browser among %q: install Chromium, or set VLAB_TEST_BROWSER", names)
	}
	options := []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(names[i]), chromedp.Headless, chromedp.DisableGPU, chromedp.NoFirstRun,
		// The browser's own services resolve no name, so nothing leaves the machine.
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
	}
	for _, flag := range []string{"disable-quic", "disable-background-networking", "disable-component-update", "disable-sync", "disable-dev-shm-usage"} {
		options = append(options, chromedp.Flag(flag, true))
	}
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox) // Chromium has no sandbox for root
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(t.Context()), 5*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	return ctx
}

// prefers sets the reader's colour scheme.
func prefers(scheme string) chromedp.Action[chromedp.Void] {
	return chromedp.Func(func(ctx context.Context, tab *chromedp.Target) error {
		features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}
		_, err := cdp.Call(ctx, tab, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features})
		return err
	})
}

// pageHelpers are in scope for each question to a page.
//
//go:embed testdata/browser/measure.js
var pageHelpers string

// The cells of crowdedLab, in the order of their addresses.
const (
	groupsCell  = "#cell-1 "
	partialCell = "#cell-4 "
	oddCell     = "#cell-5 "
	plainCell   = "#cell-6 "
)

// crowdedLab adds to [oddLab] what strains a layout: a ranking, a partial loss, and a cell with long names, several
// groups of clients and many metrics.
func crowdedLab(t *testing.T) string {
	t.Helper()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	lab := oddLab(t)
	runs := filepath.Join(lab, ".vlab/runs")
	partial, err := filepath.Glob("testdata/released/0.1.0/dot-vlab/runs/*replica*")
	check(err)
	for _, dir := range append(partial, "../../internal/judge/testdata/real/bird", "../../internal/judge/testdata/real/bird-bfd") {
		check(os.CopyFS(filepath.Join(runs, filepath.Base(dir)), os.DirFS(dir)))
	}

	addr, err := schema.ParseAddr(`cell.a_name_that_is_far_too_long_for_one_line_of_a_phone["` + strings.Repeat("eu-west-1a/", 6) + `"]`)
	check(err)
	series := &record.Series{
		Address: addr, ID: "aaaa000000000000", Started: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC),
		Environments: []schema.Addr{{Type: "cluster", Name: "lab"}}, Fault: "reset", Runs: 3,
		Predictions: map[string]record.Band{"outage": {Low: 0.1, High: 2}, "game.outage": {Low: 0.1, High: 2}},
	}
	for _, metric := range []string{"web.network_outage", "feed.connection_stall", "feed.connections_broken", "game.failures_unreachable", "latency_p50", "latency_p99"} {
		series.Expectations = append(series.Expectations, record.Expectation{Metric: metric, AtLeast: new(0.0), AtMost: new(2.5)})
	}
	dir := record.DirOf(runs, addr, series.ID)
	check(errors.Join(os.MkdirAll(string(dir), 0o755), dir.SaveSeries(series, nil)))
	for i, down := range []time.Duration{300 * time.Millisecond, 1500 * time.Millisecond, 6 * time.Second} {
		run := groupedRun()
		run.Name, run.Environment, run.Started = fmt.Sprintf("e1-%03d", i+1), series.Environments[0], time.Date(2030, 1, 1, i, 0, 0, 0, time.UTC)
		events, err := dir.NewWriter(run, nil)
		check(err)
		writeGroups(events, run, down)
		// The host is nearly idle, but for the third and fourth second of the fault.
		for second := range 12 {
			load := agent.CPU{Over: time.Second, Busy: 0.1}
			if second == 2 || second == 3 {
				load.Busy = 0.95
			}
			events.Write(record.Event{At: run.Marks.InPlace.Add(time.Duration(second+1) * time.Second), CPU: &load})
		}
		check(errors.Join(events.Close(), dir.SaveRun(run, nil)))
	}
	return lab
}

func TestReportInABrowser(t *testing.T) {
	page := printed(t, crowdedLab(t), exitFails, "report", "-html")
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, page) }))
	defer server.Close()
	file := filepath.Join(t.TempDir(), "report.html")
	if err := os.WriteFile(file, []byte(page), 0o644); err != nil {
		t.Fatal(err)
	}
	ctx := startBrowser(t)
	var mu sync.Mutex
	var requests []string
	if err := chromedp.Listen(ctx, func(event any) {
		if e, ok := event.(*network.EventRequestWillBeSent); ok && !strings.HasPrefix(e.Request.URL, "data:") {
			mu.Lock()
			defer mu.Unlock()
			requests = append(requests, e.Request.URL)
		}
	}); err != nil {
		t.Fatal(err)
	}

	var opened []string
	for i, window := range []struct {
		scheme, url string
		width       int64
	}{
		{"light", "file://" + file, 1280}, {"dark", server.URL + "/wide", 1280},
		{"light", server.URL + "/narrow", 390}, {"dark", "file://" + file, 390}, {"light", server.URL + "/narrowest", 320},
	} {
		opened = append(opened, window.url)
		t.Run(fmt.Sprint(window.scheme, window.width), func(t *testing.T) {
			if err := chromedp.Do(ctx, prefers(window.scheme), chromedp.EmulateViewport(window.width, 900), chromedp.Navigate(window.url)); err != nil {
				t.Fatal(err)
			}
			p := openPage{ctx, t}
			p.shoot(fmt.Sprintf("%s-%d.png", window.scheme, window.width))
			p.expect(`isDark()`, fmt.Sprint(window.scheme == "dark"))
			if i == 0 || i == 3 { // one wide window and one narrow one, to save time
				p.checkSummary()
				p.checkRuns()
			}
			p.checkLayout()
			p.expect(`offScale()`, "")
			if window.width == 320 {
				p.checkTheChecks()
			}
		})
	}
	mu.Lock()
	defer mu.Unlock()
	if !slices.Equal(requests, opened) {
		t.Errorf("the browser asked for %q, want only the pages %q", requests, opened)
	}
}

// openPage is the page that the browser shows.
type openPage struct {
	ctx context.Context
	t   *testing.T
}

func (p openPage) expect(question, want string) {
	p.t.Helper()
	got, err := chromedp.Run(p.ctx, chromedp.Evaluate[string]("{"+pageHelpers+"String("+question+")}"))
	if err != nil || got != want {
		p.t.Errorf("%s\n got %q, %v\nwant %q", question, got, err, want)
	}
}

func (p openPage) click(selector string) {
	p.t.Helper()
	if err := chromedp.Do(p.ctx, chromedp.Click(chromedp.CSS(selector))); err != nil {
		p.t.Fatal(err)
	}
}

// shoot keeps a picture of the whole page in the folder that VLAB_TEST_SHOTS names, if it names one.
func (p openPage) shoot(name string) {
	p.t.Helper()
	dir := os.Getenv("VLAB_TEST_SHOTS")
	if dir == "" {
		return
	}
	picture, err := chromedp.Run(p.ctx, chromedp.FullScreenshot(100))
	if err := errors.Join(err, os.MkdirAll(dir, 0o755), os.WriteFile(filepath.Join(dir, name), picture, 0o644)); err != nil {
		p.t.Fatal(err)
	}
}

// checkSummary reads what a reviewer reads first: the verdicts, the stages and the plots.
func (p openPage) checkSummary() {
	p.expect(`document.title`, "vlab: 2 cells fail, 3 hold and 1 is measured")
	p.expect(`all(".verdicts code:not(.setting)")[4].textContent`, oddAddress)
	p.expect(`box(all(".verdicts .verdict")[0]).bottom < innerHeight`, "true")
	p.expect(`all("b, i, script, img").length`, "0")

	// A cell opens with the stages, and with the setting of the longest.
	p.expect(`all(".cell").every(c => box(c.querySelector(".typical")).bottom <= box(c.querySelector(".plot")).top)`, "true")
	p.expect(`texts("`+plainCell+`.longest .setting")`, "lease_duration = 5s")
	p.expect(`spans("`+partialCell+`.typical .stage.partial")`, "8..53")
	p.expect(`spans(".verdicts [href='#cell-4'] .stage.partial")`, "8..53")
	p.expect(`shape("`+partialCell+`.typical .stage.total")`, "32px none none")
	p.expect(`shape("`+partialCell+`.typical .stage.partial")`, "19px repeating-linear-gradient solid")
	p.expect(`shape(".typical .stage.total[data-stage=unexplained]")`, "32px radial-gradient dashed")
	p.expect(`all(".metric, .typical .stages li").filter(e => !all(".meaning", e).some(m => shown(m) && m.textContent.length > 20)).length`, "0")

	// Each run's dot is where its value is, over the band and the bound. The void run has none.
	const outage = oddCell + ".plot[data-metric=outage] "
	p.expect(`places("`+outage+`a circle")`, "8 6")
	p.expect(`places("`+outage+`circle.missed")`, "8")
	p.expect(`places("`+outage+`line.bound")`, "7")
	p.expect(`spans("`+outage+`rect.band")`, "4..13")
	p.expect(`new Set(all("`+outage+`a circle").map(e => getComputedStyle(e).fill)).size`, "2")
}

func (p openPage) checkRuns() {
	// The run that fails is open.
	const run = "#cell-5-run-1 "
	p.expect(`all("`+oddCell+`.run").map(e => e.open)`, "true,false,false")
	p.expect(`texts("`+run+`.lanes > span:not(:empty)")`,
		"stages / fault / client1 / client2 / client3 / Lease held by / VIP on east / VIP on west / double claim / announcements")
	p.expect(`spans("`+run+`.fault rect")`, "0..10")
	p.expect(`spans("`+run+`.client .failed")`, "0..8 0..8 0..8")
	p.expect(`spans("`+run+`.double rect")`, "10..13")
	p.expect(`spans("`+run+`.lease rect")`, "-3..5 5..14")
	p.expect(`places("`+run+`.arp .other").split(" ")[0]`, "8")
	p.expect(`all("`+run+`.lane rect").every(e => box(e).height > 10 && box(e).width > 0)`, "true")

	// Its short story is a click away, and its log two. A dot leads to its run.
	p.click(run + ".entries > summary")
	p.expect(`[all("`+run+`tr.lease")[0], all("`+run+`.all tr.log")[0]].map(shown)`, "true,false")
	p.click(run + ".all > summary")
	p.expect(`all("`+run+`.all tr.log td:last-child").filter(shown).map(e => e.textContent)`, harmless(oddLog))
	p.click(oddCell + ".plot[data-metric=outage] circle.judged")
	p.expect(`all("`+oddCell+`.run").map(e => e.open)`, "true,true,false")

	// An odd run is marked in its row and in its plot, and opens to the evidence and to the host's CPU.
	const odd = "#cell-1-run-3 "
	p.expect(`all("`+groupsCell+`.run").map(e => all(".tag.odd", e).length)`, "0,0,1")
	p.expect(`places("`+groupsCell+`.plot[data-metric=outage] circle.ring")`, "6")
	p.expect(`(all("`+groupsCell+`.run")[2].open = true, all("`+odd+`.evidence li").some(shown))`, "true")
	p.expect(`all("`+odd+`.lanes > span").at(-2).textContent`, "host CPU, peak 95%")
	p.expect(`all("`+odd+`.cpu path").flatMap(e => [...Array(100).keys()].filter(x => e.isPointInFill(new DOMPoint(x + .5, 50))).
		map(x => read(e, box(e.parentElement).left + box(e.parentElement).width * x / 100))).filter((x, i, xs) => i == 0 || i == xs.length - 1)`, "2,4")
}

// checkLayout unfolds all runs, and the events and settings of two cells, and measures every line of text.
func (p openPage) checkLayout() {
	p.expect(`all(".run, :is(`+groupsCell+`, `+oddCell+`) details").map(e => e.open = true).length > 20`, "true")
	p.expectCleanText()
}

func (p openPage) expectCleanText() {
	p.t.Helper()
	p.expect(`(text => JSON.stringify({collisions: collisions(text), clipped: clipped(text), faint: faint(text), sideways: scrollsSideways()}))(lines())`,
		`{"collisions":"","clipped":"","faint":"","sideways":false}`)
}

// checkTheChecks spoils the page in each way that a measurement is meant to find.
func (p openPage) checkTheChecks() {
	p.expect(`(all(".cell:not(`+oddCell+`)").forEach(e => e.remove()), collisions() + clipped() + faint() + offScale())`, "")
	for question, rules := range map[string]string{
		"collisions":      ".ticks .minor { display: block; font-size: 24px }",
		"clipped":         ".fit { flex-wrap: nowrap }",
		"faint":           ".meaning { color: #999 }",
		"scrollsSideways": ".sentence { white-space: nowrap }",
		"offScale":        ".run .bar { width: 90% }",
	} {
		p.expect(fmt.Sprintf("styled(%q, %s)", rules, question), "true")
	}
}
