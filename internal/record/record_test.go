package record

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"vlab/internal/agent"
	"vlab/schema"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func address(t *testing.T, text string) schema.Addr {
	t.Helper()
	addr, err := schema.ParseAddr(text)
	must(t, err)
	return addr
}

// saved returns a series with one run, named r, that has the events.
func saved(t *testing.T, events ...Event) (Dir, *Run) {
	t.Helper()
	dir, run := Dir(t.TempDir()), &Run{Name: "r", Environment: address(t, "kube_vip.lb"), Clients: []string{"a"}, Marks: Marks{InPlace: 1<<60 + 1}}
	must(t, dir.SaveSeries(&Series{Address: address(t, "cell.x")}, nil))
	w, err := dir.NewWriter(run, nil)
	must(t, err)
	for _, e := range events {
		w.Write(e)
	}
	must(t, errors.Join(w.Close(), dir.SaveRun(run, nil)))
	return dir, run
}

func readAll(dir Dir) (runs []*Run, events []Event, err error) {
	if _, err = dir.Series(); err == nil {
		runs, err = dir.Runs()
	}
	for _, run := range runs {
		err = errors.Join(err, dir.Events(run, func(e Event) { events = append(events, e) }))
	}
	return runs, events, err
}

func TestRoundTrip(t *testing.T) {
	// An empty holder and an empty list of endpoints are observations, and must not vanish.
	want := []Event{
		{At: 1, From: "a", Request: &agent.Request{Late: 2, Took: 3, Outcome: agent.Reset}},
		{At: 2, Lease: new("")}, {At: 3, Endpoints: &[]string{}}, {At: 4, From: "east", Claim: &agent.Claim{}}, {At: 5, Log: "two\nlines"},
	}
	dir, run := saved(t, want...)
	runs, events, err := readAll(dir)
	must(t, err)
	if !reflect.DeepEqual(runs, []*Run{run}) || !reflect.DeepEqual(events, want) {
		t.Errorf("got %+v and %+v", runs, events)
	}
}

func TestOnlyFinishedRunsCountInTheOrderOfTheirStart(t *testing.T) {
	dir := Dir(t.TempDir())
	for name, second := range map[string]int64{"e1-001": 2, "e1-002": 3, "e2-001": 1} {
		must(t, dir.SaveRun(&Run{Name: name, Environment: address(t, "kube_vip.lb"), Started: time.Unix(second, 0)}, nil))
	}
	must(t, os.WriteFile(dir.path("e2-002"+eventsSuffix), nil, 0o644))
	must(t, os.WriteFile(dir.path("._e1-001"+runSuffix), nil, 0o644))
	runs, err := dir.Runs()
	must(t, err)
	var names []string
	for _, run := range runs {
		names = append(names, run.Name)
	}
	if want := []string{"e2-001", "e1-001", "e1-002"}; !slices.Equal(names, want) {
		t.Errorf("got %v, want %v", names, want)
	}
}

func TestDamageNamesItsFileAndCause(t *testing.T) {
	half := func(data []byte) []byte { return data[:len(data)/2] }
	become := func(text string) func([]byte) []byte { return func([]byte) []byte { return []byte(text) } }
	for name, test := range map[string]struct {
		file   string
		damage func([]byte) []byte
		want   string
	}{
		"half a series":       {seriesFile, half, "cut short"},
		"an empty run":        {"r" + runSuffix, become(""), "cut short"},
		"no JSON":             {"r" + runSuffix, become("<html>"), "invalid character '<'"},
		"no version":          {seriesFile, become("{}"), "no format_version"},
		"no address":          {seriesFile, become(`{"format_version": 1}`), "no address"},
		"a wrong type":        {"r" + runSuffix, become(`{"format_version": 1, "warmup": 7}`), "warmup"},
		"a newer series":      {seriesFile, become(`{"format_version": 3, "runs": []}`), "in format 3, and this one reads up to 2. Upgrade vlab"},
		"a newer run":         {"r" + runSuffix, become(`{"format_version": 3}`), "a newer vlab wrote"},
		"half the events":     {"r" + eventsSuffix, half, "cut short"},
		"no events":           {"r" + eventsSuffix, become(""), "cut short"},
		"no checksum":         {"r" + eventsSuffix, func(data []byte) []byte { return data[:len(data)-8] }, "cut short"},
		"a wrong checksum":    {"r" + eventsSuffix, func(data []byte) []byte { data[len(data)-8]++; return data }, "invalid checksum"},
		"unpacked events":     {"r" + eventsSuffix, become(`{"at": 1, "log": "x"}`), "invalid header"},
		"the events are gone": {"r" + eventsSuffix, nil, "is missing"},
	} {
		t.Run(name, func(t *testing.T) {
			dir, _ := saved(t, Event{At: 1, Log: "a line"}, Event{At: 2, Log: "another"})
			path := dir.path(test.file)
			data, err := os.ReadFile(path)
			must(t, errors.Join(err, os.Remove(path)))
			if test.damage != nil {
				must(t, os.WriteFile(path, test.damage(data), 0o644))
			}
			_, _, err = readAll(dir)
			if err == nil || !strings.Contains(err.Error(), path) || !strings.Contains(err.Error(), test.want) {
				t.Errorf("got %v, want the path and %q", err, test.want)
			}
			// Callers take that error for a series that never began.
			if errors.Is(err, fs.ErrNotExist) {
				t.Errorf("%v passes for a missing series", err)
			}
		})
	}
}

