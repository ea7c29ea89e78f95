package view

import (
	"fmt"
	"strings"

	"al.essio.dev/pkg/shellescape"
)

// Completable is a command as a shell completes it.
type Completable struct {
	Name, Summary string
	Flags         []CompletableFlag
	// Words are the choices for its first operand.
	Words []string
}

// CompletableFlag is a flag, named without its dash.
type CompletableFlag struct {
	Name, Usage string
	TakesValue  bool
}

func (f CompletableFlag) word() string {
	if f.TakesValue {
		return "-" + f.Name + "="
	}
	return "-" + f.Name
}

// BashCompletion prints a script for bash. globals are the flags that may stand before a command.
func (u *UI) BashCompletion(globals []CompletableFlag, commands []Completable) {
	line := func(pattern string, flags []CompletableFlag, words []string) string {
		return fmt.Sprintf("    %s) flags='%s' words='%s' ;;\n", pattern, strings.Join(each(flags, CompletableFlag.word), " "), strings.Join(words, " "))
	}
	cases := line("''", globals, each(commands, func(c Completable) string { return c.Name })) +
		strings.Join(each(commands, func(c Completable) string { return line(c.Name, c.Flags, c.Words) }), "")
	u.out.print(`_vlab() {
  local current=${COMP_WORDS[COMP_CWORD]} command='' operands=0 flags='' words='' i
  COMPREPLY=()
  # bash splits -flag=value into three words. A value is completed as a file.
  [[ $current == = || ${COMP_WORDS[COMP_CWORD - 1]} == = ]] && return
  for ((i = 1; i < COMP_CWORD; i++)); do
    [[ ${COMP_WORDS[i]} == [-=]* || ${COMP_WORDS[i - 1]} == = || ${COMP_WORDS[i - 1]}${COMP_WORDS[i]} == -chdir[!=]* ]] && continue
    if [[ $command ]]; then operands=1; else command=${COMP_WORDS[i]}; fi
  done
  case $command in
` + cases + `  esac
  ((operands)) && words=''
  [[ $current == -* ]] && words=$flags
  COMPREPLY=($(compgen -W "$words" -- "${current/#--/-}"))
  [[ ${COMPREPLY[0]-} == *= ]] && compopt -o nospace 2>/dev/null
  return 0
}
complete -o default -F _vlab vlab
`)
}

// ZshCompletion prints a script for zsh, which can be sourced or put on fpath as _vlab.
func (u *UI) ZshCompletion(globals []CompletableFlag, commands []Completable) {
	plain := strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`, ":", `\:`).Replace
	specs := func(flags []CompletableFlag) string {
		return strings.Join(each(flags, func(f CompletableFlag) string {
			spec := "*" + f.word() + "[" + plain(f.Usage) + "]"
			if f.TakesValue {
				spec += ":value:_files"
			}
			return shellescape.Quote(spec)
		}), " \\\n        ")
	}
	var names, cases strings.Builder
	for _, c := range commands {
		operands := "'*:file:_files'"
		if len(c.Words) > 0 {
			operands = "'1:word:(" + strings.Join(c.Words, " ") + ")' '*:operand:'"
		}
		fmt.Fprintf(&names, "    %s\n", shellescape.Quote(c.Name+":"+c.Summary))
		fmt.Fprintf(&cases, "    %s)\n      _arguments %s %s ;;\n", c.Name, specs(c.Flags), operands)
	}
	u.out.print(`#compdef vlab
_vlab() {
  local curcontext=$curcontext state state_descr line
  local -A opt_args
  local -a verbs=(
` + names.String() + `  )
  _arguments -C ` + specs(globals) + ` '1:command:->command' '*::argument:->argument' && return
  if [[ $state == command ]]; then
    _describe command verbs
    return
  fi
  case $words[1] in
` + cases.String() + `  esac
}
if [[ $funcstack[1] == _vlab ]]; then _vlab "$@"; else compdef _vlab vlab; fi
`)
}

// FishCompletion prints a script for fish.
func (u *UI) FishCompletion(globals []CompletableFlag, commands []Completable) {
	quote := func(text string) string { return "'" + strings.NewReplacer(`\`, `\\`, "'", `\'`).Replace(text) + "'" }
	var b strings.Builder
	offer := func(when string, flags []CompletableFlag) {
		for _, f := range flags {
			value := ""
			if f.TakesValue {
				value = " -r"
			}
			fmt.Fprintf(&b, "complete -c vlab -n %s -o %s%s -d %s\n", quote(when), f.Name, value, quote(f.Usage))
		}
	}
	first := "not __fish_seen_subcommand_from " + strings.Join(each(commands, func(c Completable) string { return c.Name }), " ")
	fmt.Fprintf(&b, "function __vlab_needs_command\n    %s\nend\n", first)
	offer("__vlab_needs_command", globals)
	for _, c := range commands {
		fmt.Fprintf(&b, "complete -c vlab -n __vlab_needs_command -f -a %s -d %s\n", c.Name, quote(c.Summary))
		when := "__fish_seen_subcommand_from " + c.Name
		offer(when, c.Flags)
		if words := strings.Join(c.Words, " "); words != "" {
			fmt.Fprintf(&b, "complete -c vlab -n %s -f -a %s\n", quote(when+"; and not __fish_seen_subcommand_from "+words), quote(words))
		}
	}
	u.out.print(b.String())
}
