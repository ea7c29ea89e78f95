package plan

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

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
}

func newState() *State { return &State{Lab: newLab(), Outputs: map[string]cty.Value{}} }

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

type outputJSON struct {
	Value json.RawMessage `json:"value"`
	Type  cty.Type        `json:"type"`
}

// MarshalJSON writes the state as it is stored.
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
		raw, err := ctyjson.Marshal(value, value.Type())
		if err != nil {
			return nil, fmt.Errorf("output.%s: %w", name, err)
		}
		file.Outputs[name] = outputJSON{raw, value.Type()}
	}
	return json.Marshal(file)
}

var errNewerFormat = errors.New("a newer vlab wrote it")

func (e *Engine) decodeState(data []byte) (*State, error) {
	var head struct {
		FormatVersion int `json:"format_version"`
	}
	if err := json.Unmarshal(data, &head); err != nil {
		return nil, err
	}
	if head.FormatVersion > stateFormat {
		return nil, fmt.Errorf("%w in format %d, and this one reads up to %d", errNewerFormat, head.FormatVersion, stateFormat)
	}
	if head.FormatVersion < 1 {
		return nil, errors.New("it has no format_version")
	}
	var file stateJSON
	if err := json.Unmarshal(data, &file); err != nil {
		return nil, err
	}
	s := newState()
	s.Lineage, s.Serial = file.Lineage, file.Serial
	for _, stored := range file.Resources {
		r, err := e.decodeResource(stored)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", stored.Address, err)
		}
		s.Lab.put(r)
	}
	for _, r := range s.Lab.All() {
		if home := r.Args.Home(); !home.IsZero() && s.Lab.Get(home) == nil {
			return nil, fmt.Errorf("%s lives in %s, which is missing", r.Addr, home)
		}
	}
	for name, output := range file.Outputs {
		if output.Type == cty.NilType {
			return nil, fmt.Errorf("output.%s has no type", name)
		}
		value, err := ctyjson.Unmarshal(output.Value, output.Type)
		if err != nil {
			return nil, fmt.Errorf("output.%s: %w", name, err)
		}
		s.Outputs[name] = value
	}
	return s, nil
}

func (e *Engine) decodeResource(stored resourceJSON) (*Resource, error) {
	p, ok := e.providers[stored.Address.Type]
	if !ok {
		return nil, errors.New("this version of vlab does not know that block type")
	}
	if len(stored.ID) != idLength || !slices.Contains([]Status{Ready, Unfinished, Tainted}, stored.Status) {
		return nil, errors.New("its id or status is not valid")
	}
	args, argsErr := p.Type().Args.Unmarshal(stored.Arguments)
	computed, computedErr := p.Type().Computed.Unmarshal(stored.Computed)
	return &Resource{stored.Address, stored.ID, stored.Status, args, computed, stored.DependsOn}, errors.Join(argsErr, computedErr)
}
