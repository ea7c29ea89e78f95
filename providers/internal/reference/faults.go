package main

import (
	"cmp"
	_ "embed"
	"fmt"
	"strings"

	"vlab/internal/balancer/kubevip"
	"vlab/internal/fault"
	"vlab/internal/judge"
)

// The prose around the entries.
var (
	//go:embed text/faults.md
	faultsIntroduction string
	//go:embed text/faults-legend.md
	faultsLegend string
	//go:embed text/metrics.md
	metricsIntroduction string
	//go:embed text/metrics-legend.md
	metricsLegend string
)

// family is a stretch of [fault.Kinds].
type family struct {
	title string
	kinds []fault.Kind
}

// familyTitles has each by the kind with which it starts.
func familyTitles() map[string]string {
	return map[string]string{"zone_loss": "Faults of nodes and processes", "pod_delete": "Faults of the workload", "reset": "Faults of the network", "node_killer": "Other faults", "handover": "Faults of kube-vip's election"}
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
	p.paragraph(faultsIntroduction)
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
	p.paragraph(faultsLegend)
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
	p.paragraph(fmt.Sprintf("- **Proof:** %s\n- **Undo:** %s\n- **Prediction:** %s",
		cmp.Or(kind.Proof, "None."), cmp.Or(kind.Undo, "None is needed."), cmp.Or(kind.Model, "None.")))
	p.arguments(describe(kind.Args))
}

func (p *page) metrics() {
	p.paragraph("## Metrics")
	p.paragraph(metricsIntroduction)
	units := map[judge.Unit]string{judge.Seconds: "duration", judge.Count: "count", judge.Share: "share from 0 to 1"}
	var rows [][]string
	for _, m := range judge.Metrics() {
		summary, _, _ := strings.Cut(m.Doc, ". ")
		rows = append(rows, []string{fmt.Sprintf("[`%s`](#%[1]s)", m.Name), units[m.Unit], strings.TrimSuffix(summary, ".")})
	}
	p.table([]string{"Metric", "Unit", "Meaning"}, rows)
	p.paragraph(metricsLegend)
	for _, m := range judge.Metrics() {
		p.paragraph("### " + m.Name)
		p.paragraph(m.Doc)
		if m.Only != nil {
			p.paragraph("The metric exists only for " + m.Only.Words + ".")
		}
	}
}
