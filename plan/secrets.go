package plan

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"github.com/zclconf/go-cty/cty"

	"vlab/internal/atomicfile"
	"vlab/schema"
)

// secretsJSON holds the values of sensitive outputs, so that the state can be shown and shared.
type secretsJSON struct {
	FormatVersion int                   `json:"format_version"`
	Outputs       map[string]outputJSON `json:"outputs"`
}

func (s *Store) secrets() string { return filepath.Join(s.dir, "sensitive.json") }

func (s *Store) loadSecrets() (map[string]cty.Value, error) {
	data, err := readIfThere(s.secrets())
	if err != nil || data == nil {
		return nil, err
	}
	// The cause is left out, for it may quote a value.
	unreadable := fmt.Errorf("%s is damaged, or from a newer vlab. Remove it, and the next apply writes it again", s.secrets())
	var file secretsJSON
	if checkFormat(data, stateFormat) != nil || json.Unmarshal(data, &file) != nil {
		return nil, unreadable
	}
	values := map[string]cty.Value{}
	for name, output := range file.Outputs {
		value, err := output.decode()
		if err != nil {
			return nil, unreadable
		}
		values[name] = schema.MarkSensitive(value)
	}
	return values, nil
}

// saveSecrets keeps no file unless there is a sensitive output.
func (s *Store) saveSecrets(outputs map[string]cty.Value) (changed bool, err error) {
	file := secretsJSON{stateFormat, map[string]outputJSON{}}
	for name, value := range outputs {
		if schema.IsSensitive(value) {
			if file.Outputs[name], err = encodeOutput(value); err != nil {
				return false, fmt.Errorf("output.%s: %w", name, err)
			}
		}
	}
	old, err := readIfThere(s.secrets())
	switch {
	case err != nil || old == nil && len(file.Outputs) == 0:
		return false, err
	case len(file.Outputs) == 0:
		return true, os.Remove(s.secrets())
	}
	data, err := json.MarshalIndent(file, "", "  ")
	if err != nil || bytes.Equal(data, old) {
		return false, err
	}
	return true, atomicfile.Write(s.secrets(), data, 0o600)
}
