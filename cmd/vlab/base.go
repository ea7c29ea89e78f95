package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/hcl/v2"

	"vlab/internal/gittree"
	"vlab/plan"
	"vlab/providers"
	"vlab/schema"
)

// supposeBase returns the state that another version of the lab would leave: the one in a folder,
// or else at a git ref. What cannot be evaluated there counts as new, so that no cell is missed.
func (s *session) supposeBase(ctx context.Context, base string, inputs []schema.Input) (*plan.State, error) {
	for _, in := range inputs {
		if info, err := os.Stat(in.File); err == nil && !info.Mode().IsRegular() {
			return nil, fmt.Errorf("-base reads %s twice, so it cannot be a pipe: save it to a file", in.File)
		}
	}
	root, dir := base, base
	if info, err := os.Stat(base); err != nil || !info.IsDir() {
		scratch, err := os.MkdirTemp("", "vlab-base-")
		if err != nil {
			return nil, err
		}
		defer func() { _ = os.RemoveAll(scratch) }() // at worst a temporary folder stays
		if root, dir, err = gittree.Export(ctx, ".", base, scratch); err != nil {
			return nil, fmt.Errorf("-base=%s names no folder, and %w", base, err)
		}
	}
	then, err := providers.Open(dir, hclog.NewNullLogger())
	if err != nil {
		return nil, err
	}
	config, diags := schema.Load(dir, then.Engine.Types())
	if diags.HasErrors() {
		if len(config.Snapshot()) > 0 {
			s.warnOfBase(base, dir, diags)
		}
		return plan.NewSupposedState(), nil
	}
	// A value may well be for a variable that is new. One that is invalid leaves its users out.
	vars, _ := config.Bind(append(ambientVariables(), inputsIn(root, dir, inputs)...))
	state, diags := then.Suppose(ctx, config, vars)
	s.warnOfBase(base, dir, diags)
	return state, nil
}

// inputsIn takes each var file from the other version, which is in dir, below root. A file that is
// new is left out, since its values are a change. Only one from outside serves both versions.
func inputsIn(root, dir string, inputs []schema.Input) (then []schema.Input) {
	here, _ := os.Getwd() // without it, a file with an absolute path is the same for both versions
	for _, in := range inputs {
		name := in.File
		if relative, err := filepath.Rel(here, name); err == nil {
			name = relative
		}
		if old := filepath.Join(dir, name); name != "" && !filepath.IsAbs(name) {
			if _, err := os.Stat(old); err == nil {
				in.File = old
			} else if inRoot, err := filepath.Rel(root, old); err == nil && filepath.IsLocal(inRoot) {
				continue
			}
		}
		then = append(then, in)
	}
	return then
}

func (s *session) warnOfBase(base, dir string, diags hcl.Diagnostics) {
	if errs := diags.Errs(); len(errs) > 0 {
		s.ui.Problems(nil, hcl.Diagnostics{{
			Severity: hcl.DiagWarning, Summary: "What cannot be evaluated at " + base + " counts as new",
			Detail: strings.ReplaceAll(errs[0].Error(), dir+string(filepath.Separator), ""),
		}})
	}
}
