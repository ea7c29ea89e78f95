package daemon

import (
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"vlab/internal/agent"
)

func TestControlPort(t *testing.T) {
	server := httptest.NewServer(new(control).handler())
	defer server.Close()
	ask := func(method, path string) *agent.Fetched {
		fetched, err := fetch(t.Context(), agent.Fetch{Method: method, URL: server.URL + path, Timeout: time.Minute})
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
		{agent.RefusePath + "?for=soon", http.StatusBadRequest, true, true},
		{agent.RefusePath + "?for=1m", http.StatusOK, false, true},
		{agent.ServePath, http.StatusOK, true, true},
		{agent.RefusePath + "?for=1h", http.StatusOK, false, true},
		{agent.RefusePath + "?for=1ns", http.StatusOK, true, true},
		{agent.FailLivenessPath, http.StatusOK, true, false},
		{agent.ServePath, http.StatusOK, true, false},
	} {
		status := ask(http.MethodPost, step.order).Status
		ready, live := ask(http.MethodGet, agent.ReadinessPath).Status == http.StatusOK, ask(http.MethodGet, agent.LivenessPath).Status == http.StatusOK
		if status != step.status || ready != step.ready || live != step.live {
			t.Errorf("%s: status %d, ready %v, live %v", step.order, status, ready, live)
		}
	}
}
