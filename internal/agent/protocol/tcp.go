package protocol

import "vlab/internal/agent"

func tcpRules() Rules {
	return Rules{Name: agent.TCP, Reuses: pooledOrHeld(), Takes: []Argument{TLS, Send, Receive}, check: func(load agent.Load) *Misuse {
		switch {
		case HandshakeOnly(load) && load.Reuse != "":
			return misuse(Connection, "Nothing to send on a kept connection",
				`With your Service, a request in tcp is the handshake alone. Set send and receive, connection = "new", or another protocol.`)
		case !load.OwnServer && load.Send != "" && load.Receive == "":
			return misuse(Send, "An answer would have no end", "TCP does not tell where an answer ends. Set receive to a text that each one has once.")
		}
		return checkMessage(load)
	}}
}

// HandshakeOnly reports whether a request is no more than a connection, because the server's language is unknown.
func HandshakeOnly(load agent.Load) bool {
	return load.Protocol == agent.TCP && !load.OwnServer && load.Send == ""
}
