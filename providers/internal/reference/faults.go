package main

import (
	"cmp"
	"fmt"
	"strings"

	"vlab/internal/balancer/kubevip"
	"vlab/internal/fault"
	"vlab/internal/judge"
)

// family is a stretch of [fault.Kinds].
type family struct {
	title string
	kinds []fault.Kind
}

// familyTitles has each by the kind with which it starts.
func familyTitles() map[string]string {
	return map[string]string{"zone_loss": "The VIP's holder", "pod_delete": "The workload", "reset": "The network", "node_killer": "The cluster", "handover": "kube-vip's election"}
}

func families() (all []family) {
	for _, kind := range append(fault.Kinds(kubevip.Name), kubevip.Faults()...) {
		if title, starts := familyTitles()[kind.Name]; starts || all == nil {
			all = append(all, family{title: title})
		}
		last := &all[len(all)-1]
		last.kinds = append(last.kinds, kind)
	}
	return all
}

// faultsPage describes every fault and metric.
func faultsPage() string {
	var p page
	p.paragraph("# Faults and metrics")
	p.paragraph("A [cell](cells.md) has one or [several](cells.md#scenarios) `fault` blocks, and an `expect` block for each [metric](#metrics) that it judges.")
	p.paragraph("## Faults")
	var rows [][]string
	for _, f := range families() {
		var links []string
		for _, kind := range f.kinds {
			links = append(links, fmt.Sprintf("[`%s`](#%[1]s)", kind.Name))
		}
		rows = append(rows, []string{f.title, strings.Join(links, ", ")})
	}
	p.table([]string{"Family", "Faults"}, rows)
	p.paragraph("Beside its own arguments, every fault takes [`when`, `after`, `hold`, `repeat` and `every`](reference.md#cell-fault). A run is void if\n" +
		"the **proof** does not show that the fault took. The **undo** ends it, also if vlab dies. The **model** names what\n" +
		"[the models](models.md) predict it by.")
	for _, f := range families() {
		p.paragraph("## " + f.title)
		for _, kind := range f.kinds {
			p.fault(kind)
		}
	}
	p.metrics()
	return p.String()
}

func (p *page) fault(kind fault.Kind) {
	p.paragraph("### " + kind.Name)
	p.paragraph(kind.Doc)
	p.paragraph(fmt.Sprintf("- **Proof:** %s\n- **Undo:** %s\n- **Model:** %s",
		cmp.Or(kind.Proof, "None."), cmp.Or(kind.Undo, "None is needed."), cmp.Or(kind.Model, "None.")))
	p.arguments(describe(kind.Args))
}

func (p *page) metrics() {
	p.paragraph("## Metrics")
	p.paragraph("Higher is worse. [The bounds of an `expect`](reference.md#cell-expect) are in the metric's unit. " +
		"Several faults, or one that flaps, are judged by [the worst injection](cells.md#metrics-of-several-injections).")
	units := map[judge.Unit]string{judge.Seconds: "duration", judge.Count: "count", judge.Share: "share from 0 to 1"}
	var rows [][]string
	for _, m := range judge.Metrics() {
		var only string
		if m.Only != nil {
			only = m.Only.Words
		}
		rows = append(rows, []string{code(m.Name), units[m.Unit], m.Doc, only})
	}
	p.table([]string{"Metric", "Unit", "Meaning", "Only for"}, rows)
}
