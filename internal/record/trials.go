package record

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"
)

const trialPrefix = "trial-"

// Trial returns the folder of a search's n-th trial, counting from 1.
func (d Dir) Trial(n int) Dir { return Dir(d.path(fmt.Sprintf("%s%03d", trialPrefix, n))) }

// Trials reads the series of a search's trials, in order. A gap is an error, since the lost trial may have been the one that failed.
func (d Dir) Trials() ([]Stored, error) {
	numbers, err := d.trialNumbers()
	if err != nil {
		return nil, err
	}
	var trials []Stored
	for i := range numbers {
		dir := d.Trial(i + 1)
		series, err := dir.Series()
		if errors.Is(err, fs.ErrNotExist) {
			// A kill can leave the last folder empty.
			if runs, unreadable := dir.Runs(); numbers[len(numbers)-1] == i+1 && len(runs) == 0 && unreadable == nil {
				break
			}
			return nil, fmt.Errorf("%s is missing. Restore it, or move %s away to search afresh", dir.path(seriesFile), d)
		}
		if err != nil {
			return nil, err
		}
		trials = append(trials, Stored{series, dir})
	}
	return trials, nil
}

func (d Dir) trialNumbers() (numbers []int, err error) {
	entries, err := readDir(string(d))
	for _, entry := range entries {
		n, _ := strconv.Atoi(strings.TrimPrefix(entry.Name(), trialPrefix))
		if n > 0 && entry.IsDir() && d.Trial(n) == Dir(d.path(entry.Name())) {
			numbers = append(numbers, n)
		}
	}
	slices.Sort(numbers)
	return numbers, err
}
