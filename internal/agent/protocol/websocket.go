package protocol

import "vlab/internal/agent"

func webSocketRules() Rules {
	return Rules{Name: agent.WebSocket, Reuses: []agent.Reuse{agent.Held}, Takes: []Argument{Path, Headers, TLS, Send, Receive}, check: checkMessage}
}
