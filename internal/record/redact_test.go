package record

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"vlab/internal/redact"
)

const secret = "swordfish"

func redactorOf(value string) *redact.Redactor {
	var r redact.Redactor
	r.Add(value)
	return &r
}

// eachString visits the strings in exported fields, after it has given each empty pointer and slice an element.
func eachString(v reflect.Value, path string, visit func(path string, v reflect.Value)) {
	switch v.Kind() {
	case reflect.String:
		visit(path, v)
	case reflect.Pointer:
		if v.IsNil() {
			v.Set(reflect.New(v.Type().Elem()))
		}
		eachString(v.Elem(), path, visit)
	case reflect.Slice:
		if v.Len() == 0 {
			v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		}
		eachString(v.Index(0), path, visit)
	case reflect.Struct:
		for i := range v.NumField() {
			if field := v.Type().Field(i); field.IsExported() && field.Type.String() != "schema.Addr" {
				eachString(v.Field(i), path+"."+field.Name, visit)
			}
		}
	}
}

// A new field must be redacted, or be listed here as a name that the judge needs as it is.
func TestFreeTextIsRedactedAndNamesAreNot(t *testing.T) {
	names := []string{
		".Run.Name", ".Run.Holder", ".Run.HolderMAC", ".Run.Clients", ".Run.Groups.Name", ".Run.Build.Commit", ".Run.Capture.Interrupted",
		".Run.Findings.Kind", ".Run.Injections.Nodes", ".Run.Injections.Unreachable", ".Run.Injections.Rebooted", ".Run.Injections.Replicas",
		".Event.Request.Outcome", ".Event.Request.Retried.Outcome", ".Event.Request.Node", ".Event.Connection.Ended",
		".Event.ARP.MAC", ".Event.Answer.MAC", ".Event.Claim.MAC",
		".Event.Lease", ".Event.NextHops", ".Event.Endpoints", ".Event.Addresses", ".Event.Rules", ".Event.Source",
	}
	var stored struct {
		Run   Run
		Event Event
	}
	all := reflect.ValueOf(&stored).Elem()
	eachString(all, "", func(_ string, v reflect.Value) { v.SetString(secret) })
	stored.Run.Environment = address(t, "cluster.lab")

	dir, r := Dir(t.TempDir()), redactorOf(secret)
	w, err := dir.NewWriter(&stored.Run, r)
	must(t, err)
	w.Write(stored.Event)
	must(t, w.Close())
	must(t, dir.SaveRun(&stored.Run, r))
	runs, err := dir.Runs()
	must(t, err)
	stored.Run = *runs[0]
	must(t, dir.Events(runs[0], func(e Event) { stored.Event = e }))

	eachString(all, "", func(path string, v reflect.Value) {
		want := redact.Mark
		if slices.Contains(names, path) {
			want = secret
		} else if path == ".Run.Capture.File" {
			want = stored.Run.Name + captureSuffix
		}
		if v.String() != want {
			t.Errorf("%s is stored as %q, want %q", path, v, want)
		}
	})
}

func TestSeriesKeepsADigestOfAnInputWithASecret(t *testing.T) {
	const header = `"Bearer true"`
	dir := Dir(t.TempDir())
	must(t, dir.SaveSeries(&Series{Address: address(t, "cell.x"), Inputs: Inputs{"cell.x": {"header": header, "switch": "true"}}}, redactorOf("true")))
	series, err := dir.Series()
	must(t, err)
	got := series.Inputs["cell.x"]
	if got["header"] == header || !SameInput(got["header"], header) || SameInput(got["header"], `"Basic true"`) || got["switch"] != "true" {
		t.Errorf("got %q", got)
	}
}

func TestExportRedactsWhatWasNoSecretYet(t *testing.T) {
	dir, out := Dir(t.TempDir()), Dir(t.TempDir())
	run := &Run{Name: "e1-001", Environment: address(t, "cluster.lab"), Void: "it said " + secret}
	must(t, dir.SaveSeries(&Series{Address: address(t, "cell.x")}, nil))
	w, err := dir.NewWriter(run, nil)
	must(t, err)
	w.Write(Event{At: 1, From: secret, Heartbeat: true})
	w.Write(Event{At: 2, From: "Pod/web", Event: "GET /?key=" + secret})
	must(t, errors.Join(w.Close(), dir.SaveRun(run, nil)))
	export := func() (events []Event, err error) {
		files, err := dir.Files()
		must(t, err)
		for _, file := range files {
			data, err := Export(file, redactorOf(secret))
			must(t, errors.Join(err, os.WriteFile(out.path(filepath.Base(file)), data, 0o600)))
		}
		err = out.Events(run, func(e Event) { events = append(events, e) })
		return events, err
	}

	events, err := export()
	must(t, err)
	runs, err := out.Runs()
	must(t, err)
	want := []Event{{At: 1, From: secret, Heartbeat: true}, {At: 2, From: "Pod/web", Event: "GET /?key=(sensitive)"}}
	if !reflect.DeepEqual(events, want) || runs[0].Void != "it said (sensitive)" {
		t.Errorf("got %+v and %q", events, runs[0].Void)
	}

	info, err := os.Stat(dir.path(run.Name + eventsSuffix))
	must(t, err)
	must(t, os.Truncate(dir.path(run.Name+eventsSuffix), info.Size()-4))
	if events, err = export(); err == nil || !reflect.DeepEqual(events, want) {
		t.Errorf("events that were cut short became %+v, with the error %v", events, err)
	}
}
