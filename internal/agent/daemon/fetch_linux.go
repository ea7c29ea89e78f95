package daemon

import (
	"context"
	"io"
	"net/http"

	"vlab/internal/agent"
)

func fetch(ctx context.Context, f agent.Fetch) (*agent.Fetched, error) {
	const longestBody = 1 << 16
	ctx, cancel := context.WithTimeout(ctx, f.Timeout)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, f.Method, f.URL, http.NoBody)
	if err != nil {
		return nil, err
	}
	resp, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(io.LimitReader(resp.Body, longestBody))
	return &agent.Fetched{Status: resp.StatusCode, Body: string(body)}, err
}
