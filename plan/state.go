package plan

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"vlab/schema"
)

// stateFormat is the version of state.json that this code writes. See docs/formats.md.
const stateFormat = 1

// State is what vlab has made of a lab so far.
type State struct {
	// Lineage is the same from a lab's first resource until its last is destroyed.
	Lineage string
	// Serial counts the writes.
	Serial  int
	Lab     *Lab
	Outputs map[string]cty.Value

	// supposed is set if nothing of it exists. See [Engine.Suppose].
	supposed bool
	// forgot is set if it has dropped resources that go on to exist.
	forgot bool
}

// NewState returns the state of a lab of which nothing has been made.
func NewState() *State { return &State{Lab: newLab(), Outputs: map[string]cty.Value{}} }

// Forget drops the resources that addr covers and all that lives in them, and returns their
// addresses. They go on to exist.
func (s *State) Forget(addr schema.Addr) (forgotten []schema.Addr) {
	before := s.Lab.All()
	s.forgot = true
	for _, r := range before {
		if addr.Covers(r.Addr) {
			s.Lab.remove(r.Addr)
		}
	}
	for _, r := range before {
		if s.Lab.Get(r.Addr) == nil {
			forgotten = append(forgotten, r.Addr)
		}
	}
	return forgotten
}

// Redacted returns a copy for showing, with each text passed through redact.
func (s *State) Redacted(redact func(string) string) *State {
	clone := NewState()
	clone.Lineage, clone.Serial = s.Lineage, s.Serial
	for _, r := range s.Lab.All() {
		clone.Lab.put(&Resource{Addr: r.Addr, ID: r.ID, Status: r.Status, Args: r.Args.Redacted(redact), Computed: r.Computed.Redacted(redact), DependsOn: r.DependsOn})
	}
	for name, value := range s.Outputs {
		clone.Outputs[name] = schema.Redact(value, redact)
	}
	return clone
}

type stateJSON struct {
	FormatVersion int                   `json:"format_version"`
	Lineage       string                `json:"lineage"`
	Serial        int                   `json:"serial"`
	Resources     []resourceJSON        `json:"resources"`
	Outputs       map[string]outputJSON `json:"outputs"`
}

type resourceJSON struct {
	Address   schema.Addr     `json:"address"`
	ID        string          `json:"id"`
	Status    Status          `json:"status"`
	Arguments json.RawMessage `json:"arguments"`
	Computed  json.RawMessage `json:"computed"`
	DependsOn []schema.Addr   `json:"depends_on"`
}

// MarshalJSON writes the state as it is stored, which is without the values of sensitive outputs.
func (s *State) MarshalJSON() ([]byte, error) {
	file := stateJSON{stateFormat, s.Lineage, s.Serial, []resourceJSON{}, map[string]outputJSON{}}
	for _, r := range s.Lab.All() {
		args, argsErr := json.Marshal(r.Args)
		computed, computedErr := json.Marshal(r.Computed)
		if err := errors.Join(argsErr, computedErr); err != nil {
			return nil, fmt.Errorf("%s: %w", r.Addr, err)
		}
		file.Resources = append(file.Resources, resourceJSON{r.Addr, r.ID, r.Status, args, computed, append([]schema.Addr{}, r.DependsOn...)})
	}
	for name, value := range s.Outputs {
		if schema.IsSensitive(value) {
			file.Outputs[name] = outputJSON{Sensitive: true}
			continue
		}
		output, err := encodeOutput(value)
		if err != nil {
			return nil, fmt.Errorf("output.%s: %w", name, err)
		}
		file.Outputs[name] = output
	}
	return json.Marshal(file)
}

var errNewerFormat = errors.New("a newer vlab wrote it")

// checkFormat refuses a file whose format_version is missing or beyond newest.
func checkFormat(data []byte, newest int) error {
	var head struct {
		FormatVersion int `json:"format_version"`
	}
	switch err := json.Unmarshal(data, &head); {
	case err != nil:
		return err
	case head.FormatVersion > newest:
		return fmt.Errorf("%w in format %d, and this one reads up to %d", errNewerFormat, head.FormatVersion, newest)
	case head.FormatVersion < 1:
		return errors.New("it has no format_version")
	}
	return nil
}

// decodeState takes the values of sensitive outputs from secrets, and drops those that it lacks.
func (e *Engine) decodeState(data []byte, secrets map[string]cty.Value) (*State, error) {
	if err := checkFormat(data, stateFormat); err != nil {
		return nil, err
	}
	var file stateJSON
	if err := json.Unmarshal(data, &file); err != nil {
		return nil, err
	}
	if file.Resources == nil {
		return nil, errors.New("it has no list of resources")
	}
	s := NewState()
	s.Lineage, s.Serial = file.Lineage, file.Serial
	for _, stored := range file.Resources {
		r, err := e.decodeResource(stored)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", stored.Address, err)
		}
		if s.Lab.Get(r.Addr) != nil {
			return nil, fmt.Errorf("it has %s twice", r.Addr)
		}
		s.Lab.put(r)
	}
	for _, r := range s.Lab.All() {
		if home := r.Args.Home(); !home.IsZero() && s.Lab.Get(home) == nil {
			return nil, fmt.Errorf("%s lives in %s, which is missing", r.Addr, home)
		}
	}
	for name, output := range file.Outputs {
		if output.Sensitive {
			if value, ok := secrets[name]; ok {
				s.Outputs[name] = value
			}
			continue
		}
		value, err := output.decode()
		if err != nil {
			return nil, fmt.Errorf("output.%s: %w", name, err)
		}
		s.Outputs[name] = value
	}
	return s, nil
}

func (e *Engine) decodeResource(stored resourceJSON) (*Resource, error) {
	t := e.typeNamed(stored.Address.Type)
	if t == nil {
		return nil, errors.New("this version of vlab does not know that block type")
	}
	if len(stored.ID) != idLength || !slices.Contains([]Status{Ready, Unfinished, Tainted}, stored.Status) {
		return nil, errors.New("its id or status is not valid")
	}
	args, argsErr := t.Args.Unmarshal(stored.Arguments)
	computed, computedErr := t.Computed.Unmarshal(stored.Computed)
	return &Resource{Addr: stored.Address, ID: stored.ID, Status: stored.Status, Args: args, Computed: computed, DependsOn: stored.DependsOn}, errors.Join(argsErr, computedErr)
}
