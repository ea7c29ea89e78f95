// Package router is the router block.
package router

import (
	"context"

	"github.com/hashicorp/hcl/v2"

	"vlab/internal/host"
	"vlab/plan"
	"vlab/providers/internal/attr"
	"vlab/schema"
)

// Provider implements [plan.Provider].
type Provider struct {
	Host *host.Host
}

// Type implements [plan.Provider].
func (Provider) Type() *schema.Type { return &schema.Type{Name: attr.RouterType} }

// Refresh implements [plan.Provider].
func (Provider) Refresh(context.Context, *plan.Resource, *plan.Lab) (plan.Drift, error) {
	return plan.Drift{}, nil
}

// Plan implements [plan.Provider].
func (Provider) Plan(context.Context, *plan.Change) error { return nil }

// Delete implements [plan.Provider].
func (Provider) Delete(*plan.Change) *plan.Step { return nil }

// Check implements [plan.Provider].
func (Provider) Check(r *plan.Resource, _ *plan.Lab) hcl.Diagnostics {
	return hcl.Diagnostics{r.Args.Errorf(nil, "Not built", "This block cannot be used yet.")}
}
