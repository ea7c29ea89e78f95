package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"log"
	"time"
)

// event is a line of vlab apply -json.
type event struct {
	Type, Kind, Step, Text, Error string
	Time                          time.Time
	Seconds                       seconds
	Cell                          cell
	Plan                          struct {
		Estimate seconds
		Steps    []struct {
			ID       string
			Estimate seconds
		}
	}
}

// cell is a judged series, as in vlab report -json.
type cell struct {
	Address, Series, Reason string
	Runs                    []struct {
		Void    string
		Metrics map[string]*seconds
	}
}

// values returns a metric of each run that has it, which a void run never does.
func (c cell) values(metric string) (values []seconds) {
	for _, run := range c.Runs {
		if value := run.Metrics[metric]; value != nil {
			values = append(values, *value)
		}
	}
	return values
}

// applied is what an apply took and found.
type applied struct {
	began          time.Time
	wall, estimate seconds
	cells          map[string]cell
	// estimates has that of each step.
	estimates map[string]seconds
}

// apply applies the lab in a folder. see, unless it is nil, gets each event as it happens.
func apply(ctx context.Context, dir string, env []string, see func(event), flags ...string) (applied, error) {
	const fails, inconclusive = 3, 4
	a := applied{began: time.Now(), cells: map[string]cell{}, estimates: map[string]seconds{}}
	events, stdout := io.Pipe()
	read := make(chan error)
	go func() {
		err := a.follow(events, see)
		// An apply whose output is not read would never end.
		_, _ = io.Copy(io.Discard, events)
		read <- err
	}()
	c := vlab(dir, append([]string{"apply", "-json", "-auto-approve"}, flags...)...)
	c.env, c.stdout, c.tolerated = env, stdout, []int{fails, inconclusive}
	took, err := c.run(ctx)
	err = errors.Join(err, stdout.Close(), <-read)
	a.wall = took.wall
	return a, err
}

// follow returns the error that the apply ends with.
func (a *applied) follow(events io.Reader, see func(event)) error {
	for in := json.NewDecoder(events); ; {
		var e event
		if err := in.Decode(&e); err != nil {
			return errors.Join(errors.New("the events of the apply break off"), err)
		}
		if see != nil {
			see(e)
		}
		switch at := e.Time.Sub(a.began).Seconds(); e.Type {
		case "plan":
			a.estimate = e.Plan.Estimate
			for _, step := range e.Plan.Steps {
				a.estimates[step.ID] = step.Estimate
			}
		case "started", "doing", "note", "failed":
			log.Printf("%8.2f  %s: %s", at, e.Step, cmp.Or(e.Error, e.Text))
		case "done":
			log.Printf("%8.2f  %s: took %s, estimated %s", at, e.Step, e.Seconds, a.estimates[e.Step])
		case "cell":
			a.cells[e.Cell.Address] = e.Cell
		case "end":
			if e.Error != "" {
				return errors.New(e.Error)
			}
			return nil
		}
	}
}
