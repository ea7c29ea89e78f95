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
	flags.Func("var-file", "Set variables from a `file`. May be repeated", func(path string) error {
		if path == "" {
			return errors.New("name a file")
		}
		inputs = append(inputs, schema.Input{File: path})
		return nil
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

// engineFlags are shared by plan, apply and destroy.
type engineFlags struct {
	inputs      *[]schema.Input
	parallelism positive
	lockTimeout time.Duration
}

func defineEngineFlags(flags *flag.FlagSet) *engineFlags {
	f := &engineFlags{inputs: variableFlags(flags), parallelism: 4}
	flags.Var(&f.parallelism, "parallelism", "Run at most this `number` of steps at once")
	flags.DurationVar(&f.lockTimeout, "lock-timeout", 0, "Wait this long for another vlab in the same folder")
	return f
}

func replaceFlag(flags *flag.FlagSet) *[]schema.Addr {
	var addrs []schema.Addr
	flags.Func("replace", "Make this `address` anew; for a cell, start a new series. May be repeated", func(s string) error {
		addr, err := schema.ParseAddr(s)
		addrs = append(addrs, addr)
		return err
	})
	return &addrs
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
