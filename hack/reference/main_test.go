package main

import (
	"os"
	"testing"
)

func TestReferenceIsCurrent(t *testing.T) {
	want, err := render()
	if err != nil {
		t.Fatal(err)
	}
	if got, err := os.ReadFile("../../docs/reference.md"); err != nil || string(got) != want {
		t.Errorf("docs/reference.md is stale. In the repository's root, run: %s", regenerate)
	}
}
