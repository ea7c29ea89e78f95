package main

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"vlab/internal/atomicfile"
	"vlab/schema"
)

// formatter is one run of vlab fmt.
type formatter struct {
	*session
	check, diff, recursive, write bool
}

// standardInput is the path that makes fmt a filter, for editors.
const standardInput = "-"

func fmtCommand(flags *flag.FlagSet) action {
	var f formatter
	flags.BoolVar(&f.check, "check", false, "Change nothing, and exit with 1 if a file would change")
	flags.BoolVar(&f.diff, "diff", false, "Show the changes")
	flags.BoolVar(&f.recursive, "recursive", false, "Go into subfolders, except hidden ones")
	flags.BoolVar(&f.write, "write", true, "Rewrite the files")
	return func(_ context.Context, s *session, paths []string) (exitCode, error) {
		if f.session = s; len(paths) == 0 {
			paths = []string{"."}
		}
		// One bad file does not keep the others from being formatted.
		var outcome error
		note := func(err error) {
			if err != nil {
				if outcome = errReported; !errors.Is(err, errReported) {
					s.ui.Error(err)
				}
			}
		}
		for _, path := range paths {
			files, err := f.files(path)
			note(err)
			for _, file := range files {
				note(f.format(file))
			}
		}
		return exitOK, outcome
	}
}

// files returns path if it is a file of HCL, and else the *.hcl files in it.
func (f formatter) files(path string) (files []string, err error) {
	if info, err := os.Stat(path); path == standardInput || err == nil && !info.IsDir() {
		// A file of another kind, such as a .env or a script, may well parse as HCL.
		if path != standardInput && !slices.Contains([]string{".hcl", ".tf", ".tfvars"}, filepath.Ext(path)) {
			return nil, fmt.Errorf("%s is left alone, for it is no *.hcl, *.tf or *.tfvars file. If it is HCL, run vlab fmt - <FILE", path)
		}
		return []string{path}, nil
	}
	entries, err := os.ReadDir(path)
	for _, entry := range entries {
		switch name := filepath.Join(path, entry.Name()); {
		case strings.HasPrefix(entry.Name(), "."):
		case entry.IsDir() && f.recursive:
			more, dirErr := f.files(name)
			files, err = append(files, more...), errors.Join(err, dirErr)
		case !entry.IsDir() && strings.HasSuffix(name, ".hcl"):
			files = append(files, name)
		}
	}
	return files, err
}

func (f formatter) format(path string) error {
	var (
		layout schema.Layout
		diags  hcl.Diagnostics
	)
	if path == standardInput {
		layout, diags = schema.LayOutStream(path, os.Stdin)
	} else {
		layout, diags = schema.LayOut(path)
	}
	if f.ui.Problems(map[string]*hcl.File{path: layout.Source}, diags); diags.HasErrors() {
		return errReported
	}
	if path == standardInput && !f.check && !f.diff {
		f.ui.Raw(string(layout.After))
		return nil
	}
	if bytes.Equal(layout.Before, layout.After) {
		return nil
	}
	if f.write && !f.check && path != standardInput {
		if err := rewrite(path, layout.After); err != nil {
			return err
		}
	}
	if f.ui.Unformatted(path, layout, f.diff); f.check {
		return errReported
	}
	return nil
}

// rewrite replaces a file's content, and keeps its mode and any link that leads to it.
func rewrite(path string, content []byte) error {
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return err
	}
	return atomicfile.Write(path, content, 0o644)
}
