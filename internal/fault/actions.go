package fault

import (
	"fmt"
	"strings"

	"vlab/internal/agent"
)

func shell(script string, args ...string) agent.Action {
	return agent.Action{Command: append([]string{"sh", "-ec", script, "sh"}, args...)}
}

func freeze() agent.Action { return agent.Action{Signal: agent.Stop} }
func thaw() agent.Action   { return agent.Action{Signal: agent.Continue} }

func nft(rules string) agent.Action {
	return agent.Action{Command: []string{"nft", "-f", "-"}, Stdin: rules}
}

// filter adds a table of nftables chains, which unfilter removes.
func filter(chains ...string) agent.Action {
	return nft("table inet vlab_fault {\n" + strings.Join(chains, "\n") + "\n}\n")
}

// Declaring the table first lets the deletion succeed whether or not it was there.
func unfilter() agent.Action { return nft("table inet vlab_fault\ndelete table inet vlab_fault\n") }

// chain has one rule. A hook can have one chain for each priority.
func chain(hook string, priority int, rule string) string {
	return fmt.Sprintf("chain at_%s_%d { type filter hook %[1]s priority %[2]d; %s; }", hook, priority, rule)
}

// arriving and leaving sit before connection tracking and after address translation, so they see
// real addresses, and also what the node forwards.
func arriving(rule string) string { return chain("prerouting", -500, rule) }
func leaving(rule string) string  { return chain("postrouting", 500, rule) }

// A link that goes down loses its routes, and nothing else would bring them back.
const savedRoutes = "/run/vlab-routes"

func unplug() agent.Action {
	return shell(`ip -4 route save dev eth0 >"$1"; ip link set eth0 down`, savedRoutes)
}

func plug() agent.Action {
	return shell(`ip link set eth0 up; if [ -s "$1" ]; then ip -4 route restore <"$1"; rm "$1"; fi`, savedRoutes)
}
