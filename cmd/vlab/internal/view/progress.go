package view

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/charmbracelet/x/ansi"

	"vlab/internal/phrase"
	"vlab/plan"
)

// progressLines implements [Progress]. On a terminal it keeps a live line for each running step;
// elsewhere it prints a plain line for each thing that happens.
type progressLines struct {
	s     *stream
	live  bool
	began time.Time
	total int
	stop  func()

	mu      sync.Mutex
	running []*activity
	// queued has the steps that have long been ready, and have not started.
	queued []*activity
	ended  int
}

type activity struct {
	step           *plan.Step
	began          time.Time
	doing, waiting string
}

// Progress implements [Narrator].
func (u *UI) Progress(steps int) Progress { return newProgressLines(u.err, steps) }

func newProgressLines(s *stream, steps int) *progressLines {
	width, _ := s.size()
	p := &progressLines{s: s, live: width > 0, began: time.Now(), total: steps, stop: func() {}}
	if steps > 0 {
		p.s.print("\n")
	}
	if p.live {
		done := make(chan struct{})
		var drawing sync.WaitGroup
		drawing.Go(func() {
			for ticks := time.Tick(100 * time.Millisecond); ; p.draw() {
				select {
				case <-ticks:
				case <-done:
					return
				}
			}
		})
		p.stop = func() {
			close(done)
			drawing.Wait()
		}
	}
	return p
}

func (p *progressLines) draw() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.running) == 0 {
		p.s.setFooter(nil)
		return
	}
	spinner := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	frame := string(spinner[int(time.Since(p.began)/(100*time.Millisecond))%len(spinner)])
	width, height := p.s.size()
	p.s.setFooter(p.footer(frame, width, height))
}

// footer fits the screen, for one that wraps or scrolls cannot be erased.
func (p *progressLines) footer(spinner string, width, height int) (lines []string) {
	for _, a := range p.running {
		times := fmt.Sprintf("%s of about %s", since(a.began), phrase.About(a.step.Estimate))
		title := ansi.Truncate(oneLine(a.step.Title), max(width-len(times)-5, 10), "…")
		if lines = append(lines, spinner+" "+title+"  "+times+"  "+p.s.paint(faint, a.doing)); a.waiting != "" {
			lines = append(lines, "    "+a.waiting)
		}
	}
	const mostQueued = 3
	for _, a := range p.queued[:min(len(p.queued), mostQueued)] {
		lines = append(lines, p.s.paint(faint, "  "+oneLine(a.step.ID)+": "+a.waiting))
	}
	sum := fmt.Sprintf("  %d of %s done, ", p.ended, phrase.Count(p.total, "step"))
	if len(p.queued) > 0 {
		sum += fmt.Sprintf("%d queued, ", len(p.queued))
	}
	lines = append(lines[:min(len(lines), max(height-3, 1))], p.s.paint(faint, sum+since(p.began)))
	return each(lines, func(line string) string { return ansi.Truncate(line, width-1, "…") })
}

func since(t time.Time) string { return phrase.Duration(time.Since(t).Round(time.Second)) }

func oneLine(text string) string { return strings.Join(strings.Fields(printable(text)), " ") }

func (p *progressLines) plain(s *plan.Step, text string) {
	p.s.print(fmt.Sprintf("[%6s] %s: %s\n", since(p.began), oneLine(s.ID), oneLine(text)))
}

func (p *progressLines) find(s *plan.Step) int {
	return slices.IndexFunc(p.running, func(a *activity) bool { return a.step == s })
}

// Started implements [plan.Observer].
func (p *progressLines) Started(s *plan.Step) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.unqueue(s)
	if p.running = append(p.running, &activity{step: s, began: time.Now()}); !p.live {
		p.plain(s, "started"+asPlanned(s)+", about "+phrase.About(s.Estimate))
	}
}

// asPlanned gives the plan's verb for a step whose ID, with which plain lines start, has another.
func asPlanned(s *plan.Step) string {
	if verb, _, _ := strings.Cut(s.Title, " "); verb != "" && !strings.HasPrefix(s.ID+" ", verb+" ") {
		return " to " + verb
	}
	return ""
}

// Doing implements [plan.Observer].
func (p *progressLines) Doing(s *plan.Step, text string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.running[p.find(s)].doing = p.s.redactor.Text(oneLine(text)); !p.live {
		p.plain(s, text)
	}
}

// Waiting implements [plan.Observer].
func (p *progressLines) Waiting(s *plan.Step, text string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.running[p.find(s)].waiting = oneLine(p.s.redactor.Text(text)); !p.live && text != "" {
		p.plain(s, p.s.redactor.Text(text))
	}
}

// Queued implements [plan.Observer].
func (p *progressLines) Queued(s *plan.Step, text string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.unqueue(s)
	if p.queued = append(p.queued, &activity{step: s, waiting: oneLine(text)}); !p.live {
		p.plain(s, text)
	}
}

func (p *progressLines) unqueue(s *plan.Step) {
	p.queued = slices.DeleteFunc(p.queued, func(a *activity) bool { return a.step == s })
}

// Waiting says what a command has long been waiting for outside its steps. It ignores "".
func (u *UI) Waiting(text string) {
	switch {
	case text == "":
	case u.events != nil:
		u.events.emit(progressEvent{Type: waitingEvent, Text: text})
	default:
		u.err.print("vlab is " + oneLine(u.redactor.Text(text)) + "\n")
	}
}

// Note implements [plan.Observer].
func (p *progressLines) Note(s *plan.Step, text string) {
	if p.live {
		p.s.print("  " + p.s.paint(faint, strings.TrimPrefix(oneLine(s.ID), string(s.Kind)+" ")) + "  " + oneLine(text) + "\n")
	} else {
		p.plain(s, text)
	}
}

// Ended implements [plan.Observer].
func (p *progressLines) Ended(s *plan.Step, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	i := p.find(s)
	took := since(p.running[i].began)
	p.running, p.ended = slices.Delete(p.running, i, i+1), p.ended+1
	mark, outcome := p.s.paint(green, "✓"), "done in "
	if err != nil {
		mark, outcome = p.s.paint(red, "✗"), "failed after "
	}
	if p.live {
		p.s.print(mark + " " + oneLine(s.Title) + "  " + p.s.paint(faint, took) + "\n")
	} else {
		p.plain(s, outcome+took)
	}
}

// Interrupted implements [Progress].
func (p *progressLines) Interrupted() {
	p.s.print(p.s.paint(yellow, "Interrupted.") + " Undoing faults and saving. Press Ctrl-C again to stop at once.\n")
}

// Finish ends the live display, and sums up.
func (p *progressLines) Finish(command string, result plan.Result) {
	p.stop()
	p.s.setFooter(nil)
	if result.OK() {
		if p.total > 0 {
			p.s.print(fmt.Sprintf("%s in %s.\n", phrase.Count(p.total, "step"), since(p.began)))
		}
		return
	}
	for _, f := range result.Failed {
		text := strings.ReplaceAll(printable(f.Err.Error()), "\n", "\n  ")
		p.s.print("\n" + p.s.paint(red, "Error: ") + oneLine(f.Step.ID) + ": " + text + "\n")
	}
	p.s.print(fmt.Sprintf("\nSteps: %d done, %d failed, %d skipped.\n", len(result.Done), len(result.Failed), len(result.Skipped)))
	for _, s := range result.Skipped {
		p.s.print("  skipped: " + oneLine(s.Title) + "\n")
	}
	p.s.print("The next vlab " + command + " goes on from here.\n")
}
