package record

import (
	"errors"
	"slices"
	"testing"

	"vlab/internal/redact"
)

func TestACaptureGoesWithItsRun(t *testing.T) {
	const content = "\x0a\x0d\x0d\x0a bytes that spell a-secret-word by chance"
	dir, run := saved(t)
	w, err := dir.NewWriter(run, nil)
	must(t, err)
	name, err := w.SaveCapture([]byte(content))
	run.Capture = &Capture{File: "../../elsewhere"}
	must(t, errors.Join(err, w.Close(), dir.SaveRun(run, nil)))

	runs, err := dir.Runs()
	if must(t, err); runs[0].Capture.File != name {
		t.Errorf("the run's capture is %q, not %q", runs[0].Capture.File, name)
	}
	listed := func() bool {
		files, err := dir.Files()
		must(t, err)
		return slices.Contains(files, dir.path(name))
	}
	var r redact.Redactor
	r.Add("a-secret-word")
	if exported, err := Export(dir.path(name), &r); err != nil || string(exported) != content || !listed() {
		t.Errorf("the export is %q (%v), and listed: %t", exported, err, listed())
	}

	w, err = dir.NewWriter(run, nil)
	must(t, err)
	if must(t, w.Close()); listed() {
		t.Error("a new attempt at the run keeps the capture of the old one")
	}
}
