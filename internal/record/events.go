package record

import (
	"compress/gzip"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"

	"vlab/internal/redact"
)

// Writer streams a run's events to disk, so memory does not grow with the run.
// It is not safe for concurrent use.
type Writer struct {
	dir Dir
	run string

	file *os.File
	zip  *gzip.Writer
	out  *json.Encoder
	err  error

	redactor *redact.Redactor
}

// NewWriter starts the events of a run, over the files of an attempt that never finished.
func (d Dir) NewWriter(run *Run, r *redact.Redactor) (*Writer, error) {
	if err := os.Remove(d.path(run.Name + captureSuffix)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	file, err := os.Create(d.path(run.Name + eventsSuffix))
	if err != nil {
		return nil, err
	}
	zip := gzip.NewWriter(file)
	return &Writer{dir: d, run: run.Name, file: file, zip: zip, out: json.NewEncoder(zip), redactor: r}, nil
}

// Write adds an event. Close reports the first error.
func (w *Writer) Write(e Event) {
	if w.err == nil {
		w.err = w.out.Encode(e.redacted(w.redactor))
	}
}

// Close returns when all events are on disk.
func (w *Writer) Close() error {
	return errors.Join(w.err, w.zip.Close(), w.file.Sync(), w.file.Close())
}

// Events calls see for each event of a run. Those from one source are in order of time.
func (d Dir) Events(run *Run, see func(Event)) error {
	path := d.path(run.Name + eventsSuffix)
	file, err := os.Open(path)
	if err != nil {
		return damaged(path, err)
	}
	defer file.Close()
	zip, err := gzip.NewReader(file)
	if err != nil {
		return damaged(path, err)
	}
	for in := json.NewDecoder(zip); ; {
		var e Event
		switch err := in.Decode(&e); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return damaged(path, err)
		}
		see(e)
	}
}
