//go:build browser

package main

import (
	"context"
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

// pageHelpers are in scope for each question to the page. They measure what the browser has laid out.
const pageHelpers = `
	const all = s => [...document.querySelectorAll(s)];
	const texts = s => all(s).map(e => e.textContent).join(" / ");
	const box = e => e.getBoundingClientRect();
	const middle = e => box(e).left + box(e).width / 2;
	// read turns a place into a value by the labels of the nearest axis, as a person would.
	const read = (e, x) => {
		const ticks = [...e.closest(".plot, .lanes").querySelectorAll(".ticks text")], a = ticks[0], b = ticks.at(-1);
		const value = tick => parseFloat(tick.textContent);
		return Math.round(value(a) + (x - middle(a)) * (value(b) - value(a)) / (middle(b) - middle(a))) + 0;
	};
	const places = s => all(s).map(e => read(e, middle(e))).join(" ");
	const spans = s => all(s).map(e => read(e, box(e).left) + ".." + read(e, box(e).right)).join(" ");
	const isDark = color => color.match(/\d+/g).slice(0, 3).every(c => c < 128);
`

func TestReportInABrowser(t *testing.T) {
	page := printed(t, oddLab(t), exitFails, "report", "-html")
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
	for _, window := range []struct {
		scheme, url string
		width       int64
	}{
		{"light", "file://" + file, 1200}, {"dark", server.URL + "/wide", 1200},
		{"light", server.URL + "/narrow", 360}, {"dark", "file://" + file, 360},
	} {
		opened = append(opened, window.url)
		t.Run(fmt.Sprint(window.scheme, window.width), func(t *testing.T) {
			scheme := chromedp.Func(func(ctx context.Context, tab *chromedp.Target) error {
				features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: window.scheme}}
				_, err := cdp.Call(ctx, tab, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features})
				return err
			})
			if err := chromedp.Do(ctx, scheme, chromedp.EmulateViewport(window.width, 900), chromedp.Navigate(window.url)); err != nil {
				t.Fatal(err)
			}
			checkPage(ctx, t, window.scheme == "dark")
		})
	}
	mu.Lock()
	defer mu.Unlock()
	if !slices.Equal(requests, opened) {
		t.Errorf("the browser asked for %q, want only the pages %q", requests, opened)
	}
}

func checkPage(ctx context.Context, t *testing.T, dark bool) {
	expect := func(question, want string) {
		t.Helper()
		got, err := chromedp.Run(ctx, chromedp.Evaluate[string]("{"+pageHelpers+"String("+question+")}"))
		if err != nil || got != want {
			t.Errorf("%s\n got %q, %v\nwant %q", question, got, err, want)
		}
	}
	click := func(selector string) {
		t.Helper()
		if err := chromedp.Do(ctx, chromedp.Click(chromedp.CSS(selector))); err != nil {
			t.Fatal(err)
		}
	}
	expect(`[isDark(getComputedStyle(document.body).backgroundColor), isDark(getComputedStyle(document.body).color)]`, fmt.Sprintf("%t,%t", dark, !dark))

	// The verdicts come first.
	expect(`document.title`, "vlab: 1 cell fails and 1 holds")
	expect(`texts(".verdicts .verdict")`, "fails / holds")
	expect(`box(all(".verdicts")[0]).bottom < Math.min(innerHeight, box(all(".cell")[0]).top)`, "true")
	expect(`texts(".verdicts code")`, oddAddress+" / cell.zone_loss")
	expect(`all("b, i, script, img").length`, "0")

	// Each run's dot is where its value is, over the band and the bound. The void run has none.
	const outage = `#cell-1 .plot[data-metric=outage] `
	expect(`places("`+outage+`circle")`, "8 6")
	expect(`places("`+outage+`circle.missed")`, "8")
	expect(`places("`+outage+`line.bound")`, "7")
	expect(`spans("`+outage+`.band")`, "4..13")
	expect(`new Set(all("`+outage+`circle").map(e => getComputedStyle(e).fill)).size`, "2")
	expect(`all("#cell-2 .plot circle").length`, "18")

	// The run that fails is open.
	expect(`all("#cell-1 .run").map(e => e.open)`, "true,false,false")
	expect(`texts("#cell-1-run-1 .lanes > span:not(:empty)")`, "fault / client1 / client2 / client3 / Lease / VIP on east / VIP on west / double claim / ARP")
	expect(`spans("#cell-1-run-1 .fault rect")`, "0..10")
	expect(`spans("#cell-1-run-1 .client .failed")`, "0..8 0..8 0..8")
	expect(`spans("#cell-1-run-1 .double rect")`, "10..13")
	expect(`spans("#cell-1-run-1 .lease rect")`, "-3..5 5..14")
	expect(`places("#cell-1-run-1 .arp .other").split(" ")[0]`, "8")
	expect(`all("#cell-1-run-1 .lane rect").every(e => box(e).height > 10 && box(e).width > 0)`, "true")

	// Its log is a click away, and so is the timeline behind a dot.
	expect(`all("tr.log")[0].checkVisibility()`, "false")
	click("#cell-1-run-1 .entries > summary")
	expect(`all("tr.log")[0].checkVisibility()`, "true")
	expect(`texts("tr.log td:last-child")`, harmless(oddLog))
	click(outage + "circle.judged")
	expect(`all("#cell-1 .run").map(e => e.open)`, "true,true,false")

	expect(`(all("details").forEach(e => e.open = true), document.documentElement.scrollWidth <= innerWidth)`, "true")
}
