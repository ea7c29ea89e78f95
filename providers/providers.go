// Package providers has vlab's block types, and is the front for all that commands need to know
// about them: where a lab's files are, what its cells predict and what they measured.
package providers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/hcl/v2"

	"vlab/internal/lab"
	"vlab/internal/phrase"
	"vlab/internal/redact"
	"vlab/plan"
	"vlab/providers/internal/cell"
	"vlab/providers/internal/cluster"
	"vlab/providers/internal/image"
	"vlab/providers/internal/kubevip"
	"vlab/providers/internal/manifest"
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

	host  *lab.Host
	cells cell.Provider
}

// Open returns the workspace for a folder. It reads and writes nothing.
func Open(dir string, log hclog.Logger) (*Workspace, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	return newWorkspace(lab.NewHost(schema.Files{Dir: dir}, log)), nil
}

// Version returns a workspace that reads the files of another version of the lab, for [Workspace.Suppose].
func (w *Workspace) Version(version schema.Locator) *Workspace {
	host := lab.NewHost(schema.Files{Dir: w.host.Dir, Version: version}, w.host.Log)
	host.Redactor = w.Redactor
	return newWorkspace(host)
}

func newWorkspace(host *lab.Host) *Workspace {
	cells := cell.Provider{Host: host, Manifests: manifest.Provider{Host: host}}
	engine := plan.NewEngine(
		cluster.Provider{Host: host},
		image.Provider{Host: host},
		kubevip.Provider{Host: host},
		manifest.Provider{Host: host},
		cells,
	)
	return &Workspace{engine, engine.Store(host.Data()), host.Redactor, host, cells}
}

// Forecast is what a plan can say about one metric of a cell.
type Forecast = cell.Forecast

// Forecasts returns what is predicted and expected of each cell that a plan leads to.
func (w *Workspace) Forecasts(p *plan.Plan) map[schema.Addr][]Forecast {
	forecasts := map[schema.Addr][]Forecast{}
	for _, addr := range Cells(p.Planned) {
		forecasts[addr] = w.cells.Forecasts(p.Planned.Get(addr), p)
	}
	return forecasts
}

// Cells returns the addresses of a lab's cells, in order.
func Cells(in *plan.Lab) []schema.Addr {
	var addrs []schema.Addr
	for _, r := range in.All() {
		if r.Addr.Type == cell.TypeName {
			addrs = append(addrs, r.Addr)
		}
	}
	return addrs
}

// Teardown has a plan remove each cluster when its cells end, with no more than that many clusters
// at once. Zero is no limit.
func Teardown(clusters int) *plan.Teardown {
	return &plan.Teardown{Most: clusters, Of: lab.ClusterType}
}

// Suppose returns the state that applying the lab would leave. It needs no Docker.
func (w *Workspace) Suppose(ctx context.Context, config *schema.Config, vars schema.Variables) (*plan.State, hcl.Diagnostics) {
	// Arguments that are computed from an address can only be compared if there is one. These are
	// set aside for benchmarks, so nobody takes them for a real cluster's.
	return w.Engine.Suppose(ctx, config, vars, func(r *plan.Resource) {
		switch r.Addr.Type {
		case lab.ClusterType:
			lab.Subnet.Set(r.Computed, "198.18.0.0/16")
		case lab.KubeVIPType:
			lab.Address.Set(r.Computed, cmp.Or(lab.Address.Get(r.Computed), "198.18.255.250"))
		}
	})
}

// Kubeconfig returns the path and the content of a cluster's kubeconfig. The zero address means
// the only cluster.
func (w *Workspace) Kubeconfig(state *plan.State, addr schema.Addr) (path string, content []byte, err error) {
	var all []string
	var matches []*plan.Resource
	for _, r := range state.Lab.All() {
		if r.Addr.Type == lab.ClusterType {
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
	path = w.host.Kubeconfig(lab.Cluster{Resource: matches[0]})
	if content, err = os.ReadFile(path); err != nil {
		return "", nil, fmt.Errorf("%s has no kubeconfig: %w", matches[0].Addr, err)
	}
	return path, content, nil
}
