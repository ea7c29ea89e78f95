package daemon

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"vlab/internal/agent"
)

const podSocket = agent.SocketDir + "/agent.sock"

// obeyInPod is an agent for the first caller on a socket, and for as long as that stays. Then it idles until ctx is
// done, for the kubelet would start it again.
func obeyInPod(ctx context.Context, socket string, on node) error {
	listener, err := new(net.ListenConfig).Listen(ctx, "unix", socket)
	if err != nil {
		return err
	}
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	conn, err := listener.Accept()
	_ = listener.Close() // it only removes the file
	if err == nil {
		calling, end := context.WithCancel(ctx)
		err = newDaemon(watchedWriter{conn, end}, on).obey(calling, conn)
		end()
		_ = conn.Close()
	}
	if err != nil && ctx.Err() == nil {
		return err
	}
	<-ctx.Done()
	return nil
}

// dialPod connects to the agent in a container of the node, which may have only just started.
func dialPod(ctx context.Context, container string) (conn net.Conn, err error) {
	const patience, pause = 10 * time.Second, 50 * time.Millisecond
	for deadline := time.Now().Add(patience); time.Now().Before(deadline) && ctx.Err() == nil; time.Sleep(pause) {
		err = errors.New("it has no process")
		for _, p := range processes() {
			if p.Container != container {
				continue
			}
			if conn, err = new(net.Dialer).DialContext(ctx, "unix", fmt.Sprintf("/proc/%d/root%s", p.PID, podSocket)); err == nil {
				return conn, nil
			}
		}
	}
	return nil, fmt.Errorf("cannot reach the client's container: %w", errors.Join(err, ctx.Err()))
}

// relay passes calls to an agent and its messages back, until the calls end. Its own end is that agent's too.
func relay(ctx context.Context, conn net.Conn, calls io.Reader, messages io.Writer) error {
	defer conn.Close()
	ended := make(chan error, 2)
	go func() {
		_, err := io.Copy(conn, calls)
		ended <- err
	}()
	go func() {
		_, err := io.Copy(messages, conn)
		ended <- errors.Join(errors.New("the client's container has stopped"), err)
	}()
	select {
	case err := <-ended:
		return err
	case <-ctx.Done():
		return nil
	}
}
