package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"vlab/internal/phrase"
	"vlab/plan"
	"vlab/schema"
)

// The commands here only read, so they need no lock and work during an apply.

func showCommand(flags *flag.FlagSet) action {
	format := planFormatFlags(flags)
	return func(_ context.Context, s *session, operands []string) (exitCode, error) {
		if err := format.check(); err != nil {
			return exitError, err
		}
		if len(operands) > 0 {
			saved, err := plan.Open[notes](operands[0])
			if err == nil {
				s.ui.PlanWarnings(saved.Notes.Shown)
				format.print(s.ui, saved.Notes.Shown)
			}
			return exitOK, err
		}
		state, err := s.shownState()
		switch {
		case err != nil:
		case *format.markdown:
			err = errors.New("-markdown is for a saved plan: vlab show -markdown FILE")
		case *format.json:
			s.ui.StateJSON(state)
		default:
			s.ui.State(state)
		}
		return exitOK, err
	}
}

func outputCommand(flags *flag.FlagSet) action {
	asJSON, raw := jsonFlag(flags), flags.Bool("raw", false, "Print one string, number or bool bare, for scripts")
	return func(_ context.Context, s *session, operands []string) (exitCode, error) {
		name := strings.Join(operands, "")
		state, err := s.Store.Load()
		if err != nil {
			return exitError, err
		}
		value, found := state.Outputs[name]
		if found { // to ask for an output by name is to ask for its value, sensitive or not
			value, _ = value.UnmarkDeep()
		}
		switch {
		case *raw && (*asJSON || name == ""):
			err = errors.New("-raw needs the name of an output, and no -json")
		case name == "" && *asJSON:
			s.ui.OutputsJSON(state.Outputs)
		case name == "":
			s.ui.Outputs(state.Outputs)
		case len(state.Outputs) == 0:
			err = errors.New("there are no outputs yet: declare one and run vlab apply")
		case !found:
			err = fmt.Errorf("there is no output %q.%s", name, phrase.Suggest(name, slices.Sorted(maps.Keys(state.Outputs))))
		case *asJSON:
			s.ui.ValueJSON(value)
		case !*raw:
			s.ui.Raw(schema.Format(value) + "\n")
		case value.IsNull() || !value.Type().IsPrimitiveType():
			err = fmt.Errorf("-raw prints only a string, a number or a bool: use -json for %q", name)
		case value.Type() == cty.String:
			s.ui.Raw(value.AsString())
		default:
			s.ui.Raw(schema.Format(value))
		}
		return exitOK, err
	}
}

func kubeconfigCommand(flags *flag.FlagSet) action {
	onlyPath := flags.Bool("path", false, "Print the file's path, as KUBECONFIG takes it")
	return func(_ context.Context, s *session, operands []string) (code exitCode, err error) {
		var addr schema.Addr
		if len(operands) > 0 {
			// A cluster outside modules may go by its name alone.
			if addr, err = schema.ParseAddr("cluster." + operands[0]); err != nil {
				if addr, err = schema.ParseAddr(operands[0]); err != nil {
					return exitError, err
				}
			}
		}
		state, err := s.Store.Load()
		if err != nil {
			return exitError, err
		}
		path, content, err := s.Kubeconfig(state, addr)
		switch {
		case err != nil:
		case *onlyPath:
			s.ui.Raw(path + "\n")
		default:
			s.ui.Raw(string(content))
		}
		return exitOK, err
	}
}

// version is set by the linker in a release.
var version string

func versionCommand(flags *flag.FlagSet) action {
	asJSON := jsonFlag(flags)
	return func(_ context.Context, s *session, _ []string) (exitCode, error) {
		v := version
		if info, ok := debug.ReadBuildInfo(); ok && v == "" {
			v = info.Main.Version
		}
		s.ui.Version(v, *asJSON)
		return exitOK, nil
	}
}
