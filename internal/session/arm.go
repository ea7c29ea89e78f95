package session

import (
	"context"
	"slices"

	"vlab/internal/experiment"
	"vlab/internal/fault"
	"vlab/internal/wait"
)

func (s *session) env(at fault.Moment) fault.Env {
	env := fault.Env{
		Host: s.host, Conn: s.conn, Agents: s.agents, Monitor: s.monitor, Workload: s.workload, VIP: s.e.VIP,
		ClientEvery: s.e.Clients.Every(), ClientTimeout: s.e.Clients.Timeout(), Moment: at,
	}
	if first := s.e.Clients[0]; first.Datagrams() {
		env.Datagram = &first.Load
	}
	return env
}

// Arm implements [run.Faults]. Each group that keeps its connections makes them anew until one is with a replica that the fault
// will hit. If that is not known yet, or a later fault takes replicas too, until they are with as many as they can be. Beside
// another fault they stay, for new ones would hide what that has done to the old.
func (s *session) Arm(ctx context.Context, f experiment.Fault, at fault.Moment, alone bool) (*fault.Injection, error) {
	env := s.env(at)
	later := s.e.Scenario[1:].Any(func(step experiment.Step) bool { return takesReplicas(step.Fault) })
	// A fault on a replica that gets no request would prove nothing.
	picky := slices.DeleteFunc(slices.Clone(s.e.Clients), func(g experiment.Group) bool {
		return !g.Keeps() && !s.workload.Selective() || !takesReplicas(f) && (!alone || !later)
	})
	// With up to ten replicas, a client misses a given one in all tries less than once in ten thousand times.
	tries := 10 * min(max(s.workload.Replicas, 1), 10)
	for try := 1; ; try++ {
		var err error
		if env.Uses, err = s.replicasInUse(ctx, picky, alone); err != nil {
			return nil, err
		}
		injection, err := f.Ready(ctx, env)
		if err != nil {
			return nil, err
		}
		// Spreading only betters the odds, so the last tries are left to the fault at hand.
		spread := (later || f.OfReplicas && len(injection.Replicas) == 0) && !s.workload.Selective() && try <= tries/2
		movable, err := s.movable(env, picky, f, injection, spread)
		if err != nil {
			return nil, err
		}
		if len(movable) == 0 || !alone || try == tries {
			for _, pod := range injection.Pods {
				s.noteHit(pod)
			}
			return injection, nil
		}
		if _, err := s.agents.ReconnectOnly(ctx, movable); err != nil {
			return nil, err
		}
	}
}

// movable returns the groups whose new connections could meet an injection that their present ones miss, or with spread
// could reach more replicas. It refuses an injection of which vlab cannot tell whether it meets a group.
func (s *session) movable(env fault.Env, groups experiment.Clients, f experiment.Fault, in *fault.Injection, spread bool) (movable experiment.Clients, err error) {
	pods := s.workload.Pods()
	for i, g := range groups {
		use := env.Uses[i]
		if hidden := len(use.Addresses) == 0 && g.InPods(); hidden && takesReplicas(f) && (g.Keeps() || f.OfReplicas) {
			if err := env.CheckBlind(in); err != nil {
				return nil, err
			}
		}
		misses, bunched := takesReplicas(f) && use.Misses(in), spread && use.Among(pods) < min(g.Count, len(pods))
		if g.Keeps() && (misses || bunched) {
			movable = append(movable, g)
		}
	}
	return movable, nil
}

func takesReplicas(f experiment.Fault) bool { return f.OfReplicas || f.Expected.Removes }

// replicasInUse returns those that get each group's requests. It has none for a group of which vlab cannot tell.
func (s *session) replicasInUse(ctx context.Context, groups experiment.Clients, alone bool) ([]fault.Use, error) {
	if len(groups) == 0 {
		return nil, nil
	}
	_, err := wait.Watch(ctx, restLimit, func() (failing error) {
		if alone {
			_, failing = s.monitor.Steady(s.agents.Reconnected(), s.e.Clients.Every())
		}
		return failing
	})
	if err != nil {
		return nil, err
	}
	inUse, err := s.agents.ReplicasInUse(ctx, groups)
	uses := make([]fault.Use, len(inUse))
	for i, addresses := range inUse {
		if len(addresses) == 0 && groups[i].InPods() { // a proxy makes connections of its own
			addresses = answeringReplicas(s.agents.Answering(groups[i].Name), s.workload.Pods())
		}
		uses[i] = fault.Use{Group: groups[i].Name, Addresses: addresses}
	}
	return uses, err
}
