package record

import (
	"compress/gzip"
	"encoding/json"
	"errors"
	"io"
	"os"

	"vlab/internal/redact"
)

// Writer streams a run's events to disk, so memory does not grow with the run.
// It is not safe for concurrent use.
type Writer struct {
	file *os.File
	zip  *gzip.Writer
	out  *json.Encoder
	err  error

	redactor *redact.Redactor
}

// NewWriter starts the events of a run, over those of an attempt that never finished.
func (d Dir) NewWriter(run *Run, r *redact.Redactor) (*Writer, error) {
	file, err := os.Create(d.path(run.Name + eventsSuffix))
	if err != nil {
		return nil, err
	}
	zip := gzip.NewWriter(file)
	return &Writer{file: file, zip: zip, out: json.NewEncoder(zip), redactor: r}, nil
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
