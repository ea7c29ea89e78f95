package main

import (
	"bytes"
	"compress/gzip"
	"encoding/csv"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"html"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	markup "github.com/yuin/goldmark/renderer/html"
)

// Text that each format could take for something else.
const (
	oddAddress = `cell.x["<b>\"x\"|=1"]` // of the for_each key <b>"x"|=1
	oddImage   = "*a* _b_ `c` [d](e) ~f~ &amp; \\| ]]> $g$"
	oddVoid    = "=SUM(A1)\x1b[2J\n# <i>|"
	oddLog     = "</table><script>document.title = 'ran'</script><img src=/leak>\x1b]0;title\a"
)

// oddLab returns a lab with a cell that holds, and one whose every text is odd. Of that cell's three
// runs the first fails and has a log, and the last is void.
func oddLab(t *testing.T) string {
	t.Helper()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	lab := t.TempDir()
	for _, name := range []string{"plain", "odd"} {
		check(os.CopyFS(filepath.Join(lab, ".vlab/runs", name), os.DirFS("../../internal/judge/testdata/format1")))
	}
	edit := func(name string, change func(string) string) {
		path := filepath.Join(lab, ".vlab/runs/odd", name)
		data, err := os.ReadFile(path)
		check(errors.Join(err, os.WriteFile(path, []byte(change(string(data))), 0o644)))
	}
	quote := func(text string) string {
		quoted, err := json.Marshal(text)
		check(err)
		return string(quoted)
	}
	edit("series.json", strings.NewReplacer(`"cell.zone_loss"`, quote(oddAddress), `"vlab/node:v1.34.3"`, quote(oddImage),
		"fe095d5dc8a554af", "0dd0000000000000", `"at_most": 15`, `"at_most": 7`, `"runs": 3`, `"runs": 2`).Replace)
	edit("e1-003.run.json", strings.NewReplacer(`"warmup": false`, `"warmup": false, "void": `+quote(oddVoid)).Replace)
	edit("e1-001.events.jsonl.gz", func(events string) string {
		more := bytes.NewBufferString(events)
		zip := gzip.NewWriter(more)
		fmt.Fprintf(zip, `{"at": 2795000000000, "from": "east", "log": %s}`, quote(oddLog))
		check(zip.Close())
		return more.String()
	})
	return lab
}

// printed runs vlab in a lab, and returns its output.
func printed(t *testing.T, lab string, want exitCode, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), "vlab", args...)
	cmd.Dir, cmd.Stderr = lab, &stderr
	out, err := cmd.Output()
	if cmd.ProcessState.ExitCode() != int(want) {
		t.Fatalf("vlab %q: %v, want exit code %d\n%s", args, err, want, &stderr)
	}
	return string(out)
}

// harmless is text as every format but JSON has it: without the characters that steer a terminal.
func harmless(text string) string {
	return strings.NewReplacer("\x1b", "\ufffd", "\a", "\ufffd").Replace(text)
}

func TestTextStaysTextInATerminal(t *testing.T) {
	lab := oddLab(t)
	for _, test := range []struct {
		args []string
		code exitCode
		text string
	}{
		{[]string{"report"}, exitFails, oddVoid},
		{[]string{"report", "-run=1", "-verbose", oddAddress}, exitFails, oddLog},
		{[]string{"report", "-history"}, exitOK, oddImage},
		{[]string{"compare", oddAddress, "cell.zone_loss"}, exitOK, oddImage},
	} {
		out := printed(t, lab, test.code, test.args...)
		if !strings.Contains(out, oddAddress) || !strings.Contains(out, harmless(test.text)) || strings.ContainsAny(out, "\x1b\a") {
			t.Errorf("vlab %q printed %q", test.args, out)
		}
	}
}

func TestTextStaysTextInJSON(t *testing.T) {
	var report struct {
		Cells []struct {
			Address string
			Images  map[string]string
			Runs    []struct {
				Void    string
				Metrics map[string]*float64
			}
		}
	}
	if err := json.Unmarshal([]byte(printed(t, oddLab(t), exitFails, "report", "-json")), &report); err != nil {
		t.Fatal(err)
	}
	c := report.Cells[0]
	if outage, has := c.Runs[2].Metrics["outage"]; c.Address != oddAddress || c.Images["node"] != oddImage || c.Runs[2].Void != oddVoid || !has || outage != nil {
		t.Errorf("got %+v", c)
	}
}

