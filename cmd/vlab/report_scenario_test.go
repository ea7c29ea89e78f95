package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestEachFaultOfAScenarioHasALane(t *testing.T) {
	const title = "script <script>\x1b[2J"
	lab := oddLab(t)
	path := filepath.Join(lab, ".vlab/runs/plain/e1-001.run.json")
	data, readErr := os.ReadFile(path)
	quoted, quoteErr := json.Marshal(title)
	both := fmt.Sprintf(`["west"], "fault": "link_down"},
		{"step": 1, "fault": %s, "inject": 2792000000000, "in_place": 2792000000000, "undo": 2799000000000, "undone": 2799000000000}]`, quoted)
	if err := errors.Join(readErr, quoteErr, os.WriteFile(path, []byte(strings.Replace(string(data), `["west"]}]`, both, 1)), 0o644)); err != nil {
		t.Fatal(err)
	}
	page := printed(t, lab, exitFails, "report", "-html")
	if strings.Contains(page, "<script") || strings.Contains(page, "\x1b") {
		t.Error("the page has the title unescaped")
	}
	for _, name := range []string{"link_down", harmless(title), "fault"} {
		if lane := "<span>" + name + `</span><svg class="lane fault"`; !strings.Contains(html.UnescapeString(page), lane) {
			t.Errorf("the page lacks %s", lane)
		}
	}
}
