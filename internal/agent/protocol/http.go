package protocol

import (
	"cmp"
	"net/http"

	"vlab/internal/agent"
)

func httpRules() Rules {
	return Rules{Name: agent.HTTP, Reuses: pooledOrHeld(), Takes: []Argument{Path, Headers, Status}, check: checkGet}
}

func h2cRules() Rules {
	return Rules{Name: agent.H2C, Reuses: pooledOrHeld(), Takes: []Argument{Path, Headers, Status, HTTP2KeepAlive}, check: checkGet}
}

func httpsRules() Rules {
	return Rules{Name: agent.HTTPS, Reuses: pooledOrHeld(), Takes: []Argument{Path, Headers, Status, HTTPVersion, TLS, HTTP2KeepAlive}, AlwaysTLS: true, check: checkGet}
}

func checkGet(load agent.Load) *Misuse {
	switch {
	case load.OwnServer && cmp.Or(load.Status, http.StatusOK) != http.StatusOK:
		return misuse(Status, "No request could succeed", "vlab's own server answers with 200. Remove status, or set service in workload.")
	case load.KeepAlive.HTTP2 > 0 && load.Protocol == agent.HTTPS && !load.HTTP2:
		return misuse(HTTP2KeepAlive, "HTTP/1.1 has no PING", `Set http_version = "2", or remove http2_keepalive.`)
	}
	return nil
}
