package protocol

import "vlab/internal/agent"

func redisRules() Rules {
	return Rules{Name: agent.Redis, Reuses: pooledOrHeld(), Takes: []Argument{TLS}}
}
