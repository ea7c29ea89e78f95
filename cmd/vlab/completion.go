package main

import (
	"context"
	"flag"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// bashWords replaces the one function in cobra's script that needs the bash-completion package.
// The script only calls it where that package is missing or very old.
const bashWords = `__vlab_init_completion() {
    local typed=${COMP_LINE:0:COMP_POINT}
    read -ra words <<<"$typed"
    [[ $typed == *' ' ]] && words+=('')
    COMPREPLY=() cword=$((${#words[@]} - 1))
    cur=${words[cword]}
}
`

func completionCommand(*flag.FlagSet) action {
	return func(_ context.Context, s *session, operands []string) (_ exitCode, err error) {
		var script strings.Builder
		switch operands[0] {
		case "bash":
			err = completer().GenBashCompletionV2(&script, true)
			script.WriteString(bashWords)
		case "zsh":
			err = completer().GenZshCompletion(&script)
		case "fish":
			err = completer().GenFishCompletion(&script, true)
		}
		// cobra's script for fish would take a completion such as -chdir= for an option of string split.
		s.ui.Raw(strings.Replace(script.String(), `string split --max 1 \t`, `string split --max 1 -- \t`, 1))
		return exitOK, err
	}
}

// completer leaves the command line to [suggest], because cobra would read -json as four short flags.
func completer() *cobra.Command {
	return &cobra.Command{Use: "vlab", DisableFlagParsing: true, ValidArgsFunction: suggest}
}

// answerShell serves the hidden command that a completion script runs on each Tab.
func answerShell(_ context.Context, s *session, args []string) (exitCode, error) {
	var answer strings.Builder
	c := completer()
	c.SetArgs(args)
	c.SetOut(&answer)
	c.SetErr(io.Discard)
	if err := c.Execute(); err != nil {
		return exitError, err
	}
	s.ui.Raw(answer.String())
	return exitOK, nil
}

// suggest completes the word that follows args. Flags' values and free operands are completed as files.
func suggest(_ *cobra.Command, args []string, word string) ([]cobra.Completion, cobra.ShellCompDirective) {
	flags, choices := expected(args)
	if strings.HasPrefix(word, "-") && !strings.Contains(word, "=") {
		choices = flagChoices(flags, strings.HasPrefix(word, "--"))
	} else if choices == nil || strings.HasPrefix(word, "-") {
		return nil, cobra.ShellCompDirectiveDefault
	}
	choices = slices.DeleteFunc(choices, func(c cobra.Completion) bool { return !strings.HasPrefix(c, word) })
	if len(choices) == 1 && strings.Contains(choices[0], "=\t") { // a tab precedes the description
		return choices, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
	}
	return choices, cobra.ShellCompDirectiveNoFileComp
}

// expected returns the flags that may follow args, and the words if only certain ones may.
func expected(args []string) (flags *flag.FlagSet, words []cobra.Completion) {
	flags = new(globals).flags("vlab")
	if flags.Parse(args) != nil { // as when the last flag still lacks its value
		return flags, nil
	}
	args = flags.Args()
	for _, c := range commands() {
		switch {
		case len(args) == 0:
			words = append(words, cobra.CompletionWithDesc(c.name, c.summary))
		case args[0] == c.name:
			c.define(flags)
			if flags.Parse(args[1:]) == nil && flags.NArg() == 0 {
				words = c.words()
			}
		}
	}
	return flags, words
}

func flagChoices(flags *flag.FlagSet, twoDashes bool) (choices []cobra.Completion) {
	flags.VisitAll(func(f *flag.Flag) {
		name := "-" + f.Name
		if twoDashes {
			name = "-" + name
		}
		value, usage := flag.UnquoteUsage(f)
		if value != "" {
			name += "="
		}
		choices = append(choices, cobra.CompletionWithDesc(name, usage))
	})
	return choices
}
