package daemon

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"slices"
	"testing"
	"testing/fstest"
	"time"

	"vlab/internal/agent"
)

func TestLogsSpanRestartsAndRotations(t *testing.T) {
	epoch := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	file := func(text string) *fstest.MapFile {
		return &fstest.MapFile{Data: []byte(text), ModTime: epoch.Add(time.Minute)}
	}
	var packed bytes.Buffer
	zip := gzip.NewWriter(&packed)
	_, err := io.WriteString(zip, "2030-01-01T00:00:01Z stderr F too early\n2030-01-01T00:00:02Z stderr F rotated\n")
	if err := errors.Join(err, zip.Close()); err != nil {
		t.Fatal(err)
	}
	const dir = "kube-system_kube-proxy-x_uid/kube-proxy/"
	pods := fstest.MapFS{
		dir + "9.log.20300101-000002.gz":        file(packed.String()),
		dir + "9.log":                           file("2030-01-01T00:00:03Z stderr P a long\n2030-01-01T00:00:03Z stderr F  line\n\x00\x00\n"),
		dir + "10.log":                          file("2030-01-01T00:00:04.5Z stderr F after the restart\n2030-01-01T00:0"),
		"app_kube-proxy-x_uid/kube-proxy/0.log": file("2030-01-01T00:00:03Z stderr F of another namespace\n"),
	}
	timeOf := func(wall time.Time) agent.Time { return agent.Time(wall.Sub(epoch)) }
	got, err := readLogs(pods, agent.Logs{Container: "kube-proxy", Since: 2e9}, timeOf)
	want := []agent.LogLine{{At: 2e9, Text: "rotated"}, {At: 3e9, Text: "a long"}, {At: 4.5e9, Text: "after the restart"}}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("the log is %v (%v)", got, err)
	}
	if _, err := readLogs(pods, agent.Logs{Container: "kube-apiserver"}, timeOf); err == nil {
		t.Error("a log that is not there passes for a silent one")
	}
}

func TestALongLogKeepsTheFaultAndCountsTheRest(t *testing.T) {
	var lines []agent.LogLine
	for i := range 2000 {
		lines = append(lines, agent.LogLine{At: agent.Time(i), Text: "x"})
	}
	for _, focus := range []agent.Time{0, 30, 700, 1900, 1999} {
		kept, omitted := map[agent.Time]bool{}, 0
		for _, line := range abridged(lines, focus) {
			if omitted += line.Omitted; line.Omitted == 0 {
				kept[line.At] = true
			}
		}
		if len(kept) != 500 || omitted != 1500 || !kept[focus] || !kept[max(focus-50, 0)] || !kept[1999] {
			t.Errorf("around %d, %d lines are kept and %d are counted", focus, len(kept), omitted)
		}
	}
}
