package daemon

import (
	"net/http"
	"sync/atomic"
	"time"

	"vlab/internal/agent"
)

// control is the server's health, as faults have set it.
type control struct {
	failsLiveness atomic.Bool
	refusesUntil  atomic.Pointer[time.Time]
}

func (c *control) refuses() bool {
	until := c.refusesUntil.Load()
	return until != nil && time.Now().Before(*until)
}

func (c *control) handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET "+agent.ReadinessPath, func(w http.ResponseWriter, _ *http.Request) { failIf(w, c.refuses()) })
	mux.HandleFunc("GET "+agent.LivenessPath, func(w http.ResponseWriter, _ *http.Request) { failIf(w, c.failsLiveness.Load()) })
	mux.HandleFunc("POST "+agent.FailLivenessPath, func(http.ResponseWriter, *http.Request) { c.failsLiveness.Store(true) })
	mux.HandleFunc("POST "+agent.RefusePath, c.refuse)
	mux.HandleFunc("POST "+agent.ServePath, func(http.ResponseWriter, *http.Request) { c.refusesUntil.Store(nil) })
	return mux
}

func failIf(w http.ResponseWriter, failing bool) {
	if failing {
		w.WriteHeader(http.StatusServiceUnavailable)
	}
}

func (c *control) refuse(w http.ResponseWriter, r *http.Request) {
	length, err := time.ParseDuration(r.FormValue("for"))
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	c.refusesUntil.Store(new(time.Now().Add(length)))
}
