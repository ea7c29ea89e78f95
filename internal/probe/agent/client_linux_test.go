package agent

import (
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"vlab/internal/probe"
)

func TestHTTPSVerifiesTheServer(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/readyz" && r.Header.Get("Token") == "t" {
			w.WriteHeader(http.StatusNoContent)
		}
	}))
	defer server.Close()
	ca := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	for trust, want := range map[probe.TLS]probe.Outcome{
		{CA: ca, ServerName: "example.com"}: probe.OK, {CA: ca, ServerName: "kubernetes"}: probe.OtherError, {ServerName: "example.com"}: probe.OtherError,
	} {
		load := probe.Load{
			Address: server.Listener.Addr().String(), Timeout: time.Minute, TLS: &trust,
			Path: "/readyz", Headers: map[string]string{"token": "t"}, Status: http.StatusNoContent,
		}
		if got, _ := request(t.Context(), load); got != want {
			t.Errorf("as %s: %s, want %s", trust.ServerName, got, want)
		}
	}
}
