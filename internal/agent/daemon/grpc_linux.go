package daemon

import (
	"context"
	"net"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	health "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"vlab/internal/agent"
)

// grpcChannel connects, and reconnects with its usual back-off, by itself.
type grpcChannel struct {
	*wire
	channel *grpc.ClientConn
	headers metadata.MD
}

func openGRPC(_ context.Context, load agent.Load) (_ connection, err error) {
	c := &grpcChannel{wire: &wire{load: load}, headers: metadata.New(load.Headers)}
	authority := strings.Join(c.headers.Get("host"), "")
	c.headers.Delete("host")
	c.channel, err = grpc.NewClient("passthrough:///"+load.Address,
		grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithAuthority(authority),
		grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) { return c.dial(ctx) }),
		// Only the lack of a buffer stops the retries that grpc-go calls transparent.
		grpc.WithDisableRetry(), grpc.WithDefaultCallOptions(grpc.MaxRetryRPCBufferSize(0)),
		grpc.WithIdleTimeout(0))
	return c, err
}

func (c *grpcChannel) reserve() bool { return true }
func (c *grpcChannel) close()        { _ = c.channel.Close() }

func (c *grpcChannel) ask(ctx context.Context) (answer, error) {
	var header, trailer metadata.MD
	reply, err := health.NewHealthClient(c.channel).
		Check(metadata.NewOutgoingContext(ctx, c.headers), &health.HealthCheckRequest{}, grpc.Header(&header), grpc.Trailer(&trailer))
	switch {
	case status.Code(err) == codes.DeadlineExceeded:
		return answer{}, context.DeadlineExceeded
	case err != nil && len(trailer) == 0: // it is not the server's
		return answer{}, c.explain(err)
	case err != nil:
		return answer{false, status.Code(err).String(), strings.Join(header.Get(nodeHeader), "")}, nil
	default:
		return answer{reply.GetStatus() == health.HealthCheckResponse_SERVING, reply.GetStatus().String(), strings.Join(header.Get(nodeHeader), "")}, nil
	}
}

func (s *server) serveGRPC(clients net.Listener) error {
	rpc := grpc.NewServer()
	health.RegisterHealthServer(rpc, healthServer{server: s})
	return rpc.Serve(clients)
}

type healthServer struct {
	health.UnimplementedHealthServer
	*server
}

// Check implements [health.HealthServer].
func (s healthServer) Check(ctx context.Context, _ *health.HealthCheckRequest) (*health.HealthCheckResponse, error) {
	reply := &health.HealthCheckResponse{Status: health.HealthCheckResponse_SERVING}
	if s.control.refuses() {
		reply.Status = health.HealthCheckResponse_NOT_SERVING
	}
	return reply, grpc.SetHeader(ctx, metadata.Pairs(nodeHeader, s.node))
}
