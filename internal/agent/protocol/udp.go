package protocol

import "vlab/internal/agent"

func udpRules() Rules {
	return Rules{Name: agent.UDP, Datagrams: true, Reuses: []agent.Reuse{agent.Held}, Takes: []Argument{Send, Receive}, check: checkMessage}
}
