package plan

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"vlab/internal/atomicfile"
	"vlab/schema"
)

// savedFormat is the version of the plan files that this code writes.
const savedFormat = 1

// Saved is a plan in a file. Steps cannot be stored, so it has all that it takes to make the plan
// again, and to tell whether that is still the same plan. Notes are the caller's own.
type Saved[Notes any] struct {
	FormatVersion int    `json:"format_version"`
	Lineage       string `json:"lineage"`
	Serial        int    `json:"serial"`
	// Files has the content of those that the lab read, but KeyFiles only the digests of those with a private key.
	Files    map[string][]byte `json:"configuration"`
	KeyFiles map[string]string `json:"key_files,omitempty"`
	// Variables are for [schema.Config.Rebind].
	Variables json.RawMessage `json:"variables"`
	Options   Options         `json:"options"`
	// Digests stand for what the plan does to each resource.
	Digests map[schema.Addr]string `json:"digests"`
	Notes   Notes                  `json:"notes"`
}

// Save writes a plan from [Engine.Plan] to a file that only its owner can read. It replaces no file
// but a saved plan.
func Save[Notes any](path string, p *Plan, notes Notes) error {
	if info, err := os.Stat(path); err == nil && (info.Size() > 0 || !info.Mode().IsRegular()) {
		if _, err := Open[json.RawMessage](path); err != nil {
			return fmt.Errorf("%s exists and is no saved plan: name another file", path)
		}
	}
	vars, err := json.Marshal(p.vars)
	if err != nil {
		return err
	}
	files := p.config.Snapshot()
	keyFiles := withholdKeys(files)
	data, err := json.MarshalIndent(Saved[Notes]{
		savedFormat, p.state.Lineage, p.state.Serial, files, keyFiles, vars, p.options, p.digests(), notes,
	}, "", "  ")
	if closed := os.Chmod(path, 0o600); !errors.Is(closed, fs.ErrNotExist) {
		err = errors.Join(err, closed)
	}
	if err == nil {
		err = atomicfile.Write(path, append(data, '\n'), 0o600)
	}
	if err != nil {
		return fmt.Errorf("cannot save the plan: %w", err)
	}
	return nil
}

// Open reads what [Save] wrote.
func Open[Notes any](path string) (*Saved[Notes], error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is no saved plan. To name the lab's folder, write -chdir=%[1]s", path)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the plan: %w", err)
	}
	var saved Saved[Notes]
	if err = checkFormat(data, savedFormat); err == nil {
		err = json.Unmarshal(data, &saved)
	}
	if err == nil && (len(saved.Files)+len(saved.KeyFiles) == 0 || saved.Digests == nil) {
		err = errors.New("it has no configuration")
	}
	switch {
	case errors.Is(err, errNewerFormat):
		return nil, fmt.Errorf("cannot read %s: %w. Upgrade vlab", path, err)
	case err != nil:
		return nil, fmt.Errorf("%s is no saved plan, or is damaged: %w. Make one with vlab plan -out=FILE", path, err)
	}
	return &saved, nil
}

// Plan makes the saved plan again, and refuses if it is stale. The request needs no options.
func (s *Saved[Notes]) Plan(ctx context.Context, e *Engine, req Request) (*Plan, hcl.Diagnostics) {
	stale := func(format string, args ...any) hcl.Diagnostics {
		return hcl.Diagnostics{diagnostic("The saved plan is stale", fmt.Errorf(format+". Nothing was changed: plan again", args...))}
	}
	switch {
	case s.Serial > 0 && req.State.Lineage != s.Lineage:
		return nil, stale("it was made for another lab, or for this one before it was destroyed")
	case req.State.Serial != s.Serial:
		return nil, stale("the state has changed since it was made")
	}
	req.Options = s.Options
	p, diags := e.Plan(ctx, req)
	if diags.HasErrors() {
		return nil, diags
	}
	now := p.digests()
	addrs := slices.Collect(maps.Keys(s.Digests))
	slices.SortFunc(addrs, schema.Addr.Compare)
	var changed []schema.Addr // in order of evaluation, so that a cause comes before its effects
	for _, c := range p.Changes {
		changed = append(changed, c.Addr)
	}
	for _, addr := range append(changed, addrs...) {
		if now[addr] != s.Digests[addr] {
			return nil, stale("what must be done to %s is no longer what it says", addr)
		}
	}
	return p, diags
}

func (p *Plan) digests() map[schema.Addr]string {
	texts := map[schema.Addr][]byte{}
	for _, c := range p.Changes {
		text := fmt.Appendln(texts[c.Addr], c.Action)
		if c.Planned != nil {
			for _, s := range slices.Concat(c.Planned.Args.Settings(), c.Planned.Computed.Settings()) {
				text = fmt.Appendf(text, "%q %q %q %q\n", s.Path, s.Text, s.ID, s.Digest)
			}
		}
		for _, s := range c.steps {
			text = fmt.Appendf(text, "%q %q\n", s.ID, s.Title)
		}
		texts[c.Addr] = text
	}
	digests := map[schema.Addr]string{}
	for addr, text := range texts {
		digests[addr] = fmt.Sprintf("%x", sha256.Sum256(text))
	}
	return digests
}
