package main

import (
	"errors"
	"flag"
	"os"
	"strconv"
	"strings"
	"time"

	"vlab/schema"
)

// variableFlags collects -var and -var-file in order, for the last one wins.
func variableFlags(flags *flag.FlagSet) *[]schema.Input {
	var inputs []schema.Input
	flags.Func("var", "Set a variable, as `name=value`. May be repeated", func(s string) error {
		name, text, ok := strings.Cut(s, "=")
		if !ok {
			return errors.New("write name=value")
		}
		inputs = append(inputs, schema.Input{Name: strings.TrimSpace(name), Text: text})
		return nil
	})
	onPath(flags, "var-file", "Set variables from a `file`. May be repeated", func(path string) {
		inputs = append(inputs, schema.Input{File: path})
	})
	return &inputs
}

func ambientVariables() (inputs []schema.Input) {
	for _, pair := range os.Environ() {
		if pair, ok := strings.CutPrefix(pair, "VLAB_VAR_"); ok {
			name, text, _ := strings.Cut(pair, "=")
			inputs = append(inputs, schema.Input{Name: name, Text: text, Ambient: true})
		}
	}
	return inputs
}

// engineFlags are shared by plan, graph, apply and destroy.
type engineFlags struct {
	inputs      *[]schema.Input
	targets     *[]schema.Addr
	parallelism positive
	lockTimeout *time.Duration
}

func defineEngineFlags(flags *flag.FlagSet) *engineFlags {
	f := &engineFlags{
		inputs: variableFlags(flags), parallelism: 4, lockTimeout: lockTimeoutFlag(flags),
		targets: addressFlag(flags, "target", "Only this `address`, and what cannot be left out with it. May be repeated"),
	}
	flags.Var(&f.parallelism, "parallelism", "Run at most this `number` of steps at once")
	return f
}

// planFlags shape a plan from the HCL.
type planFlags struct {
	*engineFlags
	replace     *[]schema.Addr
	base        *string
	shard       shard
	thenDestroy bool
	maxClusters positive
}

func definePlanFlags(flags *flag.FlagSet) *planFlags {
	f := &planFlags{
		engineFlags: defineEngineFlags(flags),
		replace:     addressFlag(flags, "replace", "Make this `address` anew; for a cell or a search, start a new series. May be repeated"),
		base:        pathFlag(flags, "base", "Only the cells and searches that differ from the lab at this git `ref`, or in this folder"),
	}
	flags.Func("shard", "Only one share of the cells and of each hunt, as `I/N`", f.shard.set)
	flags.BoolVar(&f.thenDestroy, "then-destroy", false, "Remove each cluster when its cells and searches end")
	flags.Func("max-clusters", "With -then-destroy, have at most this `number` of clusters at once", f.maxClusters.Set)
	return f
}

func (f *planFlags) check() error {
	if f.maxClusters > 0 && !f.thenDestroy {
		return errors.New("-max-clusters needs -then-destroy, which makes room for the next cluster")
	}
	return nil
}

// shard is the index-th of some shares, counting from 1. The zero shard is the whole.
type shard struct {
	index, of int
}

func (s *shard) set(text string) error {
	first, second, _ := strings.Cut(text, "/")
	index, indexErr := strconv.Atoi(first)
	of, ofErr := strconv.Atoi(second)
	if indexErr != nil || ofErr != nil || index < 1 || index > of {
		return errors.New("write I/N with I from 1 to N, such as 2/3")
	}
	*s = shard{index, of}
	return nil
}

func addressFlag(flags *flag.FlagSet, name, usage string) *[]schema.Addr {
	var addrs []schema.Addr
	flags.Func(name, usage, func(s string) error {
		addr, err := schema.ParseAddr(s)
		addrs = append(addrs, addr)
		return err
	})
	return &addrs
}

// onPath declares a flag that refuses an empty value, as from an unset variable in a script.
func onPath(flags *flag.FlagSet, name, usage string, take func(string)) {
	flags.Func(name, usage, func(s string) error {
		if s == "" {
			return errors.New("it is empty")
		}
		take(s)
		return nil
	})
}

func pathFlag(flags *flag.FlagSet, name, usage string) *string {
	var path string
	onPath(flags, name, usage, func(s string) { path = s })
	return &path
}

func lockTimeoutFlag(flags *flag.FlagSet) *time.Duration {
	return flags.Duration("lock-timeout", 0, "Wait this long for another vlab in the same folder")
}

func jsonFlag(flags *flag.FlagSet) *bool { return flags.Bool("json", false, "Print JSON") }

// positive is a flag's whole number above zero.
type positive int

func (p *positive) String() string { return strconv.Itoa(int(*p)) }

func (p *positive) Set(s string) error {
	n, err := strconv.Atoi(s)
	if err != nil || n < 1 {
		return errors.New("it must be a whole number, 1 or more")
	}
	*p = positive(n)
	return nil
}
