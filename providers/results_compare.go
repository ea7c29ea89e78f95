package providers

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"vlab/internal/judge"
	"vlab/internal/record"
	"vlab/schema"
)

// Comparison is how the results B differ from the results A.
type Comparison struct {
	Pairs []judge.Comparison
	// OnlyA and OnlyB are the cells without a partner.
	OnlyA, OnlyB []schema.Addr
	// Errors are those of both sides' reports.
	Errors []string
}

// Compare sets two results side by side. Each is a folder, or else a [Query]'s name within from.
// Two single cells or series are partners whatever their addresses, and other cells pair up by address.
// Searches are left out.
func (w *Workspace) Compare(from []string, a, b string) (Comparison, error) {
	first, singleA, err := w.side(from, a)
	if err != nil {
		return Comparison{}, err
	}
	second, singleB, err := w.side(from, b)
	if err != nil {
		return Comparison{}, err
	}
	c := Comparison{Errors: first.Errors}
	for _, problem := range second.Errors {
		if !slices.Contains(first.Errors, problem) { // both sides may come from one lab
			c.Errors = append(c.Errors, problem)
		}
	}
	if singleA && singleB {
		c.Pairs = []judge.Comparison{judge.Compare(first.Cells[0], second.Cells[0])}
		return c, nil
	}
	rest := second.Cells
	for _, cell := range first.Cells {
		i := slices.IndexFunc(rest, func(other judge.Cell) bool { return other.Series.Address == cell.Series.Address })
		if i < 0 {
			c.OnlyA = append(c.OnlyA, cell.Series.Address)
			continue
		}
		c.Pairs = append(c.Pairs, judge.Compare(cell, rest[i]))
		rest = slices.Delete(rest, i, i+1)
	}
	for _, cell := range rest {
		c.OnlyB = append(c.OnlyB, cell.Series.Address)
	}
	for i, side := range []Report{first, second} {
		if len(side.Cells) == 0 {
			return c, errors.Join(fmt.Errorf("%s has no results", []string{a, b}[i]), side.Err())
		}
	}
	if len(c.Pairs) == 0 {
		err := fmt.Errorf("%s and %s have no cell in common. To compare two different cells, name each by its address, its series or the series' folder", a, b)
		return c, errors.Join(err, Report{Errors: c.Errors}.Err())
	}
	return c, nil
}

// side also reports whether the name stands for one series, and not for a set that happens to have one.
func (w *Workspace) side(from []string, name string) (r Report, single bool, err error) {
	if name == "" {
		return r, false, errors.New("an empty name is no cell, series or folder")
	}
	q, isSeries := Query{From: from, Name: name}, true
	if _, err := os.Stat(name); err == nil || q.byID() && strings.ContainsRune(name, os.PathSeparator) {
		_, notSeries := record.Dir(name).Series()
		q, isSeries = Query{From: []string{name}}, notSeries == nil
	}
	r, searches, err := w.cellReport(q)
	if err == nil && len(r.Cells) == 0 && len(searches) > 0 {
		err = fmt.Errorf("%s has the results of a search, and compare takes cells. To compare two of its trials, name each by its ID", name)
	}
	return r, isSeries && len(r.Cells) == 1, err
}
