package main

import (
	"os"
	"testing"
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