func TestAnyKeyStaysInsideTheRoot(t *testing.T) {
	for _, text := range []string{`cell.x["../../up"]`, `cell.x["<b>\"x\"|=1"]`, `cell.ü["日本"]`} {
		if dir := DirOf("root", address(t, text), "1f"); filepath.Dir(string(dir)) != "root" {
			t.Errorf("%s is in %s", text, dir)
		}
	}
}

func TestLatest(t *testing.T) {
	type series struct {
		address string
		retired bool
	}
	// Each series starts after the one before it, and its ID is its letter in the list.
	for name, test := range map[string]struct {
		all  []series
		want string
	}{
		"none":                  {nil, ""},
		"by address":            {[]series{{"cell.x[10]", false}, {"cell.x[2]", false}, {"cell.a", false}}, "cba"},
		"the newer series":      {[]series{{"cell.x", false}, {"cell.y", false}, {"cell.x", false}}, "cb"},
		"a retired cell":        {[]series{{"cell.x", false}, {"cell.y", false}, {"cell.x", true}}, "b"},
		"a cell that came back": {[]series{{"cell.x", true}, {"cell.x", false}}, "b"},
	} {
		t.Run(name, func(t *testing.T) {
			root := t.TempDir()
			must(t, errors.Join(os.Mkdir(filepath.Join(root, "empty"), 0o755), os.WriteFile(filepath.Join(root, "notes"), nil, 0o644)))
			for i, s := range test.all {
				stored := &Series{Address: address(t, s.address), ID: string(rune('a' + i)), Retired: s.retired, Started: time.Unix(int64(i), 0)}
				must(t, DirOf(root, stored.Address, stored.ID).SaveSeries(stored, nil))
			}
			history, err := ReadHistory(root)
			must(t, err)
			var got strings.Builder
			for _, s := range history.Latest() {
				got.WriteString(s.ID)
			}
			if got.String() != test.want || len(history) != len(test.all) {
				t.Errorf("got %q of %d series, want %q", &got, len(history), test.want)
			}
		})
	}
}

func TestRunsWithoutTheirSeriesAreDamage(t *testing.T) {
	root := t.TempDir()
	must(t, DirOf(root, address(t, "cell.x"), "a").SaveRun(&Run{Name: "e1-001"}, nil))
	if _, err := ReadHistory(root); err == nil || !strings.Contains(err.Error(), "series.json is missing") {
		t.Errorf("got %v", err)
	}
}

func TestMemoryDoesNotGrowWithARun(t *testing.T) {
	// The first events fill the buffers.
	const first, events = 10_000, 100_000
	var start int64
	check := func(doing string, i int) {
		if i != first && i != events-1 {
			return
		}
		var m runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&m)
		if i == first {
			start = int64(m.HeapAlloc)
		} else if grown := int64(m.HeapAlloc) - start; grown > events {
			t.Errorf("%s %d events grew the heap by %d bytes", doing, events, grown)
		}
	}
	dir, run := Dir(t.TempDir()), &Run{Name: "r"}
	w, err := dir.NewWriter(run, nil)
	must(t, err)
	for i := range events {
		w.Write(Event{At: agent.Time(i), Request: &agent.Request{Took: time.Duration(i * 7919)}})
		check("writing", i)
	}
	must(t, w.Close())
	read := 0
	must(t, dir.Events(run, func(Event) { check("reading", read); read++ }))
	if read != events {
		t.Errorf("read %d events", read)
	}
}
