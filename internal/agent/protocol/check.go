package protocol

import (
	"context"
	"errors"
	"time"

	"vlab/internal/agent"
	"vlab/internal/agent/client"
	"vlab/internal/agent/wire"
)

// misfit is why a server cannot be the one that a load is meant for.
type misfit struct {
	// text is a sentence without its full stop: what was seen, and what to do.
	text string
	// patience is how long it must persist.
	patience time.Duration
}

// How long misfits must persist.
const (
	// certain ones are about TLS, which no server grows out of. They need only a second look.
	certain      time.Duration = 0
	wrongWords                 = 3 * time.Second
	wrongRequest               = 5 * time.Second
	// silence may also be an application that has begun to listen before it can serve.
	silence = 10 * time.Second
	// warming is for what a proxy gives until it has its backends.
	warming = 30 * time.Second
)

// checkPace is the pause between two requests of a check.
const checkPace = 250 * time.Millisecond

// CheckFit does an [agent.Call.Check].
func CheckFit(ctx context.Context, load agent.Load) error {
	if _, err := Client(load); err != nil {
		return err
	}
	load.Ports, load.Timeout = nil, max(load.Timeout, time.Second)
	return persist(ctx, func(ctx context.Context) (bool, *misfit) { return examine(ctx, load) })
}

// persist looks until the server fits, a misfit has lasted, or the time is up.
func persist(ctx context.Context, look func(context.Context) (fits bool, _ *misfit)) error {
	limited, cancel := context.WithTimeout(ctx, agent.CheckLimit)
	defer cancel()
	var (
		last  *misfit
		since time.Time
	)
	for {
		began := time.Now()
		fits, m := look(limited)
		switch {
		case fits:
			return nil
		case limited.Err() != nil:
			return ctx.Err()
		case m == nil || last == nil || m.patience != last.patience:
			since = began
		case time.Since(since) >= m.patience:
			return errors.New(m.text)
		}
		last = m
		select {
		case <-time.After(checkPace):
		case <-limited.Done():
			return ctx.Err()
		}
	}
}

// attempt is one request, with all that was seen of it.
type attempt struct {
	load agent.Load
	wire.Seen
	answer client.Answer
	err    error
}

func try(ctx context.Context, load agent.Load) attempt {
	rules, _ := Lookup(load.Protocol)
	w := wire.NewDialer(load).Wire()
	w.Transcript = new(wire.Transcript)
	answer, err := rules.client(load).Trial(ctx, w)
	if refusal, refused := errors.AsType[client.Refusal](err); refused {
		answer, err = refusal.Answer, nil
	}
	return attempt{load, w.Transcript.Seen(), answer, err}
}

func (a attempt) succeeded() bool { return a.err == nil && a.answer.OK }

// hasStatus reports whether the server answered in the load's protocol.
func (a attempt) hasStatus() bool { return a.err == nil && a.answer.Status != "" }

// examine returns no misfit if it reaches no server.
func examine(ctx context.Context, load agent.Load) (fits bool, _ *misfit) {
	a := try(ctx, load)
	if a.succeeded() || !a.Connected && len(a.Heard) == 0 {
		return a.succeeded(), nil
	}
	if errors.Is(a.err, client.ErrSingleUse) {
		return false, a.aboutHolding()
	}
	if m := a.aboutTLS(ctx); m != nil {
		return false, m
	}
	rules, _ := Lookup(load.Protocol)
	if m := rules.explain(a); m != nil {
		return false, m
	}
	if m := a.aboutLanguage(ctx); m != nil {
		return false, m
	}
	return false, a.aboutWords()
}

// lookTimeout bounds a request that only tells what the server speaks.
const lookTimeout = time.Second

// instead asks the same server in another way, and tells it nothing of the user's. It needs no trust for that.
func (a attempt) instead(ctx context.Context, name agent.Protocol, secure bool) attempt {
	load := agent.Load{Protocol: name, Address: a.load.Address, DNS: a.load.DNS, IPv6: a.load.IPv6, Timeout: lookTimeout}
	if secure {
		load.TLS = &agent.TLS{Insecure: true}
		if a.load.TLS != nil {
			load.TLS.ServerName = wire.ServerName(a.load)
		}
	}
	return try(ctx, load)
}
