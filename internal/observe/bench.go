package observe

import (
	"context"
	"math/rand/v2"
	"net"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"

	"vlab/internal/agent"
	"vlab/internal/fault"
	"vlab/internal/lab"
	"vlab/internal/wait"
)

// bench implements [fault.Bench].
type bench struct {
	s      *Session
	random *rand.Rand
	doing  func(string)
	// inUse has the addresses of the replicas that get requests. It is empty if any may.
	inUse map[string]bool
}

func (b bench) Host() *lab.Host               { return b.s.host }
func (b bench) Conn() *lab.Conn               { return b.s.conn }
func (b bench) Random() *rand.Rand            { return b.random }
func (b bench) Expiry() time.Duration         { return b.s.holdLimit() + expiryGrace }
func (b bench) Doing(text string)             { b.doing(text) }
func (b bench) Address(node string) string    { return b.s.nodes[node].ip }
func (b bench) Service() lab.Name             { return b.s.serviceName() }
func (b bench) Deployment() (lab.Name, error) { return b.s.deploymentName() }
func (b bench) Replicas() []*corev1.Pod       { return b.s.replicas() }
func (b bench) TargetPort() int               { return b.s.backend.targetPort }

func (b bench) InUse(pod *corev1.Pod) bool { return len(b.inUse) == 0 || b.inUse[pod.Status.PodIP] }

func (b bench) Run(ctx context.Context, node string, action agent.Action) error {
	return b.s.nodes[node].run(ctx, action)
}

func (b bench) Processes(ctx context.Context, node string) ([]agent.Process, error) {
	reply, err := b.s.nodes[node].call(ctx, agent.Call{Survey: true})
	if err != nil {
		return nil, err
	}
	return reply.Survey.Processes, nil
}

func (b bench) Dial(ctx context.Context, from, ip string, port int, patience time.Duration) (fault.Dialled, error) {
	dialler := b.s.outside
	if from != fault.Outside {
		dialler = b.s.nodes[from].remote
	}
	reply, err := dialler.call(ctx, agent.Call{Dial: &agent.Dial{Address: net.JoinHostPort(ip, strconv.Itoa(port)), Timeout: patience}})
	return fault.Dialled{Outcome: reply.Outcome, Took: reply.Ended.Sub(reply.Began)}, err
}

func (b bench) Fetch(ctx context.Context, from string, request agent.Fetch) (agent.Fetched, error) {
	reply, err := b.s.nodes[from].call(ctx, agent.Call{Fetch: &request})
	return valueOf(reply.Fetched), err
}

func (b bench) Pause(ctx context.Context) error {
	return b.s.tellClients(ctx, agent.Call{Pause: b.Expiry()})
}

func (b bench) Resume(ctx context.Context) error {
	return b.s.tellClients(ctx, agent.Call{Resume: true})
}

func (b bench) Sending(ctx context.Context) (bool, error) {
	since := b.s.live.now()
	const batch = 250 * time.Millisecond // reports of requests travel together
	err := wait.Sleep(ctx, b.s.Clients.Every+batch)
	return b.s.live.lastSent() > since, err
}