func TestTextStaysTextInCSV(t *testing.T) {
	rows, err := csv.NewReader(strings.NewReader(printed(t, oddLab(t), exitFails, "report", "-csv"))).ReadAll()
	if err != nil || len(rows) != 7 {
		t.Fatalf("%d rows, %v", len(rows), err)
	}
	field := func(name string) string { return rows[3][slices.Index(rows[0], name)] }
	if field("cell") != oddAddress || field("void") != "'"+harmless(oddVoid) || field("outage") != "" || !strings.Contains(field("images"), oddImage) {
		t.Errorf("got %q", rows[3])
	}
}

func TestTextStaysTextInJUnit(t *testing.T) {
	var report struct {
		Suites []struct {
			Name   string `xml:"name,attr"`
			Output string `xml:"system-out"`
			Cases  []struct {
				Class   string `xml:"classname,attr"`
				Failure string `xml:"failure"`
			} `xml:"testcase"`
		} `xml:"testsuite"`
	}
	if err := xml.Unmarshal([]byte(printed(t, oddLab(t), exitFails, "report", "-junit")), &report); err != nil {
		t.Fatal(err)
	}
	s := report.Suites[0]
	if s.Name != oddAddress || s.Cases[2].Class != oddAddress || s.Cases[2].Failure != "expected at most 7s, but run 1 has 7.66s" ||
		!strings.Contains(s.Output, oddImage) || !strings.Contains(s.Output, harmless(oddVoid)) {
		t.Errorf("got %+v", s)
	}
}

func TestTextStaysTextInMarkdown(t *testing.T) {
	var page strings.Builder
	github := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(markup.WithUnsafe()))
	if err := github.Convert([]byte(printed(t, oddLab(t), exitFails, "report", "-markdown")), &page); err != nil {
		t.Fatal(err)
	}
	// Each text must be one whole stretch between two tags.
	var texts []string
	for _, text := range regexp.MustCompile(`<[^>]*>`).Split(page.String(), -1) {
		texts = append(texts, strings.TrimSpace(html.UnescapeString(text)))
	}
	for text, times := range map[string]int{oddAddress: 2, oddImage: 1, "void: " + strings.ReplaceAll(harmless(oddVoid), "\n", " "): 1} {
		if got := len(slices.DeleteFunc(slices.Clone(texts), func(other string) bool { return other != text })); got != times {
			t.Errorf("%q stands %d times, want %d, in\n%s", text, got, times, &page)
		}
	}
}

func TestTextStaysTextInHTML(t *testing.T) {
	page := printed(t, oddLab(t), exitFails, "report", "-html")
	// The last is what html/template writes for a value that it finds unsafe.
	for _, markup := range []string{"<b>", "<i>", "<script", "<img", "ZgotmplZ"} {
		if strings.Contains(page, markup) {
			t.Errorf("the page has %s", markup)
		}
	}
	for _, text := range []string{oddAddress, oddImage, harmless(oddVoid), harmless(oddLog)} {
		if !strings.Contains(html.UnescapeString(page), text) {
			t.Errorf("the page lacks %q", text)
		}
	}
}

func TestMarkdownOfALongSeriesFitsInAComment(t *testing.T) {
	lab := oddLab(t)
	dir := filepath.Join(lab, ".vlab/runs/odd")
	// A run that never came to rest has no events to read, which keeps this quick.
	restless := []byte(`{"format_version": 1, "environment": "kube_vip.lb", "started": "2030-01-01T00:00:00Z", "void": "the lab was not at rest"}`)
	for i := range 997 {
		if err := os.WriteFile(filepath.Join(dir, strconv.Itoa(i)+".run.json"), restless, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if text := printed(t, lab, exitFails, "report", "-markdown"); len(text) > 10_000 || !strings.Contains(text, "has the other 970") {
		t.Errorf("got %d bytes:\n%s", len(text), text)
	}
}
