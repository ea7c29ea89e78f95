// Package manifest is the manifest block: the user's own Kubernetes objects.
package manifest

import (
	"context"
	"time"

	"vlab/internal/host"
	"vlab/internal/kube"
	"vlab/plan"
	"vlab/providers/internal/attr"
	"vlab/providers/internal/install"
	"vlab/providers/internal/userpath"
	"vlab/schema"
)

// Provider implements [plan.Provider].
type Provider struct {
	Host *host.Host
}

func (p Provider) block() install.Block {
	return install.Block{Host: p.Host, Texts: []install.Text{text}, Digest: content, Chart: from.Get, Read: p.read}
}

// read returns the objects of yaml or files.
func (p Provider) read(args *schema.Values) (kube.Documents, error) {
	docs, err := kube.ParseAll(text.Name(), text.Get(args))
	if err != nil {
		return nil, err
	}
	for _, path := range files.Get(args) {
		more, err := userpath.ReadAll(p.Host.Files, p.Host.Redactor, path)
		if err != nil {
			return nil, err
		}
		docs = append(docs, more...)
	}
	return docs, nil
}

// Refresh implements [plan.Provider]. The state has no YAML to compare with, so Plan looks for drift.
func (Provider) Refresh(context.Context, *plan.Resource, *plan.Lab) (plan.Drift, error) {
	return plan.Drift{}, nil
}

// Plan implements [plan.Provider].
func (p Provider) Plan(ctx context.Context, c *plan.Change) error {
	injected, err := p.planInjected(ctx, c)
	if err != nil {
		return err
	}
	loads, err := p.block().Plan(ctx, c)
	if err != nil || c.Action == plan.Keep {
		return err
	}
	step := &plan.Step{
		Kind: plan.UpdateStep, Title: "apply " + c.Addr.String(), After: append(loads, injected...), Lock: inCluster.Get(c.Planned.Args),
		Estimate: 10 * time.Second, Run: p.dropping(c, p.apply),
	}
	if c.New() {
		step.Kind = plan.CreateStep
	}
	c.Add(step)
	return nil
}

func (p Provider) apply(ctx context.Context, task *plan.Task) error {
	conn, err := p.Host.Connect(ctx, attr.HomeOf(task.Resource, task.Lab))
	if err != nil {
		return err
	}
	defer conn.Close()
	if err := p.nameInjected(ctx, conn, task); err != nil {
		return err
	}
	return p.block().Apply(ctx, task, conn, nil)
}

// Delete implements [plan.Provider].
func (p Provider) Delete(c *plan.Change) *plan.Step {
	step := p.block().Delete(c)
	step.Run = p.dropping(c, step.Run)
	return step
}
