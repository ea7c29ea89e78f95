//go:build browser

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
)

// trendHelpers are in scope for each question to the page.
const trendHelpers = `
	const all = (s, e = document) => [...e.querySelectorAll(s)];
	const box = e => e.getBoundingClientRect();
	const x = e => box(e).left + box(e).width / 2, y = e => box(e).top + box(e).height / 2;
	const plot = document.querySelector("#trend-2 [data-metric=outage]");
	// height reads a mark by the labels of the axis, as a person would.
	const height = e => {
		const ticks = all(".trend-tick", plot), a = ticks[0], b = ticks.at(-1), value = tick => parseFloat(tick.textContent);
		return Math.round(value(a) + (y(e) - y(a)) * (value(b) - value(a)) / (y(b) - y(a)));
	};
	const within = (e, outer) => box(e).left >= box(outer).left && box(e).right <= box(outer).right;
`

func TestHistoryInABrowser(t *testing.T) {
	file := filepath.Join(t.TempDir(), "history.html")
	page := printed(t, regression(t, oddLabel+strings.Repeat("x", 80)), exitOK, "report", "-history", "-from=builds", "-html")
	if err := os.WriteFile(file, []byte(page), 0o644); err != nil {
		t.Fatal(err)
	}
	ctx := startBrowser(t)
	for scheme, width := range map[string]int64{"light": 1280, "dark": 390} {
		if err := chromedp.Do(ctx, prefers(scheme), chromedp.EmulateViewport(width, 900), chromedp.Navigate("file://"+file)); err != nil {
			t.Fatal(err)
		}
		for question, want := range map[string]string{
			`document.title`: "vlab: As last run, 2 cells fail. 1 shift and 1 unconfirmed change in 2 cells",
			`getComputedStyle(all(".trend")[0]).backgroundColor.match(/\d+/)[0] < 128`:                                 fmt.Sprint(scheme == "dark"),
			`all("circle", plot).map(height).join("")`:                                                                 "222222222266666666666",
			`all("line.trend-level, line.trend-bound", plot).map(height)`:                                              "5,2,6",
			`all("circle", plot).filter(e => x(e) < x(all(".trend-mark line", plot)[0])).length`:                       "10",
			`all("#trend-1 [data-metric=outage] circle.trend-lack").length`:                                            "1",
			`all(".trend-plot text").every(e => within(e, e.closest(".trend")))`:                                       "true",
			`all("script, .trends b").length`:                                                                          "0",
			`(all(".trends details").forEach(e => e.open = true), document.documentElement.scrollWidth <= innerWidth)`: "true",
		} {
			if got, err := chromedp.Run(ctx, chromedp.Evaluate[string]("{"+trendHelpers+"String("+question+")}")); err != nil || got != want {
				t.Errorf("%s at %d pixels: %s\n got %q, %v\nwant %q", scheme, width, question, got, err, want)
			}
		}
	}
}
