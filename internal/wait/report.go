package wait

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"
)

const (
	// Long is how long a wait lasts before it is reported, and the least time between two reports of it.
	Long = 3 * time.Second
	// againAfter is the pause before a reason that the wait has given before. Some flicker, and some only count up.
	againAfter = 15 * time.Second
	reportTick = 250 * time.Millisecond
)

type (
	reporterKey struct{}
	nameKey     struct{}
)

// Report has say told what the long waits under the returned context are for, and told "" when no long wait is left.
// Of several, it tells of the one that began last. say has a goroutine of its own, so it holds no wait up, and it is
// not called once stop has returned.
func Report(ctx context.Context, say func(text string)) (_ context.Context, stop func()) {
	r, done := &reporter{}, make(chan struct{})
	var reporting sync.WaitGroup
	reporting.Go(func() {
		for ticks := time.Tick(reportTick); ; {
			select {
			case <-done:
				return
			case <-ticks:
				if text, due := r.next(); due {
					say(text)
				}
			}
		}
	})
	return context.WithValue(ctx, reporterKey{}, r), func() {
		close(done)
		reporting.Wait()
	}
}

// For names the waits under the returned context that have no name of their own.
func For(ctx context.Context, what string) context.Context {
	return context.WithValue(ctx, nameKey{}, what)
}

type awaiting struct {
	error
	what string
}

func (a awaiting) Unwrap() error { return a.error }

// Awaiting adds to an unmet condition what would meet it, which a report then gives in place of both the wait's name
// and the error.
func Awaiting(what string, unmet error) error { return awaiting{unmet, what} }

type reporter struct {
	mu    sync.Mutex
	waits []*Pending
	// said is the last report, which was about that wait, at that time.
	said  string
	about *Pending
	at    time.Time
}

// Pending is a wait under way. It is nil if nobody listens.
type Pending struct {
	reporter *reporter
	what     string
	began    time.Time
	unmet    error
	// given has the reasons that were reported, without their digits.
	given map[string]bool
}

// Begin starts a wait that the caller performs itself, and must end. what completes "waiting for".
func Begin(ctx context.Context, what string) *Pending {
	r, ok := ctx.Value(reporterKey{}).(*reporter)
	if !ok {
		return nil
	}
	name, _ := ctx.Value(nameKey{}).(string)
	p := &Pending{reporter: r, what: cmp.Or(what, name), began: time.Now(), given: map[string]bool{}}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.waits = append(r.waits, p)
	return p
}

// Lacks says what is missing now.
func (p *Pending) Lacks(unmet error) {
	if p != nil {
		p.reporter.mu.Lock()
		defer p.reporter.mu.Unlock()
		p.unmet = unmet
	}
}

// End says that the wait is over.
func (p *Pending) End() {
	if p != nil {
		p.reporter.mu.Lock()
		defer p.reporter.mu.Unlock()
		p.reporter.waits = slices.DeleteFunc(p.reporter.waits, func(other *Pending) bool { return other == p })
	}
}

func (p *Pending) text() string {
	if a, ok := errors.AsType[awaiting](p.unmet); ok {
		return "waiting for " + a.what
	}
	text := "waiting"
	if p.what != "" {
		text += " for " + p.what
	}
	if p.unmet != nil {
		text += ": " + p.unmet.Error()
	}
	return text
}

// next returns what to say, if it is time to.
func (r *reporter) next() (text string, due bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	var p *Pending
	for _, w := range r.waits {
		if time.Since(w.began) >= Long {
			p = w
		}
	}
	if p == nil {
		due, r.said, r.about = r.said != "", "", nil
		return "", due
	}
	text, pause := p.text(), Long
	reason := strings.Join(strings.FieldsFunc(text, unicode.IsDigit), "")
	if p.given[reason] {
		pause = againAfter
	}
	if text == r.said || p == r.about && time.Since(r.at) < pause {
		return "", false
	}
	r.said, r.about, r.at, p.given[reason] = text, p, time.Now(), true
	return text, true
}
