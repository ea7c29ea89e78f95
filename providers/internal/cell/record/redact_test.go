package record

import (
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
		".Run.Name", ".Run.Holder", ".Run.HolderMAC", ".Run.Clients",
		".Run.Spells.Unreachable", ".Run.Spells.Rebooted", ".Run.Spells.Replicas",
		".Event.Request.Outcome", ".Event.Request.Node", ".Event.ARP.MAC", ".Event.Claim.MAC",
		".Event.Lease", ".Event.Endpoints", ".Event.Addresses", ".Event.Rules",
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
