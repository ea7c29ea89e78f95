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
// will hit. Beside another fault they stay, for new ones would hide what that has done to the old.
func (s *session) Arm(ctx context.Context, f experiment.Fault, at fault.Moment, alone bool) (*fault.Injection, error) {
	env := s.env(at)
	// A fault on a replica that gets no request would prove nothing.
	picky := slices.DeleteFunc(slices.Clone(s.e.Clients), func(g experiment.Group) bool {
		return !g.Keeps() && !s.workload.Selective() || !f.OfReplicas && !f.Expected.Removes
	})
	// With up to ten replicas, a client misses a given one in all tries less than once in ten thousand times.
	tries := 10 * min(max(s.workload.Replicas, 1), 10)
	for try := 1; ; try++ {
		inUse, err := s.replicasInUse(ctx, picky, alone)
		if err != nil {
			return nil, err
		}
		env.InUse = mostUsed(inUse)
		injection, err := f.Ready(ctx, env)
		if err != nil {
			return nil, err
		}
		var missed experiment.Clients
		for i, g := range picky {
			own := env
			own.InUse = inUse[i]
			if len(own.InUse) == 0 && g.InPods() && (g.Keeps() || f.OfReplicas) {
				if err := own.CheckBlind(injection); err != nil {
					return nil, err
				}
			}
			if own.Misses(injection) {
				missed = append(missed, g)
			}
		}
		movable := slices.DeleteFunc(slices.Clone(missed), func(g experiment.Group) bool { return !g.Keeps() })
		if len(movable) == 0 || !alone || try == tries {
			for _, pod := range injection.Pods {
				s.noteHit(pod)
			}
			if len(missed) > 0 {
				injection.Unused = &missed[0].Name
			}
			return injection, nil
		}
		if _, err := s.agents.ReconnectOnly(ctx, movable); err != nil {
			return nil, err
		}
	}
}

// mostUsed returns the replicas that as many groups use as possible.
func mostUsed(inUse []map[string]bool) map[string]bool {
	users, most := map[string]int{}, 0
	for _, replicas := range inUse {
		for address := range replicas {
			users[address]++
			most = max(most, users[address])
		}
	}
	best := map[string]bool{}
	for address, n := range users {
		if n == most {
			best[address] = true
		}
	}
	return best
}

// replicasInUse returns the addresses of those that get each group's requests. It has none for a group of which vlab cannot tell.
func (s *session) replicasInUse(ctx context.Context, groups experiment.Clients, alone bool) ([]map[string]bool, error) {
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
	for i := range inUse {
		if len(inUse[i]) == 0 && groups[i].InPods() { // a proxy makes connections of its own
			inUse[i] = answeringReplicas(s.agents.Answering(groups[i].Name), s.workload.Pods())
		}
	}
	return inUse, err
}
