package protocol

import (
	"time"

	"vlab/internal/agent"
)

func grpcRules() Rules {
	return Rules{Name: agent.GRPC, Reuses: pooledOrHeld(), Takes: []Argument{Headers, TLS, HTTP2KeepAlive}, check: func(load agent.Load) *Misuse {
		if ping := load.KeepAlive.HTTP2; ping > 0 && ping < 10*time.Second {
			return misuse(HTTP2KeepAlive, "gRPC does not ping that often", "grpc-go waits for at least 10s. Raise http2_keepalive.")
		}
		return nil
	}}
}
