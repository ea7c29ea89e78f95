package protocol

import (
	"strings"

	"vlab/internal/agent"
	"vlab/internal/agent/client"
)

func redisRules() Rules {
	return Rules{
		Name: agent.Redis, Reuses: pooledOrHeld(), Takes: []Argument{TLS},
		client: always(dialogue{request: "*1\r\n$4\r\nPING\r\n", read: readLine(readPong)}.protocol()),
	}
}

// readPong takes from an error only the code that starts it, such as "-NOAUTH". The rest may quote data.
func readPong(line string) client.Answer {
	text, failed := strings.CutPrefix(line, "-")
	if code := strings.TrimSuffix(text, strings.TrimLeft(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZ")); failed && code != "" {
		return client.Answer{Status: "-" + code}
	}
	return client.Answer{OK: strings.TrimSpace(line) == "+PONG"}
}
