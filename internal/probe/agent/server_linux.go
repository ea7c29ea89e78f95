package agent

import (
	"context"
	"errors"
	"net/http"
	"time"
)

// nodeHeader tells a client where the replica that answered runs.
const nodeHeader = "Vlab-Node"

// serve answers every request with 200 until ctx is done.
func serve(ctx context.Context, address, node string) error {
	server := &http.Server{
		Addr:              address,
		ReadHeaderTimeout: time.Minute,
		Handler:           http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.Header().Set(nodeHeader, node) }),
	}
	stop := context.AfterFunc(ctx, func() { _ = server.Close() })
	defer stop()
	if err := server.ListenAndServe(); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
