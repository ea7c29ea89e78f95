package session

import (
	"context"

	"vlab/internal/experiment"
	"vlab/internal/fault"
	"vlab/internal/wait"
)

func (s *session) env(at fault.Moment) fault.Env {
	return fault.Env{
		Host: s.host, Conn: s.conn, Agents: s.agents, Monitor: s.monitor, Workload: s.workload, VIP: s.e.VIP,
		ClientEvery: s.e.Clients.Every, ClientTimeout: s.e.Clients.Timeout, Moment: at,
	}
}

// Arm implements [run.Faults]. Pooled clients connect anew until one of them is with a replica that the fault will hit.
// Beside another fault they keep their connections, for new ones would hide what that has done to the old.
func (s *session) Arm(ctx context.Context, f experiment.Fault, at fault.Moment, alone bool) (*fault.Injection, error) {
	const tries = 10
	env, pooled := s.env(at), s.e.Clients.Pooled
	for try := 1; ; try++ {
		// A fault on a replica that gets no request would prove nothing.
		var blind bool
		if (pooled || s.workload.Selective()) && (f.OfReplicas || f.Expected.Removes) {
			var err error
			if env.InUse, err = s.replicasInUse(ctx, alone); err != nil {
				return nil, err
			}
			blind = len(env.InUse) == 0 && s.e.Clients.Pods != nil && (pooled || f.OfReplicas)
		}
		injection, err := f.Ready(ctx, env)
		if err == nil && blind {
			err = env.CheckBlind(injection)
		}
		if err != nil {
			return nil, err
		}
		if !pooled || !alone || !env.Misses(injection) || try == tries {
			for _, pod := range injection.Pods {
				s.noteHit(pod)
			}
			return injection, nil
		}
		if _, err := s.agents.Reconnect(ctx); err != nil {
			return nil, err
		}
	}
}

func (s *session) replicasInUse(ctx context.Context, alone bool) (map[string]bool, error) {
	_, err := wait.Watch(ctx, restLimit, func() (failing error) {
		if alone {
			_, failing = s.monitor.Steady(s.agents.Reconnected(), s.e.Clients.Every)
		}
		return failing
	})
	if err != nil {
		return nil, err
	}
	inUse, err := s.agents.ReplicasInUse(ctx)
	if err == nil && len(inUse) == 0 && s.e.Clients.Pods != nil { // a proxy makes connections of its own
		inUse = answeringReplicas(s.agents.Answering(), s.workload.Pods())
	}
	return inUse, err
}
