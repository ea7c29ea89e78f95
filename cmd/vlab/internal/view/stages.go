package view

// This file shows why a run's outage took as long as it did.

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"vlab/internal/explain"
	"vlab/internal/judge"
	"vlab/internal/phrase"
)

const (
	// mostStageRows is how many stages a table lists in order. Past that, it adds up those of a kind.
	mostStageRows = 10
	barWidth      = 72
)

// explained returns the run that stands for a cell, and words for it: the first that fails the cell, or else the typical one.
// Its index is -1 if there is no valid run.
func explained(c judge.Cell) (index int, title string) {
	if i := culprit(c); i >= 0 {
		missed := slices.DeleteFunc(c.Notable(), func(m judge.Metric) bool { return !misses(c, m, i) })
		if c.Runs[i].Broken() != "" || len(missed) == 0 {
			return i, fmt.Sprintf("Run %d fails the cell", i+1)
		}
		return i, fmt.Sprintf("Run %d misses what is expected of %s", i+1, phrase.And(each(missed, metricName)))
	}
	i := explain.Typical(c, "")
	if c.Judged() == 1 {
		return i, fmt.Sprintf("Run %d", i+1)
	}
	return i, fmt.Sprintf("Run %d is typical", i+1)
}

// stageRows returns the stages to list. A brief one is left out beside much longer ones.
func stageRows(o explain.Outage) []explain.Stage {
	const negligible = 100 // a hundredth of the outage
	slight := func(s explain.Stage) bool { return s.Brief() && s.Length < o.Length/negligible }
	if rows := slices.DeleteFunc(slices.Clone(o.Stages), slight); len(rows) <= mostStageRows {
		return rows
	}
	return o.Totals()
}

// stages explains a run with a sentence, a stacked bar and its legend. Several groups of clients add a line each.
func (u *UI) stages(c judge.Cell, index int, lead string) string {
	o := explain.OutageOf(c, index, "")
	text := paragraph("  ", lead+whose(c, o)+o.Sentence())
	if rows := stageRows(o); len(o.Stages) > 0 {
		legend := [][]string{u.header("", "stage", "took", "loss", "clients waited", "setting")}
		for i, s := range rows {
			legend = append(legend, []string{stageFill(u.out, i, s, 1), string(s.Name), judge.FormatDuration(s.Length), lossText(s), printable(s.Text), printable(s.Setting.String())})
		}
		text += "\n  " + stageBarText(u.out, rows) + " " + judge.FormatDuration(o.Length) + "\n" + legendTable(legend)
	}
	if groups := groupStages(c, index); groups != nil {
		text += "\n" + table("  ", append([][]string{u.header(groupStagesHeader()...)}, each(groups, func(row []string) []string { return each(row, printable) })...))
	}
	return text
}

// whose names the group of clients that an outage belongs to, if the cell has several.
func whose(c judge.Cell, o explain.Outage) string {
	if len(judge.GroupsOf(c)) < 2 || o.Client == "" {
		return ""
	}
	return fmt.Sprintf("The clients %q fared worst. ", c.Runs[0].Record.GroupOf(o.Client).Name)
}

// legendTable moves a setting to a line of its own where the row would be too wide for [reportWidth].
func legendTable(rows [][]string) string {
	var folded [][]string
	for i, line := range strings.Split(strings.TrimSuffix(table("  ", rows), "\n"), "\n") {
		if row, last := rows[i], len(rows[i])-1; ansi.StringWidth(line) > reportWidth && i > 0 && row[last] != "" {
			folded = append(folded, append(row[:last:last], ""), []string{"", "", "", "", "see " + row[last]})
		} else {
			folded = append(folded, row)
		}
	}
	return table("  ", folded)
}

// stageBarText stacks the stages. Their ends are rounded, so that the errors do not add up.
func stageBarText(out *stream, stages []explain.Stage) string {
	var b strings.Builder
	var sum, whole time.Duration
	for _, s := range stages {
		whole += s.Length
	}
	drawn := 0
	for i, s := range stages {
		sum += s.Length
		end := int(math.Round(barWidth * float64(sum) / float64(whole)))
		b.WriteString(stageFill(out, i, s, end-drawn))
		drawn = end
	}
	return b.String()
}

