package main

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"vlab/schema"
)

//go:embed init_starter.hcl
var starterLab string

// initCommand succeeds in a folder that has a lab, for those who run init first out of habit.
func initCommand(*flag.FlagSet) action {
	return func(_ context.Context, s *session, operands []string) (exitCode, error) {
		dir := cmp.Or(strings.Join(operands, ""), ".")
		entries, err := os.ReadDir(dir)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return exitError, err
		}
		if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return !e.IsDir() && schema.IsSource(e.Name()) }) {
			s.ui.LabExists()
			return exitOK, nil
		}
		path := filepath.Join(dir, "main.hcl")
		if err := createFile(path, starterLab); err != nil {
			return exitError, err
		}
		s.ui.LabStarted(path, dir)
		return exitOK, nil
	}
}

// createFile fails if the file exists, and leaves no half-written one.
func createFile(path, content string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = file.WriteString(content)
	if err = errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}
