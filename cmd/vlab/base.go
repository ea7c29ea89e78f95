package main

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"vlab/internal/gittree"
	"vlab/plan"
	"vlab/schema"
)

// supposeBase returns the state that another version of the lab would leave: the one in a folder,
// or else at a git ref. It sees no file of the present version, and what cannot be evaluated there
// counts as new, so that no cell is missed.
func (s *session) supposeBase(ctx context.Context, base string, inputs []schema.Input) (*plan.State, error) {
	root, version := base, inFolder(base)
	if info, err := os.Stat(base); err != nil || !info.IsDir() {
		scratch, err := os.MkdirTemp("", "vlab-base-")
		if err != nil {
			return nil, err
		}
		defer func() { _ = os.RemoveAll(scratch) }() // at worst a temporary folder stays
		tree, err := gittree.Export(ctx, ".", base, scratch)
		if err != nil {
			return nil, fmt.Errorf("-base=%s names no folder, and %w", base, err)
		}
		root, version = tree.Root, tree.Locate
	}
	then := s.Version(version)
	config, diags := schema.LoadFiles(schema.Files{Dir: ".", Version: version}, then.Engine.Types())
	config.SetRedactor(pastRedactor{s.Redactor})
	if diags.HasErrors() {
		if len(config.Snapshot()) > 0 {
			s.warnOfBase(base, root, diags)
		}
		return plan.NewSupposedState(), nil
	}
	// A value may well be for a variable that is new. One that is invalid leaves its users out.
	vars, _ := config.Bind(append(ambientVariables(), inputsIn(version, inputs)...))
	state, diags := then.Suppose(ctx, config, vars)
	s.warnOfBase(base, root, diags)
	return state, nil
}

// inFolder is the version of the lab that has base as its folder. A file outside base that it shares
// with the present version says nothing of its past, and so is none of its own.
func inFolder(base string) schema.Locator {
	return func(path string) (string, error) {
		here, err := os.Getwd()
		if err != nil {
			return "", err
		}
		relative := path
		if filepath.IsAbs(path) {
			if relative, err = filepath.Rel(here, path); err != nil {
				return "", err
			}
		}
		then, err := realPath(base + "/" + relative) // not cleaned, for base may be a link
		if err != nil {
			return "", err
		}
		own, err := realPath(base)
		if err != nil {
			return "", err
		}
		if now, err := realPath(path); err == nil && now == then && !strings.HasPrefix(then+"/", own+"/") {
			return "", fmt.Errorf("%s has no %s of its own: %w", base, path, fs.ErrNotExist)
		}
		return then, nil
	}
}

// realPath returns an absolute path without links.
func realPath(path string) (string, error) {
	if !filepath.IsAbs(path) {
		here, err := os.Getwd()
		if err != nil {
			return "", err
		}
		path = here + "/" + path
	}
	return filepath.EvalSymlinks(path)
}

// inputsIn takes each var file from another version. One that it lacks is left out, and so its
// values are a change.
func inputsIn(version schema.Locator, inputs []schema.Input) (then []schema.Input) {
	for _, in := range inputs {
		if in.File != "" {
			var err error
			if in.File, err = version(in.File); err != nil {
				continue
			}
		}
		then = append(then, in)
	}
	return then
}

func (s *session) warnOfBase(base, root string, diags hcl.Diagnostics) {
	if errs := diags.Errs(); len(errs) > 0 {
		s.ui.Problems(nil, hcl.Diagnostics{{
			Severity: hcl.DiagWarning, Summary: "What cannot be evaluated at " + base + " counts as new",
			Detail: strings.ReplaceAll(errs[0].Error(), root+string(filepath.Separator), ""),
		}})
	}
}

// pastRedactor keeps the other version's nonsensitive from revealing what is a secret now.
type pastRedactor struct{ schema.Redactor }

func (pastRedactor) Reveal(string) {}
