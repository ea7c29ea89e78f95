package record

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"vlab/internal/agent"
)

func TestWrittenRequestsTakeTheQuickWay(t *testing.T) {
	for _, request := range []agent.Request{
		{Late: 275878, Took: 806432, Outcome: agent.OK, Node: "lab-worker"},
		{Took: 1000714691, Outcome: agent.Timeout},
	} {
		want := Event{At: 2788949140045, From: "client1", Request: &request}
		line, err := json.Marshal(want)
		if err != nil {
			t.Fatal(err)
		}
		if got, ok := parseRequest(string(line) + "\n"); !ok || !reflect.DeepEqual(got, want) {
			t.Errorf("%s reads as %+v, %v", line, got.Request, ok)
		}
	}
}

func FuzzEventsReadAsJSON(f *testing.F) {
	const line = `{"at":27,"from":"client1","request":{"late":0,"took":80,"outcome":"ok","node":"worker"}}` + "\n"
	for i := range len(line) {
		for _, other := range []string{"", "0", "-", ".", `"`, `\`, `\n`, ",", " ", "\t", "é", "\xff", strings.Repeat("9", 19)} {
			f.Add(line[:i] + other + line[i:])
			f.Add(line[:i] + other + line[i+1:])
		}
	}
	f.Fuzz(func(t *testing.T, line string) {
		var want Event
		err := json.Unmarshal([]byte(line), &want)
		if got, ok := parseEvent([]byte(line)); ok != (err == nil) || ok && !reflect.DeepEqual(got, want) {
			t.Errorf("%q reads as %+v, %v; want %+v, %v", line, got, ok, want, err)
		}
	})
}
