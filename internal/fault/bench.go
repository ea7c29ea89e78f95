package fault

import (
	"context"
	"math/rand/v2"
	"time"

	corev1 "k8s.io/api/core/v1"

	"vlab/internal/agent"
	"vlab/internal/lab"
)

// Bench is a fault's hands and eyes.
type Bench interface {
	Host() *lab.Host
	Conn() *lab.Conn
	// Random is seeded for the run.
	Random() *rand.Rand
	// Expiry is how long after its injection a fault must end by itself.
	Expiry() time.Duration
	// Doing tells the user how far a long fault has got.
	Doing(text string)

	// Address returns a node's IP address.
	Address(node string) string
	// Run performs an action that needs no undo.
	Run(ctx context.Context, node string, action agent.Action) error
	Processes(ctx context.Context, node string) ([]agent.Process, error)
	// Dial opens a connection from a node, or from [Outside].
	Dial(ctx context.Context, from, ip string, port int, patience time.Duration) (Dialled, error)
	// Fetch makes an HTTP request from a node.
	Fetch(ctx context.Context, from string, request agent.Fetch) (agent.Fetched, error)

	// Service names the one that the clients use, and Deployment the owner of its replicas.
	Service() lab.Name
	Deployment() (lab.Name, error)
	// Replicas returns the pods behind the Service, in any state. They listen on TargetPort.
	Replicas() []*corev1.Pod
	TargetPort() int
	// InUse reports whether the clients' requests may go to a replica.
	InUse(*corev1.Pod) bool

	// Pause stops the clients until Resume, or until the fault's expiry.
	Pause(context.Context) error
	Resume(context.Context) error
	// Sending reports whether a client has sent a request in the time that it takes to tell.
	Sending(context.Context) (bool, error)
}

// Outside is where a VIP's clients are.
const Outside = ""

// Dialled is how an attempt to connect ended.
type Dialled struct {
	Outcome agent.Outcome
	Took    time.Duration
}

// connects reports whether a port accepts a connection as quickly as a sound one does.
func connects(ctx context.Context, bench Bench, from, ip string, port int) (bool, error) {
	dialled, err := bench.Dial(ctx, from, ip, port, patience)
	return dialled.Outcome == agent.OK, err
}

// patience is ample for a connection between two containers of one host.
const patience = 300 * time.Millisecond

const kubeletPort = 10250

// Silent reports whether a node gives no answer at all outside the cluster, not even a refusal. One port alone
// could be behind a firewall, so it also tries the one that clients use.
func Silent(ctx context.Context, bench Bench, node string, port int, patience time.Duration) (bool, error) {
	for _, port := range []int{kubeletPort, port} {
		if dialled, err := bench.Dial(ctx, Outside, bench.Address(node), port, patience); err != nil || dialled.Outcome != agent.Timeout && dialled.Outcome != agent.Unreachable {
			return false, err
		}
	}
	return true, nil
}
