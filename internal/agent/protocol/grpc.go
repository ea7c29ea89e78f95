package protocol

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/connectivity"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	health "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"vlab/internal/agent"
	"vlab/internal/agent/client"
	"vlab/internal/agent/wire"
)

func grpcRules() Rules {
	return Rules{
		Name: agent.GRPC, Reuses: pooledOrHeld(), Takes: []Argument{Headers, TLS, HTTP2KeepAlive}, check: checkGRPC,
		client: always(client.Protocol{Open: openGRPC, Shared: true, Hold: holdGRPC}), explain: explainGRPC,
		serve: Server.serveGRPC, alpn: []string{wire.HTTP2},
	}
}

func checkGRPC(load agent.Load) *Misuse {
	if ping := load.KeepAlive.HTTP2; ping > 0 && ping < 10*time.Second {
		return misuse(HTTP2KeepAlive, "gRPC does not ping that often", "grpc-go waits for at least 10s. Raise http2_keepalive.")
	}
	return nil
}

// grpcChannel connects, and reconnects with its usual back-off, by itself.
type grpcChannel struct {
	wire    *wire.Wire
	channel *grpc.ClientConn
	headers metadata.MD
}

func openGRPC(_ context.Context, w *wire.Wire) (client.Conn, error) { return newChannel(w, w.Dial) }

func newChannel(w *wire.Wire, dial func(ctx context.Context, alpn string) (*wire.Conn, error)) (c grpcChannel, err error) {
	c = grpcChannel{wire: w, headers: metadata.New(w.Load.Headers)}
	c.headers.Delete("host")
	security := insecure.NewCredentials()
	if w.Load.TLS != nil {
		security = securedByWire{security}
	}
	options := []grpc.DialOption{
		grpc.WithTransportCredentials(security), grpc.WithAuthority(wire.Authority(w.Load)),
		grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) { return dial(ctx, wire.HTTP2) }),
		// Only the lack of a buffer stops the retries that grpc-go calls transparent.
		grpc.WithDisableRetry(), grpc.WithDefaultCallOptions(grpc.MaxRetryRPCBufferSize(0)),
		grpc.WithIdleTimeout(0),
	}
	if k := w.Load.KeepAlive; k.HTTP2 > 0 {
		options = append(options, grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: k.HTTP2, Timeout: k.HTTP2Timeout, PermitWithoutStream: true}))
	}
	c.channel, err = grpc.NewClient("passthrough:///"+w.Load.Address, options...)
	return c, err
}

// securedByWire makes no handshake of its own, and has requests name the scheme https.
type securedByWire struct {
	credentials.TransportCredentials
}

func (securedByWire) Info() credentials.ProtocolInfo {
	return credentials.ProtocolInfo{SecurityProtocol: "tls"}
}

func (s securedByWire) Clone() credentials.TransportCredentials { return s }

func (c grpcChannel) Reserve() bool { return true }
func (c grpcChannel) Close()        { _ = c.channel.Close() }

func (c grpcChannel) Ask(ctx context.Context) (client.Answer, error) {
	var header, trailer metadata.MD
	reply, err := health.NewHealthClient(c.channel).
		Check(metadata.NewOutgoingContext(ctx, c.headers), &health.HealthCheckRequest{}, grpc.Header(&header), grpc.Trailer(&trailer))
	node := strings.Join(header.Get(nodeHeader), "")
	switch {
	case status.Code(err) == codes.DeadlineExceeded:
		return client.Answer{}, context.DeadlineExceeded
	case err != nil && len(trailer) == 0: // it is not the server's
		return client.Answer{}, c.explain(err)
	case err != nil:
		return client.Answer{Status: status.Code(err).String(), Node: node}, nil
	default:
		return client.Answer{OK: reply.GetStatus() == health.HealthCheckResponse_SERVING, Status: reply.GetStatus().String(), Node: node}, nil
	}
}

// explain goes by the text of an error where grpc-go has nothing else.
func (c grpcChannel) explain(err error) error {
	if strings.Contains(err.Error(), "keepalive ping failed") {
		return errors.Join(err, syscall.ETIMEDOUT)
	}
	return c.wire.Explain(err)
}

// heldGRPC is a channel that has one connection and never another, with a Watch stream on it.
type heldGRPC struct{ grpcChannel }

