package agent

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"sync"
	"time"

	"vlab/internal/probe"
)

// control is the server's health, as faults have set it.
type control struct {
	started time.Time
	exit    func(error)

	mu            sync.Mutex
	failsLiveness bool
	refusesUntil  time.Time
}

func newControl(exit func(error)) *control { return &control{started: time.Now(), exit: exit} }

func (c *control) state() probe.ServerState {
	c.mu.Lock()
	defer c.mu.Unlock()
	return probe.ServerState{Started: c.started, FailsLiveness: c.failsLiveness, Refuses: time.Now().Before(c.refusesUntil)}
}

func (c *control) handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET "+probe.ReadinessPath, func(w http.ResponseWriter, _ *http.Request) { failIf(w, c.state().Refuses) })
	mux.HandleFunc("GET "+probe.LivenessPath, func(w http.ResponseWriter, _ *http.Request) { failIf(w, c.state().FailsLiveness) })
	mux.HandleFunc("GET "+probe.StatePath, func(w http.ResponseWriter, _ *http.Request) { _ = json.NewEncoder(w).Encode(c.state()) })
	mux.HandleFunc("POST "+probe.CrashPath, c.crash)
	mux.HandleFunc("POST "+probe.FailLivenessPath, c.failLiveness)
	mux.HandleFunc("POST "+probe.RefusePath, c.refuse)
	mux.HandleFunc("POST "+probe.ServePath, func(http.ResponseWriter, *http.Request) { c.refuseFor(0) })
	return mux
}

func failIf(w http.ResponseWriter, failing bool) {
	if failing {
		w.WriteHeader(http.StatusServiceUnavailable)
	}
}

func (c *control) crash(w http.ResponseWriter, _ *http.Request) {
	// With its length known, the answer is whole before the handler returns.
	w.Header().Set("Content-Length", "0")
	_ = http.NewResponseController(w).Flush()
	c.exit(errors.New("told to crash"))
}

func (c *control) failLiveness(http.ResponseWriter, *http.Request) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.failsLiveness = true
}

func (c *control) refuse(w http.ResponseWriter, r *http.Request) {
	const forEver = "100000h"
	length, err := time.ParseDuration(cmp.Or(r.FormValue("for"), forEver))
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	c.refuseFor(length)
}

func (c *control) refuseFor(length time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.refusesUntil = time.Now().Add(length)
}
