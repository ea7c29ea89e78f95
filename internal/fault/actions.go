package fault

import (
	"encoding/json"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"vlab/internal/agent"
	"vlab/internal/cluster"
	"vlab/internal/kube"
)

func shell(script string, args ...string) agent.Action {
	return agent.Action{Command: append([]string{"sh", "-ec", script, "sh"}, args...)}
}

// freeze and thaw take all of a node's processes, unless they are given some.
func freeze(pids ...int) agent.Action { return agent.Action{Signal: agent.Stop, PIDs: pids} }
func thaw(pids ...int) agent.Action   { return agent.Action{Signal: agent.Continue, PIDs: pids} }

const adminConfig = "/etc/kubernetes/admin.conf"

// Kubectl returns an action for a control plane, which has that program and its credentials.
func Kubectl(args ...string) agent.Action {
	return agent.Action{Command: append([]string{"kubectl", "--kubeconfig=" + adminConfig}, args...)}
}

// undoEdit has the first control plane patch an object back, and then do more. It also gives the fields back to
// those who managed them, for a manifest could never again remove a field that another manages.
func undoEdit(kind string, before metav1.ObjectMeta, patch string, more ...agent.Action) map[string]NodeActions {
	kubectl := func(patch string) agent.Action {
		return Kubectl("patch", "--namespace="+before.Namespace, kind+"/"+before.Name, "--field-manager="+kube.FaultManager, "--patch="+patch)
	}
	managers, _ := json.Marshal(before.ManagedFields) // they were read from JSON
	undo := []agent.Action{kubectl(patch), kubectl(`{"metadata":{"managedFields":` + string(managers) + `}}`)}
	return onEach([]string{cluster.ControlPlane}, nil, append(undo, more...))
}

func nft(rules string) agent.Action {
	return agent.Action{Command: []string{"nft", "-f", "-"}, Stdin: rules}
}

// filter adds the injection's own table of nftables chains, which unfilter removes.
func (env Env) filter(chains ...string) agent.Action {
	return nft(env.table() + " {\n" + strings.Join(chains, "\n") + "\n}\n")
}

// Declaring the table first lets the deletion succeed whether or not it was there.
func (env Env) unfilter() agent.Action { return nft(env.table() + "\ndelete " + env.table() + "\n") }

func (env Env) table() string { return "table inet vlab_fault_" + env.ID }

// filtering returns the actions of a fault that is only some chains.
func (env Env) filtering(nodes []string, chains ...string) map[string]NodeActions {
	return onEach(nodes, []agent.Action{env.filter(chains...)}, []agent.Action{env.unfilter()})
}

// spareNeighbours lets neighbour discovery pass, with the reports by which a bridge learns where to send it. It does
// the work of ARP, which is not IP and so passes anyway.
const spareNeighbours = "icmpv6 type { nd-neighbor-solicit, nd-neighbor-advert, mld-listener-query, mld-listener-report, mld2-listener-report } accept"

// chain has rules for both families. A hook can have one chain for each priority.
func chain(hook string, priority int, rules string) string {
	return fmt.Sprintf("chain at_%s_%d { type filter hook %[1]s priority %[2]d; %s; %s; }", hook, priority, spareNeighbours, rules)
}

// arriving and leaving sit before connection tracking and after address translation, so they see
// real addresses, and also what the node forwards.
func arriving(rule string) string { return chain("prerouting", -500, rule) }
func leaving(rule string) string  { return chain("postrouting", 500, rule) }
