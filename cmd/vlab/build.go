package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// longestLabel is in characters, and has room for a branch's name and a job's number.
const longestLabel = 100

func labelFlag(flags *flag.FlagSet) *string {
	var label string
	flags.Func("label", "Name this build with a `text`, such as a CI job's number, for report -history", func(text string) error {
		label = strings.TrimSpace(text)
		return checkLabel(label)
	})
	return &label
}

func checkLabel(label string) error {
	invisible := func(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control) }
	switch length := utf8.RuneCountInString(label); {
	case length == 0:
		return errors.New("it is empty")
	case length > longestLabel:
		return fmt.Errorf("it has %d characters, and a label may have %d", length, longestLabel)
	case !utf8.ValidString(label) || strings.ContainsFunc(label, invisible):
		return errors.New("a label is one line of UTF-8 text, without control characters")
	default:
		return nil
	}
}

// takeCommit gives the job the lab's commit. Results are worth having without one, so a failure is only a warning.
func (s *session) takeCommit(ctx context.Context, j *job, f *engineFlags) {
	var files []string
	if j.draft != nil {
		files = slices.Collect(maps.Keys(j.draft.Config().Snapshot()))
	}
	for _, input := range *f.inputs {
		if input.File != "" {
			files = append(files, input.File)
		}
	}
	var err error
	if j.Build, err = s.Checkout(ctx, files); err != nil && ctx.Err() == nil {
		s.ui.Warn("the results will name no commit: " + err.Error())
	}
}
