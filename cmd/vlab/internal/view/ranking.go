package view

import (
	"strconv"
	"strings"

	"vlab/internal/judge"
	"vlab/schema"
)

// rankingNote is said once, wherever there are rankings.
const rankingNote = "Downtime is a run's longest outage, before or after the undo. The figures are medians. Cells share a place unless their runs differ by more than chance and 100 ms."

// rankingTable is a ranking in words, for all formats that people read. The last column is for remarks.
type rankingTable struct {
	Title  string
	Header []string
	Rows   [][]string
}

func rankingTables(cells []judge.Cell) []rankingTable {
	down := judge.Downtime()
	failures, _ := judge.Lookup("failures")
	return each(judge.Rank(cells), func(r judge.Ranking) rankingTable {
		return rankingTable{
			Title: "Ranking for " + r.Fault, Header: []string{"place", "cell", down.Name, "95% interval", failures.Name, ""},
			Rows: each(r.Standings, func(s judge.Standing) []string {
				return []string{placeText(s), s.Series.Address.String(), medianText(s.Cell, down), intervalText(s.Cell, down), medianText(s.Cell, failures), s.Remark}
			}),
		}
	})
}

func placeText(s judge.Standing) string {
	if s.Place == 0 {
		return noValue
	}
	return strconv.Itoa(s.Place)
}

func (u *UI) rankings(cells []judge.Cell) string {
	var b strings.Builder
	for _, t := range rankingTables(cells) {
		rows := each(t.Rows, func(row []string) []string { return each(row, printable) })
		b.WriteString("\n" + u.out.paint(bold, printable(t.Title)) + "\n" + table("  ", append([][]string{u.header(t.Header...)}, rows...)))
	}
	if b.Len() > 0 {
		b.WriteString("\n  " + strings.ReplaceAll(rankingNote, ". Cells", ".\n  Cells") + "\n")
	}
	return b.String()
}

func markdownRankings(cells []judge.Cell) string {
	var b strings.Builder
	for _, t := range rankingTables(cells) {
		rows := each(t.Rows, func(row []string) []string { return each(row, markdownText) })
		b.WriteString("\n### " + markdownText(t.Title) + "\n\n" + markdownTable(t.Header, rows))
	}
	if b.Len() > 0 {
		b.WriteString("\n" + rankingNote + "\n")
	}
	return b.String()
}

type rankingJSON struct {
	Fault string         `json:"fault"`
	Cells []standingJSON `json:"cells"`
}

type standingJSON struct {
	Address  schema.Addr   `json:"address"`
	Place    *int          `json:"place"`
	Downtime *float64      `json:"downtime"`
	Interval *intervalJSON `json:"interval"`
	Remark   *string       `json:"remark"`
}

func rankingToJSON(r judge.Ranking) rankingJSON {
	return rankingJSON{r.Fault, each(r.Standings, func(s judge.Standing) standingJSON {
		out := standingJSON{Address: s.Series.Address, Remark: orNull(s.Remark)}
		if out.Downtime, out.Interval = estimateToJSON(s.Cell, judge.Downtime()); s.Place > 0 {
			out.Place = &s.Place
		}
		return out
	})}
}
