package fault

// CheckBlind is for when vlab cannot tell which replicas the clients use. It refuses an injection that hits only some:
// those might be idle, and the run would then show that nothing fails.
func (env Env) CheckBlind(in *Injection) error {
	if hit := len(in.Replicas); hit == 0 || hit == len(env.Workload.Pods()) {
		return nil
	}
	return mistake("it hits only some replicas, and a proxy or the pod network hides which ones the clients use. " +
		`Set connection = "new" and route by neither zone nor affinity, or use vlab's own server with one replica on each node`)
}
