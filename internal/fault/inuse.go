package fault

import (
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// Use is the replicas that get the requests of one group of clients.
type Use struct {
	Group string
	// Addresses is empty if any replica may.
	Addresses map[string]bool
}

func (u Use) has(pod *corev1.Pod) bool {
	return len(u.Addresses) == 0 || slices.ContainsFunc(pod.Status.PodIPs, func(address corev1.PodIP) bool { return u.Addresses[address.IP] })
}

// Among returns how many of some replicas the group uses.
func (u Use) Among(pods []*corev1.Pod) (n int) {
	for _, pod := range pods {
		if u.has(pod) {
			n++
		}
	}
	return n
}

// Misses reports whether the group is known to use only other replicas than the ones that an injection hits.
func (u Use) Misses(in *Injection) bool { return len(in.Replicas) > 0 && u.Among(in.Replicas) == 0 }

// spared returns how many groups do not use a replica.
func (env Env) spared(pod *corev1.Pod) (groups int) {
	for _, u := range env.Uses {
		if !u.has(pod) {
			groups++
		}
	}
	return groups
}

// checkUsed returns nil if an injection has hit a replica of each group.
func (env Env) checkUsed(in *Injection) error {
	switch i := slices.IndexFunc(env.Uses, func(u Use) bool { return u.Misses(in) }); {
	case i < 0:
		return nil
	case env.Uses[i].Group == "":
		return errors.New("the fault hit only replicas that no client was using")
	default:
		return fmt.Errorf("the fault hit only replicas that no client of %q was using", env.Uses[i].Group)
	}
}

// CheckBlind is for when vlab cannot tell which replicas the clients use. It refuses an injection that hits only some:
// those might be idle, and the run would then show that nothing fails.
func (env Env) CheckBlind(in *Injection) error {
	if hit := len(in.Replicas); hit == 0 || hit == len(env.Workload.Pods()) {
		return nil
	}
	return mistake("it hits only some replicas, and a proxy or the pod network hides which ones the clients use. " +
		`Set connection = "new" and route by neither zone nor affinity, or use vlab's own server with one replica on each node`)
}
