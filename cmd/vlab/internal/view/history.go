package view

import (
	"slices"
	"strconv"
	"strings"

	"vlab/internal/judge"
)

// History lists series, a line each.
func (u *UI) History(cells []judge.Cell) {
	metrics := metricsOf(cells)
	header := slices.Concat([]string{"cell", "series", "started", "verdict", "runs"}, each(metrics, metricName), []string{"images"})
	rows := [][]string{u.header(header...)}
	for _, c := range cells {
		rows = append(rows, slices.Concat(
			[]string{c.Series.Address.String(), printable(c.Series.ID), moment(c.Series.Started), u.verdict(c.Verdict), strconv.Itoa(c.Judged())},
			each(metrics, func(m judge.Metric) string { return medianText(c, m) }),
			[]string{printable(strings.Join(each(imagesOf(c), func(f fact) string { return f.Value }), ", "))}))
	}
	u.out.print(table("", rows))
}
