package kubevip

import (
	"time"

	"vlab/internal/election"
	"vlab/internal/predict"
)

// Timers are kube-vip's settings that decide how long a failover takes. They are the [leaseModel] of ARP mode.
type Timers struct {
	Lease, Renew, Retry, ARP time.Duration
	// AnyAPIServer is set unless each pod asks the API server on its own node.
	AnyAPIServer bool
	// ChecksAPI is set if a health check may end the leadership, or the process, when the API server does not answer.
	ChecksAPI bool
	habits
}

// apiTimeout is how long kube-vip waits for one answer from the API server.
const apiTimeout = 10 * time.Second

// Election returns those that client-go gets.
func (t Timers) Election() election.Timers {
	return election.Timers{Lease: t.Lease, Renew: t.Renew, Retry: t.Retry}
}

// elector returns the model of kube-vip's election. A new holder sends a gratuitous ARP at once or at its next tick.
func (t Timers) elector() election.Model {
	e := election.Model{Timers: t.Election(), AnyAPIServer: t.AnyAPIServer, Repeat: t.ARP}
	if !t.announcesAtOnce {
		e.Tick = t.ARP
	}
	switch refused := e.Refused(); {
	case t.releaseIsUnbounded:
		e.Unanswered = predict.Between(t.Renew, max(refused.High, election.DeadConnection)+t.Retry)
	case t.releaseTakesAPITimeout:
		e.Unanswered = refused.Plus(predict.Exactly(apiTimeout))
	default:
		e.Unanswered = refused.Plus(predict.Exactly(min(t.Renew, apiTimeout)))
	}
	return e
}

func (t Timers) poll() time.Duration { return t.elector().Poll() }

func (t Timers) period() time.Duration { return t.elector().Period(t.ARP) }
