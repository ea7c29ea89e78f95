package observe

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"vlab/internal/agent"
	"vlab/internal/lab"
	"vlab/internal/phrase"
	"vlab/internal/record"
	"vlab/internal/wait"
)

// restLimit bounds the wait for rest, beside the ARP interval. A node that was lost for long needs
// some heartbeats to be Ready again.
const restLimit = time.Minute

// restAfresh is rest, with nothing left of the last run in the workload, the nodes' NAT or the clients' pools.
func (s *Session) restAfresh(ctx context.Context, run *record.Run) error {
	if err := s.reseat(ctx); err != nil {
		return err
	}
	if err := s.forget(ctx, "--state", "SYN_SENT"); err != nil {
		return err
	}
	// A connection to a replica that vanished would keep the lab from rest.
	if err := s.reconnect(ctx); err != nil {
		return err
	}
	if err := s.rest(ctx, run); err != nil || !s.Clients.Pooled && !s.Workload.WantsHints() {
		return err
	}
	// Connections that were made before every node knew of every replica would shun the newest.
	const proxySync = time.Second
	if err := wait.Sleep(ctx, proxySync); err != nil {
		return err
	}
	return s.reconnect(ctx)
}

// forget has the nodes drop what their NAT remembers of some connections. That outlasts one which got
// no answer by minutes, and would send a new one from the same port to the same lost replica.
func (s *Session) forget(ctx context.Context, filter ...string) error {
	forget := agent.Action{Command: append([]string{"conntrack", "--delete", "--proto", "tcp"}, filter...)}
	var group errgroup.Group
	for _, node := range s.nodes {
		group.Go(func() error {
			_, err := node.try(ctx, agent.Call{Run: &forget}) // it also fails if there is none
			return err
		})
	}
	return group.Wait()
}

// rest moves the VIP to its holder and waits until the lab is at rest. If it does not get there in
// time, the error is a [wait.Timeout] that says what is amiss.
func (s *Session) rest(ctx context.Context, run *record.Run) error {
	if err := wait.Until(ctx, restLimit, "rest", s.conn.NodesAlive); err != nil {
		return err
	}
	if err := s.clearBackOff(ctx); err != nil {
		return err
	}
	if s.VIP == nil {
		return wait.Until(ctx, restLimit, "rest", func() error { return s.atRest(0) })
	}
	if err := s.checkSharing(ctx, run); err != nil {
		return err
	}
	mover := s.mover()
	defer func() {
		if mover.Hung {
			text := fmt.Sprintf("before the run, kube-vip on %q left the free Lease alone, and vlab replaced it", s.VIP.Holder())
			run.Findings = append(run.Findings, record.Finding{Kind: record.NotCompeting, Text: text})
		}
	}()
	// What the last fault did to the holder may show only after the move.
	const tries = 3
	for range tries {
		if err := s.seat(ctx, run, mover); !errors.Is(err, errUnseated) {
			return err
		}
	}
	return void{fmt.Errorf("the lab was not at rest: %w", errUnseated)}
}

var (
	errUnseated    = errors.New("the Lease does not stay with the holder")
	errUnannounced = errors.New("has not announced the address")
)

func (s *Session) seat(ctx context.Context, run *record.Run, mover *lab.Mover) error {
	if err := mover.Move(ctx); err != nil {
		return err
	}
	mac := s.nodes[s.VIP.Holder()].mac
	before := s.live.announcements(mac)
	err := mover.Await(ctx, restLimit+s.VIP.Timers().ARP, "rest", func() error {
		if holder := s.lease().Holder; holder != "" && holder != s.VIP.Holder() {
			return wait.Hopeless(errUnseated)
		}
		if err := s.clearLeftovers(ctx, run, "before the run", s.VIP.Holder()); err != nil {
			return wait.Hopeless(err)
		}
		if err := mover.RunsOn(s.VIP.Nodes()); err != nil {
			return err
		}
		since, err := s.heldBy(s.VIP.Holder())
		if err != nil {
			return err
		}
		return s.atRest(since)
	})
	// No run can start from there, and no client would follow a move.
	if unmet, _ := unmetOf(err); errors.Is(unmet, errUnannounced) && s.live.announcements(mac) == before {
		run.Findings = append(run.Findings, record.Finding{Kind: record.Unannounced, Text: unmet.Error(), Fatal: true})
	}
	return err
}

// atRest returns nil if nodes and workload are healthy, and have served the clients since a moment
// for as long as a request may last.
func (s *Session) atRest(since agent.Time) error {
	if err := s.conn.Healthy(); err != nil {
		return err
	}
	if err := s.serving(); err != nil {
		return fmt.Errorf("the workload is not whole: %w", err)
	}
	_, err := s.live.steady(since, max(s.Clients.Timeout, time.Second))
	return err
}

// heldBy returns nil if the Lease, the interfaces, the answers to ARP and the last announcement agree on the node, and
// since when it has announced the VIP.
func (s *Session) heldBy(node string) (since agent.Time, err error) {
	if holder := s.lease().Holder; holder != node {
		return 0, fmt.Errorf("the Lease names %q, not %q", holder, node)
	}
	if claimants := s.live.claimants(); len(claimants) == 0 {
		return 0, fmt.Errorf("%q has the Lease but not the address", node)
	} else if !slices.Equal(claimants, []string{node}) {
		return 0, fmt.Errorf("the address is on %s", phrase.And(phrase.Quoted(claimants)))
	}
	if answerers := s.live.answerers(); !slices.Contains(answerers, s.nodes[node].mac) {
		return 0, fmt.Errorf("%q has the address and does not answer ARP for it", node)
	} else if len(answerers) > 1 {
		return 0, fmt.Errorf("%s answer ARP for the address", phrase.And(answerers))
	}
	mac, since := s.live.announcement()
	if mac != s.nodes[node].mac {
		return 0, fmt.Errorf("%q %w", node, errUnannounced)
	}
	return since, nil
}
