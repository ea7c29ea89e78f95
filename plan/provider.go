package plan

import (
	"context"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"vlab/schema"
)

// Provider implements one block type.
type Provider interface {
	// Type declares the block.
	Type() *schema.Type

	// Check validates r against what comes before it in the lab. It fills in the defaults that
	// depend on other values, and what it can of r.Computed. It may read the user's files and
	// download what they name, and asks nothing of what the lab has made.
	Check(r *Resource, lab *Lab) hcl.Diagnostics

	// Refresh compares a stored resource with the world. If it cannot tell, that is an error.
	Refresh(ctx context.Context, r *Resource, state *Lab) (Drift, error)

	// Plan first raises the change's action if it knows a reason that the arguments do not show,
	// and then adds the steps that make or update the resource. It is also called when nothing
	// seems to change.
	Plan(ctx context.Context, c *Change) error

	// Delete returns the step that removes c.Prior, or nil if it is enough to forget it. The step
	// must succeed if the resource is half made or already gone.
	Delete(c *Change) *Step
}

// Drift is what happened to a resource outside vlab. The zero Drift says that nothing did.
type Drift struct {
	// Repair is the action that undoes it: [Create] if the resource is gone.
	Repair Action
	Reason string
	// Down is set if what lives in the resource cannot be asked until it is mended. Their steps
	// are then all planned again.
	Down bool
	// Only, if set, names all that an [Update] must apply again. See [Change.TouchesMoreThan].
	Only []string
}

// Engine plans with a set of providers.
type Engine struct {
	// TimingsFile, if set, keeps how long this host's steps took. Applies add to it, and plans scale their estimates by it.
	TimingsFile string

	providers map[string]Provider
	types     []*schema.Type
}

// NewEngine returns an engine for the given block types.
func NewEngine(providers ...Provider) *Engine {
	e := &Engine{providers: map[string]Provider{}}
	for _, p := range providers {
		t := p.Type()
		e.providers[t.Name], e.types = p, append(e.types, t)
	}
	return e
}

// typeNamed returns a block type, or nil. A provider would build it anew.
func (e *Engine) typeNamed(name string) *schema.Type {
	if i := slices.IndexFunc(e.types, func(t *schema.Type) bool { return t.Name == name }); i >= 0 {
		return e.types[i]
	}
	return nil
}

// Types returns the block types, as [schema.Load] needs them.
func (e *Engine) Types() []*schema.Type { return e.types }
