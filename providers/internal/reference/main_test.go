package main

import (
	"os"
	"strings"
	"testing"

	"vlab/internal/judge"
)

func TestPagesAreCurrent(t *testing.T) {
	all, err := pages()
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range all {
		if got, err := os.ReadFile("../../../docs/" + name); err != nil || string(got) != want {
			t.Errorf("docs/%s is stale. In the repository's root, run: %s", name, regenerate)
		}
	}
}

func TestEachFamilyStartsWithAFault(t *testing.T) {
	if all, titles := families(), familyTitles(); len(all) != len(titles) || all[0].title == "" {
		t.Errorf("fault.Kinds does not fall into the families %q", titles)
	}
}

// The table of metrics and the HTML report print the first sentence by itself.
func TestEachMetricStartsWithASentenceThatStandsAlone(t *testing.T) {
	for _, m := range judge.Metrics() {
		if first, _, _ := strings.Cut(m.Doc, ". "); len(first) > 90 || strings.ContainsAny(first, "`[") {
			t.Errorf("%s starts with a sentence that is long, or has code or a link: %s", m.Name, first)
		}
	}
}
