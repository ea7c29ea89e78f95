package record

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"io"
	"os"
	"reflect"
	"strings"

	"vlab/internal/redact"
)

// Export returns one of [Dir.Files] as it may leave the machine. A value may have become a secret
// since the record was written. A record without one is returned byte for byte.
func Export(path string, r *redact.Redactor) ([]byte, error) {
	data, err := os.ReadFile(path)
	switch {
	case err != nil:
		return nil, err
	case strings.HasSuffix(path, captureSuffix):
		return data, nil // it has no payload, and so no text
	case strings.HasSuffix(path, eventsSuffix):
		return exportEvents(data, r)
	case strings.HasSuffix(path, runSuffix):
		return exportJSON(data, r, Run.redacted)
	default:
		return exportJSON(data, r, Series.redacted)
	}
}

func exportJSON[T Series | Run | Event](data []byte, r *redact.Redactor, redacted func(T, *redact.Redactor) T) ([]byte, error) {
	var stored T
	if json.Unmarshal(data, &stored) != nil {
		return []byte(r.Text(string(data))), nil //nolint:nilerr // whoever opens it is told of the damage
	}
	clean := redacted(stored, r)
	if reflect.DeepEqual(clean, stored) {
		return data, nil
	}
	data, err := json.Marshal(clean)
	return append(data, '\n'), err
}

func exportEvents(packed []byte, r *redact.Redactor) ([]byte, error) {
	in, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return packed, nil // a run was killed before it wrote any event
	}
	stored, cutShort := io.ReadAll(in)
	clean := make([]byte, 0, len(stored))
	for line := range bytes.Lines(stored) {
		if line, err = exportJSON(line, r, Event.redacted); err != nil {
			return nil, err
		}
		clean = append(clean, line...)
	}
	if bytes.Equal(clean, stored) {
		return packed, nil
	}
	var out bytes.Buffer
	zip := gzip.NewWriter(&out)
	end := zip.Close
	if cutShort != nil {
		end = zip.Flush // the copy must not pass for whole
	}
	_, err = zip.Write(clean)
	err = errors.Join(err, end())
	return out.Bytes(), err
}
