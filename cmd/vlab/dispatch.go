package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"vlab/cmd/vlab/internal/view"
	"vlab/internal/phrase"
)

// command is one of vlab's verbs.
type command struct {
	name, summary string
	// operands names the arguments, if the command takes any: "[NAME]", "A B", "[PATH...]".
	// The first may be a choice of words: "list|show".
	operands string
	// define declares the command's flags, and returns what runs after they are parsed.
	define func(*flag.FlagSet) action
}

type action func(ctx context.Context, s *session, operands []string) (exitCode, error)

func commands() []command {
	return slices.Concat(writingCommands(), []command{
		{"plan", "Show what apply would do, and what the timers predict", "", planCommand},
		{"apply", "Build the lab, run its cells and searches, and judge them; or apply a saved plan", "[FILE]", applyCommand},
		{"destroy", "Remove all that the lab has built. The results stay", "", destroyCommand},
	}, resultCommands(), []command{
		{"show", "Show the state, or a saved plan", "[FILE]", showCommand},
		{"state", "List or show the resources in the state, or forget some", "list|show|rm [ADDRESS...]", stateCommand},
		{"graph", "Print the plan's steps as a graph", "", graphCommand},
		{"output", "Show the outputs of the last apply, or one of them", "[NAME]", outputCommand},
		{"kubeconfig", "Print a cluster's kubeconfig", "[CLUSTER]", kubeconfigCommand},
		{"doctor", "Check that this host can carry the lab, and find what lost labs left", "[LOST-FOLDER]", doctorCommand},
		{"completion", "Print a shell's completion script", "bash|zsh|fish", completionCommand},
		{"version", "Show vlab's version", "", versionCommand},
	})
}

// globals are the flags that may stand before the command or after it.
type globals struct {
	chdir   string
	noColor bool
}

func (g *globals) flags(name string) *flag.FlagSet {
	flags := flag.NewFlagSet(name, flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.StringVar(&g.chdir, "chdir", g.chdir, "Work in this `folder`")
	flags.BoolVar(&g.noColor, "no-color", g.noColor, "Use no colour, as with NO_COLOR")
	return flags
}

func run(ctx context.Context, args []string) exitCode {
	var g globals
	act, operands, err := parse(&g, args)
	ui := view.New(os.Stdout, os.Stderr, g.noColor)
	code := exitError
	if err == nil {
		var s *session
		if s, err = open(ui, g.chdir); err == nil {
			code, err = act(ctx, s, operands)
		}
	}
	if err == nil {
		err = ui.Err()
	}
	if err != nil {
		if !errors.Is(err, errReported) {
			ui.Error(err)
		}
		return exitError
	}
	return code
}

// errReported ends a command whose failure the user has been shown.
var errReported = errors.New("failed")

// reported is [errReported] with its cause, for artifacts and events.
type reported struct{ error }

func (reported) Is(target error) bool { return target == errReported }

// parse finds what a command line asks for.
func parse(g *globals, args []string) (act action, operands []string, err error) {
	top := g.flags("vlab")
	wantsVersion := top.Bool("version", false, "")
	err = top.Parse(args)
	switch args = top.Args(); {
	case *wantsVersion:
		args = []string{"version"}
	case errors.Is(err, flag.ErrHelp), err == nil && (len(args) == 0 || len(args) == 1 && args[0] == "help"):
		return help(usage()), nil, nil
	case err != nil:
		return nil, nil, fmt.Errorf("%w. Only -chdir and -no-color may stand before the command", err)
	case args[0] == cobra.ShellCompRequestCmd:
		return answerShell, args, nil
	case args[0] == "help":
		args = []string{args[1], "-help"}
	}

	all := commands()
	i := slices.IndexFunc(all, func(c command) bool { return c.name == args[0] })
	if i < 0 {
		var names []string
		for _, c := range all {
			names = append(names, c.name)
		}
		return nil, nil, fmt.Errorf("there is no command %q.%s", args[0], phrase.Suggest(args[0], names))
	}
	cmd, flags := all[i], g.flags(args[0])
	act = cmd.define(flags)

	// Flags may follow the operand.
	for err = flags.Parse(args[1:]); err == nil && flags.NArg() > 0; err = flags.Parse(flags.Args()[1:]) {
		operands = append(operands, flags.Arg(0))
	}
	switch {
	case errors.Is(err, flag.ErrHelp):
		return help(cmd.usage(flags)), nil, nil
	case err != nil:
		return nil, nil, fmt.Errorf("%w. See vlab %s -help", err, cmd.name)
	case len(operands) > 0 && cmd.operands == "":
		return nil, nil, fmt.Errorf("vlab %s takes no argument. To name the lab's folder, write -chdir=%s", cmd.name, operands[0])
	case !cmd.takes(len(operands)), cmd.words() != nil && !slices.Contains(cmd.words(), operands[0]):
		return nil, nil, fmt.Errorf("the usage is: vlab %s [flags] %s", cmd.name, cmd.operands)
	}
	return act, operands, nil
}

// takes reports whether n arguments fit the command's operands.
func (c command) takes(n int) bool {
	most := len(strings.Fields(c.operands))
	return n >= most-strings.Count(c.operands, "[") && (n <= most || strings.Contains(c.operands, "..."))
}

// words returns the choices for the first operand, if it is one of some words.
func (c command) words() []string {
	if first, _, _ := strings.Cut(c.operands, " "); strings.Contains(first, "|") && !strings.HasPrefix(first, "[") {
		return strings.Split(first, "|")
	}
	return nil
}

func help(text string) action {
	return func(_ context.Context, s *session, _ []string) (exitCode, error) {
		s.ui.Raw(text)
		return exitOK, nil
	}
}

func usage() string {
	var b strings.Builder
	b.WriteString("vlab measures how long clients are down when something breaks.\n\nUsage: vlab [-chdir=folder] COMMAND [flags]\n\n")
	for _, c := range commands() {
		fmt.Fprintf(&b, "  %-12s%s\n", c.name, c.summary)
	}
	b.WriteString("\nExit codes: 0 done, 1 error, 2 changes (plan -detailed-exitcode), 3 a cell or hunt fails, 4 a result is inconclusive.\n")
	b.WriteString("See a command's flags with vlab COMMAND -help.\n")
	return b.String()
}

func (c command) usage(flags *flag.FlagSet) string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s.\n\nUsage: vlab %s [flags]", c.summary, c.name)
	if c.operands != "" {
		b.WriteString(" " + c.operands)
	}
	b.WriteString("\n\n")
	flags.VisitAll(func(f *flag.Flag) {
		value, text := flag.UnquoteUsage(f)
		if value != "" {
			value = "=" + value
		}
		if !slices.Contains([]string{"", "false", "0s"}, f.DefValue) && f.Name != "chdir" && f.Name != "no-color" {
			text += " (default " + f.DefValue + ")"
		}
		fmt.Fprintf(&b, "  %-26s%s\n", "-"+f.Name+value, text)
	})
	return b.String()
}
