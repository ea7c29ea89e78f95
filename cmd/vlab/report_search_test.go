package main

import (
	"encoding/csv"
	"encoding/json"
	"encoding/xml"
	"errors"
	"html"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/go-hclog"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	markup "github.com/yuin/goldmark/renderer/html"

	"vlab/cmd/vlab/internal/view"
	"vlab/providers"
)

// searchLab returns a lab with no cell: a tune that has a winner, and a hunt that has a finding.
func searchLab(t *testing.T) string {
	t.Helper()
	lab := t.TempDir()
	if err := errors.Join(writeTune(lab, 4, 100), writeHunt(lab, 1, 1, "hvfh.")); err != nil {
		t.Fatal(err)
	}
	return lab
}

func TestEveryFormatHasTheLinesToPaste(t *testing.T) {
	lab := searchLab(t)
	in := func(format ...string) string {
		return printed(t, lab, exitFails, append([]string{"report"}, format...)...)
	}
	var report struct {
		Tunes []struct {
			Best  map[string]string
			Paste []struct{ HCL string }
		}
		Hunts []struct{ Findings []struct{ HCL, Text string } }
	}
	if err := json.Unmarshal([]byte(in("-json")), &report); err != nil {
		t.Fatal(err)
	}
	finding := report.Hunts[0].Findings[0]
	code := []string{report.Tunes[0].Paste[0].HCL, finding.HCL}
	if best := report.Tunes[0].Best; best["lease_duration"] != "4s" || best["env.NOTE"] != oddValue || finding.Text != oddViolation ||
		!strings.Contains(code[0], oddValue) || !strings.Contains(code[1], oddValue) {
		t.Fatalf("got %+v", report)
	}

	var junit struct {
		Output []string `xml:"testsuite>system-out"`
	}
	var rendered strings.Builder
	github := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(markup.WithUnsafe()))
	if err := errors.Join(xml.Unmarshal([]byte(in("-junit")), &junit), github.Convert([]byte(in("-markdown")), &rendered)); err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{"text": in(), "JUnit": strings.Join(junit.Output, "")} {
		if !strings.Contains(text, "\n\n"+code[0]) || !strings.Contains(text, "\n\n"+code[1]) || !strings.Contains(text, harmless(oddViolation)) {
			t.Errorf("%s:\n%s", name, text)
		}
	}
	for name, page := range map[string]string{"Markdown": rendered.String(), "HTML": in("-html")} {
		var blocks []string
		for _, m := range regexp.MustCompile(`<pre>(?:<code class="language-hcl">)?([^<]+)<`).FindAllStringSubmatch(page, -1) {
			blocks = append(blocks, html.UnescapeString(m[1]))
		}
		words := strings.ReplaceAll(html.UnescapeString(page), "@\u200b", "@")
		if !slices.Equal(blocks, code) || !strings.Contains(words, harmless(oddViolation)) || regexp.MustCompile(`<b>|<i>|ZgotmplZ`).MatchString(page) {
			t.Errorf("%s has the code %q in:\n%s", name, blocks, page)
		}
	}
}

func TestCSVHasTheRunsOfTrials(t *testing.T) {
	rows, err := csv.NewReader(strings.NewReader(printed(t, searchLab(t), exitFails, "report", "-csv"))).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	trials := map[string][]string{}
	for _, row := range rows {
		search := row[len(row)-2]
		trials[search] = append(trials[search], row[len(row)-1])
	}
	if want := []string{"explore", "explore", "explore", "repeat", "confirm", "confirm", "explore"}; !slices.Equal(trials["hunt.lb"], want) ||
		!slices.Contains(trials["tune.timers"], "env.NOTE="+oddValue+" lease_duration=4s") || !slices.Equal(trials["search"], []string{"trial"}) {
		t.Errorf("got %q", trials)
	}
}

func TestAnApplyEndsWithAnEventForEachSearch(t *testing.T) {
	w, err := providers.Open(searchLab(t), hclog.NewNullLogger())
	if err != nil {
		t.Fatal(err)
	}
	report, err := w.Report(providers.Query{})
	if err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	view.New(&out, &out, true).Events().Outcome(report, nil)
	want := `\A{"type":"tune",.*"tune":{"address":"tune.timers".*"verdict":"holds".*\n{"type":"hunt",.*"hunt":{"address":"hunt.lb".*"verdict":"fails".*\n\z`
	if !regexp.MustCompile(want).MatchString(out.String()) {
		t.Errorf("got %s", &out)
	}
}
