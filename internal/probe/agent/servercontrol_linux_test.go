package agent

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"vlab/internal/probe"
)

func TestControlPort(t *testing.T) {
	exit := make(chan error)
	server := httptest.NewServer(newControl(func(err error) { exit <- err }).handler())
	defer server.Close()
	ask := func(method, path string) *probe.Fetched {
		fetched, err := fetch(t.Context(), probe.Fetch{Method: method, URL: server.URL + path, Timeout: time.Minute})
		if err != nil {
			t.Fatal(err)
		}
		return fetched
	}
	for _, step := range []struct {
		order       string
		status      int
		ready, live bool
	}{
		{probe.RefusePath + "?for=soon", http.StatusBadRequest, true, true},
		{probe.RefusePath, http.StatusOK, false, true},
		{probe.ServePath, http.StatusOK, true, true},
		{probe.RefusePath + "?for=1h", http.StatusOK, false, true},
		{probe.RefusePath + "?for=1ns", http.StatusOK, true, true},
		{probe.FailLivenessPath, http.StatusOK, true, false},
		{probe.ServePath, http.StatusOK, true, false},
	} {
		status := ask(http.MethodPost, step.order).Status
		ready, live := ask(http.MethodGet, probe.ReadinessPath).Status == http.StatusOK, ask(http.MethodGet, probe.LivenessPath).Status == http.StatusOK
		var state probe.ServerState
		if err := json.Unmarshal([]byte(ask(http.MethodGet, probe.StatePath).Body), &state); err != nil {
			t.Fatal(err)
		}
		if status != step.status || ready != step.ready || live != step.live || state.Refuses == ready || state.FailsLiveness == live {
			t.Errorf("%s: status %d, ready %v, live %v, %+v", step.order, status, ready, live, state)
		}
	}
	// The handler does not return before exit is read, just as a process that exits.
	if status := ask(http.MethodPost, probe.CrashPath).Status; status != http.StatusOK || <-exit == nil {
		t.Errorf("a crash is answered with %d, or ends without an error", status)
	}
}
