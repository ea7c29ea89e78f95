package view

import (
	"bufio"
	"cmp"
	_ "embed"
	"fmt"
	"html/template"
	"maps"
	"slices"

	"vlab/internal/judge"
	"vlab/internal/record"
	"vlab/providers"
)

var (
	//go:embed html.tmpl
	pageTemplate string
	// pageStyle has the rules that all pages share, and reportStyle the report's own.
	//go:embed html.css
	pageStyle string
	//go:embed htmlreport.css
	reportStyle string
	//go:embed htmlsearch.tmpl
	searchTemplate string
	//go:embed htmlsearch.css
	searchStyle string
)

// htmlPage is what the template sees. Timelines are read one by one as it comes to them.
type htmlPage struct {
	Style    template.CSS
	Headline string
	// Tone is a verdict, which gives the page its colour.
	Tone   judge.Verdict
	Errors []string
	// Trends is the section of a history, which stands before the cells.
	Trends   template.HTML
	Searches []searchSection
	Cells    []htmlCell
	// Time is shared by the cells' bars in the overview, and Stages is their key.
	Time   axis
	Stages []htmlStage

	Rankings    []htmlRanking
	RankingNote string
}

type htmlCell struct {
	ID, Address, Why, Advice string
	Verdict                  judge.Verdict
	// Meaning says what the verdict means.
	Meaning string
	// Doubtful is set if Why has more to say than that all is well.
	Doubtful bool
	// The cell's facts are in three places: Fault heads it, Caveats qualify its stages, and the other Facts end it.
	Fault          string
	Caveats, Facts []fact
	Inputs         []htmlInputs
	// Time is the axis of all of the cell's durations: its stages, its plots of times and its runs.
	Time axis
	// Typical is nil if no run was judged, and Failing unless another run fails the cell. Overview is the typical bar on the page's axis.
	Typical, Failing *toldRun
	Overview         stageBar
	Groups           []toldRun
	Plots            []dotPlot
	// Others has the metrics without a plot, and ByGroup those that set groups of clients side by side.
	Others, ByGroup []metricRow
	Judged          int
	Runs            []htmlRun
	// Odd has the runs with oddities.
	Odd []htmlRun
	// Stages is the key to the bars of the Runs, and GroupStages to those of the Groups.
	Stages, GroupStages []htmlStage
}

type htmlInputs struct {
	Address string
	Values  []fact
}

// ReportHTML prints one page that needs no script and no other file.
func (u *UI) ReportHTML(r providers.Report) { u.printPage(newPage(r)) }

func newPage(r providers.Report) htmlPage {
	page := htmlPage{
		Style: template.CSS(pageStyle + reportStyle), Headline: headline(r), Tone: r.Verdict(), Errors: r.Errors,
		Rankings: each(judge.Rank(r.Cells), rankingToHTML), RankingNote: rankingNote, Searches: searchesOf(r),
	}
	if len(page.Searches) > 0 {
		page.Style += template.CSS(searchStyle)
	}
	if len(r.Errors) > 0 {
		page.Tone = judge.Fails
	}
	runs := 0
	for _, c := range r.Cells {
		runs += len(c.Runs)
	}
	for i, c := range r.Cells {
		page.Cells = append(page.Cells, cellToHTML(fmt.Sprintf("cell-%d", i+1), c, pageEntries/max(runs, 1)))
	}
	page.drawOverview()
	return page
}

func parsePage() *template.Template {
	functions := template.FuncMap{"unbroken": unbroken, "prose": prose, "printable": printable}
	return template.Must(template.Must(template.New("").Funcs(functions).Parse(pageTemplate)).Parse(searchTemplate))
}

func (u *UI) printPage(page htmlPage) {
	out := bufio.NewWriter(u.out)
	if err := cmp.Or(parsePage().Execute(out, page), out.Flush()); err != nil {
		u.out.fail(err)
	}
}

func (p *htmlPage) drawOverview() {
	var longest float64
	for _, c := range p.Cells {
		if c.Typical != nil {
			longest = max(longest, c.Typical.outage.Length.Seconds())
		}
	}
	p.Time = ofSeconds.axis(longest)
	for i, c := range p.Cells {
		if c.Typical != nil {
			p.Cells[i].Overview = stacked(c.Typical.outage, p.Time)
		}
	}
	p.Stages = keyOfStages(each(p.Cells, func(c htmlCell) stageBar { return c.Overview }))
}

// cellToHTML limits the events of each folded run to entries.
func cellToHTML(id string, c judge.Cell, entries int) htmlCell {
	out := htmlCell{
		ID: id, Address: c.Series.Address.String(), Why: printable(why(c)), Verdict: c.Verdict, Judged: c.Judged(),
		Inputs: inputsToHTML(c), ByGroup: groupsToHTML(c),
		Meaning: verdictMeaning(c), Doubtful: c.Verdict.Worse(judge.Holds) != judge.Holds || len(c.Disagreements) > 0,
	}
	if c.Verdict == judge.Inconclusive {
		out.Advice = advice(c)
	}
	for _, f := range factsOf(c) {
		switch f = (fact{printable(f.Name), printable(f.Value)}); f.Name {
		case "fault":
			out.Fault = f.Value
		case "finding", "left out", "disagreement":
			out.Caveats = append(out.Caveats, f)
		default:
			out.Facts = append(out.Facts, f)
		}
	}
	if len(c.Runs) == 0 {
		return out
	}
	x := explainCell(id, c)
	out.Time, out.Plots, out.Others, out.Runs = x.time, x.dotPlots(), otherMetrics(c), x.runs(entries)
	out.Typical, out.Failing, out.Groups = x.typicalRun(), x.failingRun(), x.typicalOfGroups()
	out.Stages = keyOfStages(each(out.Runs, func(r htmlRun) stageBar { return r.Bar }))
	out.GroupStages = keyOfStages(each(out.Groups, func(r toldRun) stageBar { return r.Bar }))
	out.Odd = slices.DeleteFunc(slices.Clone(out.Runs), func(r htmlRun) bool { return len(r.Oddities) == 0 })
	return out
}

func inputsToHTML(c judge.Cell) (all []htmlInputs) {
	for _, addr := range slices.Sorted(maps.Keys(c.Series.Inputs)) {
		values := c.Series.Inputs[addr]
		all = append(all, htmlInputs{addr, each(slices.Sorted(maps.Keys(values)), func(path string) fact {
			if record.MayBeCredential(path) {
				return fact{path, record.NotShown}
			}
			return fact{path, values[path]}
		})})
	}
	return all
}
