// Package providers has vlab's block types, and is the front for all that commands need to know
// about them: where a lab's files are, what its cells predict and what they measured.
package providers

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/hcl/v2"

	"vlab/internal/host"
	"vlab/internal/judge"
	"vlab/internal/phrase"
	"vlab/internal/redact"
	"vlab/plan"
	"vlab/providers/internal/attr"
	"vlab/providers/internal/cell"
	"vlab/providers/internal/chart"
	"vlab/providers/internal/cluster"
	"vlab/providers/internal/hunt"
	"vlab/providers/internal/image"
	"vlab/providers/internal/kubevip"
	"vlab/providers/internal/manifest"
	"vlab/providers/internal/metallb"
	"vlab/providers/internal/router"
	"vlab/providers/internal/tune"
	"vlab/providers/internal/vip"
	"vlab/schema"
)

// RunChild must be the first call in main. Clusters are created by child processes of the same
// executable: in such a child it does that work and exits, and elsewhere it returns at once.
func RunChild() { cluster.RunChild() }

// Workspace is the lab in one folder.
type Workspace struct {
	Engine *plan.Engine
	Store  *plan.Store
	// Redactor knows the Secrets that planning has read. Give it to the lab's [schema.Config] too.
	Redactor *redact.Redactor

	host   *host.Host
	cells  cell.Provider
	opened *opened
}

// Open returns the workspace for a folder. It reads and writes nothing.
func Open(dir string, log hclog.Logger) (*Workspace, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	files := &opened{paths: map[string]bool{}}
	return newWorkspace(host.New(schema.Files{Dir: dir, Version: files.locate}, log), files), nil
}

// Version returns a workspace that reads the files of another version of the lab, for [Workspace.Suppose].
func (w *Workspace) Version(version schema.Locator) *Workspace {
	h := host.New(schema.Files{Dir: w.host.Dir, Version: version}, w.host.Log)
	h.Redactor = w.Redactor
	return newWorkspace(h, w.opened)
}

func newWorkspace(h *host.Host, files *opened) *Workspace {
	cells := cell.New(h, manifest.Provider{Host: h}, kubevip.Provider{Host: h}, metallb.Provider{Host: h}, vip.Provider{})
	engine := plan.NewEngine(
		cluster.Provider{Host: h},
		image.Provider{Host: h},
		chart.Provider{Host: h},
		router.Provider{Host: h},
		kubevip.Provider{Host: h},
		metallb.Provider{Host: h},
		vip.Provider{},
		manifest.Provider{Host: h},
		cells,
		hunt.New(h, cells),
		tune.New(h, cells),
	)
	return &Workspace{engine, engine.Store(h.Data()), h.Redactor, h, cells, files}
}

// Forecasts returns what is predicted and expected of each cell that a plan leads to.
func (w *Workspace) Forecasts(p *plan.Plan) map[schema.Addr][]judge.Forecast {
	forecasts := map[schema.Addr][]judge.Forecast{}
	for _, r := range p.Planned.All() {
		if r.Addr.Type == cell.TypeName {
			forecasts[r.Addr] = w.cells.Forecasts(r, p)
		}
	}
	return forecasts
}

// Teardown has a plan remove each cluster when its cells end, with no more than that many clusters
// at once. Zero is no limit.
func Teardown(clusters int) *plan.Teardown {
	return &plan.Teardown{Most: clusters, Of: attr.ClusterType}
}

// Suppose returns the state that applying the lab would leave. It needs no Docker.
func (w *Workspace) Suppose(ctx context.Context, config *schema.Config, vars schema.Variables) (*plan.State, hcl.Diagnostics) {
	return w.Engine.Suppose(ctx, config, vars, setHypotheticalAddresses)
}

// Kubeconfig returns the path and the content of a cluster's kubeconfig. The zero address means
// the only cluster.
func (w *Workspace) Kubeconfig(state *plan.State, addr schema.Addr) (path string, content []byte, err error) {
	var all []string
	var matches []*plan.Resource
	for _, r := range state.Lab.All() {
		if r.Addr.Type == attr.ClusterType {
			if all = append(all, r.Addr.String()); addr.IsZero() || addr.Covers(r.Addr) {
				matches = append(matches, r)
			}
		}
	}
	switch {
	case len(all) == 0:
		return "", nil, errors.New("the lab has no cluster yet: run vlab apply")
	case len(matches) != 1:
		return "", nil, fmt.Errorf("name one cluster: %s", phrase.Or(all))
	}
	path = w.host.Kubeconfig(attr.ClusterOf(matches[0]))
	if content, err = os.ReadFile(path); err != nil {
		return "", nil, fmt.Errorf("%s has no kubeconfig: %w", matches[0].Addr, err)
	}
	return path, content, nil
}
