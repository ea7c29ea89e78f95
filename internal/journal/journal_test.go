package journal

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/go-hclog"

	"vlab/internal/agent"
	"vlab/internal/docker"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	check(t, err)
	return string(data)
}

func fixture() []Entry {
	return []Entry{
		{"a", map[string][]agent.Action{"east": {{Command: []string{"nft", "-f", "-"}, Stdin: "delete table inet vlab"}, {Signal: agent.Continue, PIDs: []int{7}}}}},
		{"b", map[string][]agent.Action{"west": {{Command: []string{"restore"}, Env: []string{"A=b"}}, {EndDelays: true}}}},
	}
}

func TestLoadsEachFormat(t *testing.T) {
	for file, want := range map[File][]Entry{
		"testdata/format1.json": {{Undo: fixture()[0].Undo}}, "testdata/format2.json": fixture(), "testdata/missing.json": nil,
	} {
		if got, err := file.Load(); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", file, got, err)
		}
	}
}

func TestSave(t *testing.T) {
	file := File(filepath.Join(t.TempDir(), "undo", "id.json"))
	check(t, file.Save(fixture()))
	if got := read(t, string(file)); got != read(t, "testdata/format2.json") || !file.Exists() {
		t.Errorf("saved %s", got)
	}
	check(t, errors.Join(file.Save(nil), file.Save(nil)))
	if file.Exists() {
		t.Error("a journal without entries is left")
	}
}

func TestLoadRefuses(t *testing.T) {
	for content, want := range map[string]string{
		`{"format_version": 3, "injections": 1}`: "format 3, from a later vlab",
		`{}`:                                     "no valid format_version",
		`{`:                                      "unexpected end",
		`{"format_version": 2, "injections": [{"id": "a/b"}]}`: "not a file name",
	} {
		path := filepath.Join(t.TempDir(), "id.json")
		check(t, os.WriteFile(path, []byte(content), 0o600))
		if _, err := File(path).Load(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", content, err, want)
		}
	}
}

// fakeNodes has every mark except those on the container "clean". Calls that mention "bad" fail.
type fakeNodes struct{ calls []string }

func (n *fakeNodes) note(call string) error {
	n.calls = append(n.calls, call)
	if strings.Contains(call, "bad") {
		return errors.New(call)
	}
	return nil
}

func (n *fakeNodes) Marked(_ context.Context, container, id string) (bool, error) {
	return container != "clean", n.note(container + " marked " + id)
}

func (n *fakeNodes) Perform(_ context.Context, container string, a agent.Action) error {
	return n.note(container + " " + a.Stdin)
}

func (n *fakeNodes) Unmark(_ context.Context, container, id string) error {
	return n.note(container + " unmark " + id)
}

func TestReplay(t *testing.T) {
	join := []agent.Action{{Stdin: "join"}}
	var nodes fakeNodes
	err := Replay(t.Context(), []Entry{
		{"", map[string][]agent.Action{"clean": join}},
		{"a", map[string][]agent.Action{"clean": join, "east": join}},
		{"b", map[string][]agent.Action{"bad": join, "east": {{Stdin: "bad"}, {Stdin: "thaw"}}, "west": join}},
	}, &nodes)
	want := []string{
		"bad marked b", "east marked b", "east bad", "east thaw", "west marked b", "west join", "west unmark b",
		"clean marked a", "east marked a", "east join", "east unmark a",
		"clean join",
	}
	if !slices.Equal(nodes.calls, want) {
		t.Errorf("got %q\nwant %q", nodes.calls, want)
	}
	if err == nil || err.Error() != "on bad: bad marked b\non east: east bad" {
		t.Errorf("got the error %v", err)
	}
}

func TestThroughDocker(t *testing.T) {
	// This docker runs nothing. It notes its arguments and its input.
	dir := t.TempDir()
	check(t, os.WriteFile(dir+"/docker", []byte(`#!/bin/sh
read -r input
echo "$* <$input" >>"$0.log"
case "$3" in down) exit 1 ;; clean) ;; *) echo marked ;; esac
`), 0o700))
	t.Setenv("PATH", dir)
	nodes := Through(docker.New(hclog.NewNullLogger()))
	check(t, Replay(t.Context(), fixture(), nodes))
	const want = `exec --interactive west sh -c [ ! -e "$1" ] || echo marked sh /var/lib/vlab/b <
exec --interactive west env A=b restore <
exec --interactive west rm -f /var/lib/vlab/b <
exec --interactive east sh -c [ ! -e "$1" ] || echo marked sh /var/lib/vlab/a <
exec --interactive east nft -f - <delete table inet vlab
exec --interactive east sh -c kill -s "$1" -- -1 sh CONT <
exec --interactive east rm -f /var/lib/vlab/a <
`
	if got := read(t, dir+"/docker.log"); got != want {
		t.Errorf("ran:\n%s", got)
	}
	for _, container := range []string{"clean", "down"} {
		if marked, err := nodes.Marked(t.Context(), container, "a"); marked || (err != nil) != (container == "down") {
			t.Errorf("Marked(%s) = %v, %v", container, marked, err)
		}
	}
}