// stageFill draws a part of the bar. Neighbours differ in shade, so it needs no colour.
func stageFill(out *stream, i int, s explain.Stage, width int) string {
	shades := []string{"█", "░", "▓", "▒"}
	shade := shades[i%len(shades)]
	switch s.Name {
	case explain.Unexplained:
		shade = "?"
	case explain.Pause:
		shade = "·"
	}
	styles := map[explain.Loss]style{explain.Total: red, explain.Partial: yellow, explain.None: green}
	return out.paint(styles[s.Loss], strings.Repeat(shade, width))
}

func groupStagesHeader() []string { return []string{"clients", "outage", "longest stage", "setting"} }

// groupStages has a row for each group of clients whose requests failed in a run, if the cell has several.
func groupStages(c judge.Cell, index int) (rows [][]string) {
	groups := judge.GroupsOf(c)
	if len(groups) < 2 {
		return nil
	}
	for _, group := range groups {
		o := explain.OutageOf(c, index, group)
		if longest, ok := o.Longest(); ok {
			outage := judge.FormatDuration(o.Length)
			if o.Unrecovered {
				outage = "over " + outage
			}
			rows = append(rows, []string{group, outage, string(longest.Name) + " " + judge.FormatDuration(longest.Length), longest.Setting.String()})
		}
	}
	return rows
}

// markdownStages is [UI.stages] for the run that stands for a cell. Markdown has no bars, so that is a line of code.
func markdownStages(c judge.Cell) string {
	index, title := explained(c)
	if index < 0 {
		return ""
	}
	o := explain.OutageOf(c, index, "")
	text := "**" + title + ".** " + markdownText(whose(c, o)+o.Sentence()) + "\n\n"
	if rows := stageRows(o); len(o.Stages) > 0 {
		uncoloured := &stream{}
		var legend [][]string
		for i, s := range rows {
			legend = append(legend, []string{"`" + stageFill(uncoloured, i, s, 1) + "` " + markdownText(string(s.Name)), judge.FormatDuration(s.Length), lossText(s), markdownText(s.Text), markdownText(s.Setting.String())})
		}
		text += "`" + stageBarText(uncoloured, rows) + "`\n\n" + markdownTable([]string{"Stage", "Took", "Loss", "Clients waited", "Setting"}, legend) + "\n"
	}
	if groups := groupStages(c, index); groups != nil {
		text += markdownTable(groupStagesHeader(), each(groups, func(row []string) []string { return each(row, markdownText) })) + "\n"
	}
	return text
}

// inSeconds has the precision of a metric.
func inSeconds(d time.Duration) float64 {
	return float64(d.Round(time.Millisecond).Milliseconds()) / 1000
}

func lossText(s explain.Stage) string {
	if s.Loss == explain.Partial && s.Requests > 0 {
		return s.Share()
	}
	return string(s.Loss)
}

type stageJSON struct {
	Name     explain.Name `json:"name"`
	Start    float64      `json:"start"`
	Seconds  float64      `json:"seconds"`
	Setting  *string      `json:"setting"`
	Value    *string      `json:"value"`
	Loss     explain.Loss `json:"loss"`
	Failed   int          `json:"failed"`
	Requests int          `json:"requests"`
	Text     string       `json:"text"`
}

// stagesToJSON rounds the stages' ends and not their lengths, so that those still add up to the outage.
func stagesToJSON(o explain.Outage) []stageJSON {
	all := each(o.Stages, func(s explain.Stage) stageJSON {
		from, to := (s.Start - o.Start).Round(time.Millisecond), (s.Start + s.Length - o.Start).Round(time.Millisecond)
		return stageJSON{s.Name, inSeconds(s.Start), inSeconds(to - from), orNull(s.Setting.Name), orNull(s.Setting.Value), s.Loss, s.Failed, s.Requests, s.Text}
	})
	return slices.DeleteFunc(all, func(s stageJSON) bool { return s.Seconds == 0 })
}
