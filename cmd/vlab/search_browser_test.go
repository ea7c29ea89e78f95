//go:build browser

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp"
)

func TestSearchesInABrowser(t *testing.T) {
	file := filepath.Join(t.TempDir(), "report.html")
	if err := os.WriteFile(file, []byte(printed(t, searchLab(t), exitFails, "report", "-html")), 0o644); err != nil {
		t.Fatal(err)
	}
	p := openPage{startBrowser(t), t}
	for scheme, width := range map[string]int64{"light": 1280, "dark": 320} {
		if err := chromedp.Do(p.ctx, prefers(scheme), chromedp.EmulateViewport(width, 900), chromedp.Navigate("file://"+file)); err != nil {
			t.Fatal(err)
		}
		p.shoot(fmt.Sprintf("searches-%s-%d.png", scheme, width))
		p.expect(`document.title`, "vlab: 1 hunt has findings; 1 tune has a winner")
		p.expect(`box(all("pre")[0]).bottom < innerHeight`, "true")

		// Each dot is where the two axes say: a lease of n seconds rides out n-1, and has an outage of n.
		p.expect(`points(".scatter circle.warmup")`, "1,2 2,3 3,4 4,5 5,6 6,7")
		p.expect(`points(".scatter circle.confirmed")`, "3,4")
		p.expect(`texts(".chosen dd").split(" / ").slice(0, 3)`, "1,"+oddValue+",4s")
		p.expectCleanText()
	}
}
