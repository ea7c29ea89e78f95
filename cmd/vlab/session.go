package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"time"

	"github.com/go-logr/logr"
	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/hcl/v2"
	"k8s.io/klog/v2"

	"vlab/cmd/vlab/internal/view"
	"vlab/plan"
	"vlab/providers"
	"vlab/schema"
)

// session is what every command works with.
type session struct {
	*providers.Workspace
	ui *view.UI
}

func open(ui *view.UI, dir string) (*session, error) {
	if dir != "" {
		if err := os.Chdir(dir); err != nil {
			return nil, err
		}
	}
	level := hclog.Off
	if name := os.Getenv("VLAB_LOG"); name != "" {
		if level = hclog.LevelFromString(name); level == hclog.NoLevel {
			return nil, fmt.Errorf("VLAB_LOG is %q: use trace, debug, info, warn, error or off", name)
		}
	}
	// client-go would report each broken watch on its own, and faults break them on purpose.
	klog.SetLogger(logr.Discard())
	// Helm's warnings quote values, which may be sensitive.
	log.SetOutput(io.Discard)
	workspace, err := providers.Open(".", hclog.New(&hclog.LoggerOptions{Name: "vlab", Level: level, Output: ui.Log()}))
	if err != nil {
		return nil, err
	}
	if workspace.Engine.TimingsFile, err = timingsFile(); err != nil {
		return nil, err
	}
	ui.SetRedactor(workspace.Redactor)
	return &session{workspace, ui}, nil
}

// read reads the lab and binds its variables. It goes on after errors, to find them all at once.
func (s *session) read(inputs []schema.Input) (*schema.Config, schema.Variables, hcl.Diagnostics) {
	config, loading := schema.Load(".", s.Engine.Types())
	config.SetRedactor(s.Redactor)
	vars, binding := config.Bind(append(ambientVariables(), inputs...))
	return config, vars, append(loading, binding...)
}

// load is read for a command that will plan. If it must stop, it also shows what planning would find.
func (s *session) load(inputs []schema.Input) (*schema.Config, schema.Variables, error) {
	config, vars, diags := s.read(inputs)
	if diags.HasErrors() {
		diags = append(diags, s.Engine.Validate(config, vars)...)
	}
	return config, vars, s.diagnose(config, diags)
}

// readSecrets tells the redactor what it can, for a command that works without the lab. So it shows no problem.
func (s *session) readSecrets(inputs []schema.Input) { _, _, _ = s.check(inputs) }

// shownState reads the state for a command that prints it. An argument may repeat a Secret's value.
func (s *session) shownState() (*plan.State, error) {
	state, err := s.Store.Load()
	if err != nil {
		return nil, err
	}
	s.readSecrets(nil)
	return state.Redacted(s.Redactor.Value), nil
}

// diagnose shows diagnostics, and returns an error if any of them is one.
func (s *session) diagnose(config *schema.Config, diags hcl.Diagnostics) error {
	if s.ui.Problems(config.Files(), schema.Tidy(diags)); diags.HasErrors() {
		return reported{errors.Join(diags.Errs()...)}
	}
	return nil
}

// lockedState takes the lock and reads the state. Unless the command will write, a lab without a
// state needs no lock, and gets no folder for one.
func (s *session) lockedState(ctx context.Context, command string, timeout time.Duration, writes bool) (state *plan.State, unlock func(), err error) {
	unlock = func() {}
	if writes || s.Store.Exists() {
		if unlock, err = s.Lock(ctx, command, timeout); err != nil {
			return nil, nil, err
		}
	}
	if state, err = s.Store.Load(); err != nil {
		unlock()
		return nil, nil, err
	}
	return state, unlock, nil
}
