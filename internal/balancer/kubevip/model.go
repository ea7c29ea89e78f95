package kubevip

import (
	"slices"

	"vlab/internal/cluster"
	"vlab/internal/predict"
)

// model is how an install fails over.
type model interface {
	predict.Balancer
	Handover(predict.Situation) predict.Model
}

// leaseModel is that of an install which [Install.elects].
type leaseModel interface {
	model
	Deletion(predict.Situation) predict.Model
	Theft(predict.Situation) predict.Model
}

func (in Install) chooseModel() model {
	if !in.elects() {
		return ecmp{*in.BGP}
	}
	return in.leaseModel()
}

func (in Install) leaseModel() leaseModel {
	switch {
	case in.BGP != nil:
		return elected{in.Timers, *in.BGP}
	case slices.Contains(in.Family.Each(), cluster.IPv6):
		return withDAD{in.Timers}
	}
	return in.Timers
}

// Failover implements [predict.Balancer].
func (t Timers) Failover(s predict.Situation) predict.Failover { return t.elector().Failover(s) }

// Partition implements [predict.Balancer].
func (t Timers) Partition(s predict.Situation) predict.Model { return t.elector().Partition(s) }

// Stall implements [predict.Balancer].
func (t Timers) Stall(s predict.Situation) predict.Model {
	if t.ChecksAPI && t.elector().RidesOut(s) {
		return predict.Unexplained(s, "a health check may stop kube-vip before its timers do")
	}
	return t.elector().Stall(s)
}

// Freeze implements [predict.Balancer].
func (t Timers) Freeze(s predict.Situation) predict.Model { return t.elector().Freeze(s) }

// Kill implements [predict.Balancer].
func (t Timers) Kill(s predict.Situation, gracefully bool) predict.Model {
	switch {
	case gracefully && s.Holder:
		return predict.Unexplained(s, "it is a race whether a candidate or the restarted holder takes the released Lease")
	case s.Holder && t.Lease-t.Retry < predict.Restart:
		return predict.Unexplained(s, "the Lease may run out before kube-vip has restarted")
	}
	m := predict.Unexplained(s, "a kube-vip that restarts in time resumes its own Lease")
	m.Count("holder_changes", 0, 0)
	m.Time("double_claim", predict.Span{})
	if !s.OfAPI {
		m.Unharmed(s)
	}
	return m
}

// Handover returns the model of a holder that lets go of the Lease.
func (t Timers) Handover(s predict.Situation) predict.Model { return t.elector().Handover(s) }

// Deletion returns the model of a Lease that is deleted.
func (t Timers) Deletion(s predict.Situation) predict.Model { return t.elector().Deletion(s) }

// Theft returns the model of a Lease that is given to nobody.
func (t Timers) Theft(s predict.Situation) predict.Model { return t.elector().Theft(s) }