func holdGRPC(ctx context.Context, w *wire.Wire, watcher client.Watcher) (client.Link, error) {
	var dialled atomic.Bool
	c, err := newChannel(w, func(ctx context.Context, alpn string) (*wire.Conn, error) {
		if dialled.Swap(true) {
			return nil, client.ErrUnsent
		}
		return w.Hold(ctx, alpn)
	})
	if err != nil {
		return nil, err
	}
	stop := context.AfterFunc(ctx, c.Close)
	watch, err := c.watch()
	if !stop() {
		err = ctx.Err()
	}
	if err != nil {
		c.Close()
		return nil, err
	}
	go func() {
		// After a GOAWAY the stream goes on, but calls need another connection. Closing the channel ends the wait too.
		c.channel.WaitForStateChange(context.Background(), connectivity.Ready)
		watcher.Draining()
	}()
	go func() { watcher.Ended(c.follow(watch)) }()
	return client.NewStreams(w, heldGRPC{c}, watcher), nil
}

// watch returns the stream when it has brought its first message.
func (c grpcChannel) watch() (health.Health_WatchClient, error) {
	watch, err := health.NewHealthClient(c.channel).Watch(metadata.NewOutgoingContext(context.Background(), c.headers), &health.HealthCheckRequest{})
	if err != nil {
		return nil, c.explain(err)
	}
	switch _, err := watch.Recv(); {
	case err == nil:
		return watch, nil
	case len(watch.Trailer()) > 0 && !errors.Is(err, io.EOF):
		return nil, client.Refusal{Answer: client.Answer{Status: status.Code(err).String()}}
	default:
		return nil, c.explain(err)
	}
}

// follow reads a stream to its end.
func (c grpcChannel) follow(watch health.Health_WatchClient) agent.Outcome {
	var err error
	for err == nil {
		_, err = watch.Recv()
	}
	switch outcome := wire.Outcome(c.explain(err)); {
	case errors.Is(err, io.EOF):
		return agent.OK
	case outcome != agent.OtherError:
		return outcome
	case strings.Contains(err.Error(), "RST_STREAM"):
		return agent.Reset
	default:
		return agent.BadStatus
	}
}

func (h heldGRPC) Ask(ctx context.Context) (client.Answer, error) {
	a, err := h.grpcChannel.Ask(ctx)
	// The call came after a GOAWAY, or asked for a second connection.
	if err != nil && (strings.Contains(err.Error(), " is draining") || strings.Contains(err.Error(), client.ErrUnsent.Error())) {
		err = errors.Join(client.ErrUnsent, err)
	}
	return a, err
}

func explainGRPC(a attempt) *misfit {
	if a.err != nil {
		return explainNoGRPC(a.err)
	}
	switch code := a.answer.Status; code {
	case codes.Unimplemented.String():
		if a.load.Reuse == agent.Held {
			return answered(code, "it needs the service grpc.health.v1.Health, with Watch for a held connection")
		}
		return answered(code, "it needs the service grpc.health.v1.Health, and any proxy needs a route to that")
	case codes.Unauthenticated.String(), codes.PermissionDenied.String():
		return answered(code, "put credentials into headers")
	case codes.NotFound.String(), codes.InvalidArgument.String():
		return answered(code, "its health service must know the empty name, which stands for the whole server")
	default:
		return notReady(code)
	}
}

// explainNoGRPC finds a plain HTTP status in the text of grpc-go's error.
func explainNoGRPC(err error) *misfit {
	var code int
	if _, rest, found := strings.Cut(err.Error(), "unexpected HTTP status code received from server: "); found {
		_, _ = fmt.Sscanf(rest, "%d", &code)
	} else if strings.Contains(err.Error(), "content-type") {
		code = http.StatusOK
	}
	switch status := fmt.Sprintf("with the HTTP status %d, and not in gRPC", code); {
	case code == 0:
		return nil
	case code >= http.StatusInternalServerError:
		return notReady(status)
	default:
		return answered(status, `check the port and the Host header, or set protocol = "h2c" or "https"`)
	}
}

func (s Server) serveGRPC(clients net.Listener) error {
	rpc := grpc.NewServer(grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: time.Nanosecond, PermitWithoutStream: true}))
	health.RegisterHealthServer(rpc, healthServer{Server: s})
	return rpc.Serve(clients)
}

type healthServer struct {
	health.UnimplementedHealthServer
	Server
}

// Check implements [health.HealthServer].
func (s healthServer) Check(ctx context.Context, _ *health.HealthCheckRequest) (*health.HealthCheckResponse, error) {
	reply := &health.HealthCheckResponse{Status: health.HealthCheckResponse_SERVING}
	if s.Refuses() {
		reply.Status = health.HealthCheckResponse_NOT_SERVING
	}
	return reply, grpc.SetHeader(ctx, metadata.Pairs(nodeHeader, s.Node))
}

// Watch implements [health.HealthServer]. It tells of no change, for clients only hold the stream.
func (s healthServer) Watch(req *health.HealthCheckRequest, stream health.Health_WatchServer) error {
	reply, err := s.Check(stream.Context(), req)
	if err == nil {
		err = stream.Send(reply)
	}
	if err != nil {
		return err
	}
	<-stream.Context().Done()
	return stream.Context().Err()
}
