package main

import (
	"context"
	"errors"
	"fmt"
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
	workspace, err := providers.Open(".", hclog.New(&hclog.LoggerOptions{Name: "vlab", Level: level, Output: ui.Log()}))
	return &session{workspace, ui}, err
}

// load reads the lab and binds its variables.
func (s *session) load(inputs []schema.Input) (*schema.Config, schema.Variables, error) {
	config, diags := schema.Load(".", s.Engine.Types())
	var vars schema.Variables
	if !diags.HasErrors() {
		var more hcl.Diagnostics
		vars, more = config.Bind(append(ambientVariables(), inputs...))
		diags = append(diags, more...)
	}
	return config, vars, s.diagnose(config, diags)
}

// diagnose shows diagnostics, and returns an error if any of them is one.
func (s *session) diagnose(config *schema.Config, diags hcl.Diagnostics) error {
	if s.ui.Diagnostics(config.Files(), schema.Tidy(diags)); diags.HasErrors() {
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
