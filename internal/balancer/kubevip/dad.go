package kubevip

import (
	"maps"
	"time"

	"vlab/internal/predict"
	"vlab/internal/record"
)

// dad is the longest that Linux takes to find a new IPv6 address unique: up to dadDelay until it asks, and a second for the answer.
// Until then it neither answers for the address nor accepts connections on it. kube-proxy forwards a Service's all the same.
const dadDelay, dad = time.Second, 2 * time.Second

// withDAD is the model of ARP mode with a VIP in IPv6, which kube-vip adds with duplicate address detection (DAD).
type withDAD struct{ Timers }

func (t withDAD) Failover(s predict.Situation) predict.Failover {
	f := t.Timers.Failover(s)
	if !s.Answering {
		if f.Claim = f.Claim.Plus(predict.Span{Median: dad * 3 / 4, High: dad}); s.OfAPI {
			f.Announce = predict.Between(0, max(f.Announce.High, f.Claim.High))
		}
		return f
	}
	// The old holder's answer fails the detection, and draws back the clients that a tick has just won. The next tick adds the
	// address without detection, and only the one after that announces it.
	f.Claim = predict.Between(0, f.Claim.High+max(dad, dadDelay+t.ARP))
	f.Announce = predict.Between(0, f.Claim.High+t.ARP)
	// Both claim the VIP between those two ticks. A holder that was frozen in a renewal finds its deadline past at the thaw.
	f.Thaw = predict.Between(0, f.Thaw.High+t.ARP)
	f.Repeat = 0 // its answers draw clients back too
	if !t.skipsFailedDAD {
		f.Unmodelled = "before v1.0.2, kube-vip cannot add an IPv6 address for which the old holder still answers"
	}
	return f
}

func (t withDAD) Handover(s predict.Situation) predict.Model {
	m := t.Timers.Handover(s)
	for name, band := range m.Bands {
		if name == "unclaimed" || s.OfAPI && (name == "outage" || name == "blackout") {
			m.Bands[name] = record.Band{Low: band.Low, High: band.High + dad.Seconds()}
		}
	}
	if s.OfAPI && s.Held() {
		m.Unpredicted("duplicate address detection may outlast several of a held connection's retransmissions", "outage", "blackout", "connection_stall")
		m.Longest += dad
	}
	m.Longest += dad
	return m
}

func (t withDAD) Partition(s predict.Situation) predict.Model {
	return t.contested(t.Timers.Partition(s))
}
func (t withDAD) Freeze(s predict.Situation) predict.Model { return t.contested(t.Timers.Freeze(s)) }
func (t withDAD) Deletion(s predict.Situation) predict.Model {
	return t.contested(t.Timers.Deletion(s))
}
func (t withDAD) Theft(s predict.Situation) predict.Model { return t.contested(t.Timers.Theft(s)) }

// contested keeps only the Lease's bands, for a fault under which the old holder may still answer. The successor then
// finds the address taken, and adds it anew at its next tick.
func (t withDAD) contested(m predict.Model) predict.Model {
	if len(m.Bands) > 0 {
		maps.DeleteFunc(m.Bands, func(name string, _ record.Band) bool { return name != "takeover" && name != "holder_changes" })
		m.Unmodelled = "in IPv6, duplicate address detection refuses the successor's address while the old holder has it"
	}
	m.Longest += t.ARP + dad
	return m
}
