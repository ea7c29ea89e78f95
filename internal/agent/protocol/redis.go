package protocol

import (
	"strings"

	"vlab/internal/agent"
	"vlab/internal/agent/client"
)

func redisRules() Rules {
	return Rules{
		Name: agent.Redis, Reuses: pooledOrHeld(), Takes: []Argument{TLS},
		client: always(dialogue{request: "*1\r\n$4\r\nPING\r\n", read: readLine(readPong)}.protocol()), explain: explainRedis,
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

func explainRedis(a attempt) *misfit {
	if !a.hasStatus() {
		return nil
	}
	switch code := excerpt([]byte(a.answer.Status), a.load); a.answer.Status {
	case "-NOAUTH", "-NOPERM", "-DENIED":
		return answered(code, "vlab's clients have no password, so let the default user PING without one")
	default:
		return notReady(code)
	}
}
