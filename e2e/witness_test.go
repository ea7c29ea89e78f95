//go:build e2e

package e2e

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"
)

// newcomer is a client that has just arrived, again and again. It shares no code with the probe.
const newcomer = `
while :; do
  ip neighbour flush dev eth0
  sent=$EPOCHREALTIME
  timeout 0.3 bash -c 'exec 3<>/dev/tcp/$0/80; printf "GET / HTTP/1.0\r\n\r\n" >&3; read -r _ status _ <&3; [ "$status" = 200 ]' "$0" 2>/dev/null
  echo "$sent $?"
  sleep 0.1
done`

// witness asks for a lab's VIP from a container of its own.
type witness struct{ container string }

func startWitness(t *testing.T, l lab) witness {
	// The node's image has bash and ip.
	network, image := l.network(t)
	return runWitness(t, "newcomer", network, "--cap-add=NET_ADMIN", image, "-c", newcomer, l.vlab(t, "output", "-raw", "vip"))
}

// runWitness runs bash until the test ends. The arguments are those of docker run.
func runWitness(t *testing.T, name, network string, args ...string) witness {
	w := witness{"witness-" + name + "-of-" + network}
	t.Cleanup(func() { _, _ = output("docker", "rm", "--force", "--volumes", w.container) })
	_, err := output("docker", append([]string{"run", "--detach", "--name=" + w.container, "--network=" + network, "--entrypoint=bash"}, args...)...)
	check(t, err)
	return w
}

// agrees requires that the longest time without an answer, from the fault to the end of the heal, is the run's unclaimed.
func (w witness) agrees(t *testing.T, a applied, fault string) {
	t.Helper()
	log, err := output("docker", "logs", w.container)
	check(t, err)
	from, to := a.lastTime(t, ": "+fault).Add(-time.Second), a.lastTime(t, "checking that it can fail over")
	var longest, failingSince float64
	var answered int
	for line := range strings.Lines(log) {
		var sent float64
		var status int
		if _, err := fmt.Sscan(line, &sent, &status); err != nil {
			t.Fatalf("the witness said %q", line)
		}
		if at := time.UnixMilli(int64(sent * 1000)); at.Before(from) || at.After(to) {
			continue
		}
		if failingSince != 0 {
			longest = max(longest, sent-failingSince)
		}
		if status == 0 {
			answered, failingSince = answered+1, 0
		} else if failingSince == 0 {
			failingSince = sent
		}
	}
	unclaimed := a.metric(t, "unclaimed")
	t.Logf("unclaimed is %.2f s, and the witness had no answer for %.2f s", unclaimed, longest)
	if answered == 0 || unclaimed < 3 || math.Abs(longest-unclaimed) > 1.5 {
		t.Errorf("they do not agree on a gap of some seconds, with %d answers to the witness", answered)
	}
}
