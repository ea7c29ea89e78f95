package view

import (
	"vlab/internal/judge"
	"vlab/providers"
	"vlab/schema"
)

type comparisonJSON struct {
	FormatVersion int        `json:"format_version"`
	Pairs         []pairJSON `json:"pairs"`
	OnlyA         []string   `json:"only_a"`
	OnlyB         []string   `json:"only_b"`
	Errors        []string   `json:"errors"`
}

type pairJSON struct {
	A       sideJSON          `json:"a"`
	B       sideJSON          `json:"b"`
	Inputs  []inputChangeJSON `json:"inputs"`
	Metrics []findingJSON     `json:"metrics"`
}

type sideJSON struct {
	Address schema.Addr       `json:"address"`
	Series  string            `json:"series"`
	Runs    int               `json:"runs"`
	Images  map[string]string `json:"images"`
}

type inputChangeJSON struct {
	Setting string  `json:"setting"`
	A       *string `json:"a"`
	B       *string `json:"b"`
}

type findingJSON struct {
	Metric     string   `json:"metric"`
	A          *float64 `json:"a"`
	B          *float64 `json:"b"`
	Difference *float64 `json:"difference"`
	Low        *float64 `json:"low"`
	High       *float64 `json:"high"`
	Finding    string   `json:"finding"`
	Reason     *string  `json:"reason"`
}

// ComparisonJSON prints a comparison as JSON.
func (u *UI) ComparisonJSON(c providers.Comparison) {
	printJSON(u, comparisonJSON{
		formatVersion, each(c.Pairs, pairToJSON), each(c.OnlyA, schema.Addr.String), each(c.OnlyB, schema.Addr.String),
		append([]string{}, c.Errors...),
	})
}

func pairToJSON(p judge.Comparison) pairJSON {
	side := func(c judge.Cell) sideJSON {
		return sideJSON{c.Series.Address, c.Series.ID, c.Judged(), imagesToJSON(c)}
	}
	out := pairJSON{side(p.A), side(p.B), []inputChangeJSON{}, each(p.Metrics, findingToJSON)}
	for _, change := range p.Inputs {
		out.Inputs = append(out.Inputs, inputChangeJSON{change.Setting, orNull(change.A), orNull(change.B)})
	}
	return out
}

func findingToJSON(d judge.Difference) findingJSON {
	out := findingJSON{Metric: d.Metric.Name, A: d.A, B: d.B, Difference: d.Change, Finding: string(d.Finding), Reason: orNull(d.Reason)}
	if d.Interval != nil {
		out.Low, out.High = &d.Interval.Low, &d.Interval.High
	}
	return out
}
