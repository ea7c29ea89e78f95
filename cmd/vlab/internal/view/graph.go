package view

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// GraphDOT prints a plan's steps for Graphviz. An arrow points from a step to one that waits for
// it, and is dashed if that one also follows a failure.
func (u *UI) GraphDOT(p Plan) {
	// Graphviz reads HTML entities even in quoted labels.
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;").Replace
	u.out.print("digraph plan {\n  rankdir=LR\n  node [shape=box]\n" + p.graph(
		func(n int, s planStep) string {
			return fmt.Sprintf(`s%d [label="%s\n%s"]`, n, quote(oneLine(s.Title)), aboutSeconds(s.Estimate))
		},
		"s%d -> s%d", "s%d -> s%d [style=dashed]",
	) + "}\n")
}

// GraphMermaid is [UI.GraphDOT] for Mermaid.
func (u *UI) GraphMermaid(p Plan) {
	u.out.print("flowchart LR\n" + p.graph(
		func(n int, s planStep) string {
			return fmt.Sprintf(`s%d["%s<br>%s"]`, n, mermaidText(oneLine(s.Title)), aboutSeconds(s.Estimate))
		},
		"s%d --> s%d", "s%d -.-> s%d",
	))
}

func (p Plan) graph(node func(int, planStep) string, solid, dashed string) string {
	var b strings.Builder
	for _, s := range p.numberedSteps() {
		b.WriteString("  " + node(s.number, s.planStep) + "\n")
		for _, n := range s.after {
			edge := solid
			if slices.Contains(s.Finally, p.Steps[n-1].ID) {
				edge = dashed
			}
			fmt.Fprintf(&b, "  "+edge+"\n", n, s.number)
		}
	}
	return b.String()
}

// mermaidText writes as a code whatever Mermaid, or the Markdown and HTML in its labels, might read.
func mermaidText(text string) string {
	var b strings.Builder
	for _, r := range text {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(" .,-/", r) {
			b.WriteRune(r)
		} else {
			fmt.Fprintf(&b, "#%d;", r)
		}
	}
	return b.String()
}
