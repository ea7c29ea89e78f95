package daemon

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"vlab/internal/agent"
	"vlab/internal/agent/client"
	"vlab/internal/agent/protocol"
	"vlab/internal/agent/wire"
)

// roleVariable turns the test program into an agent with these arguments, for signals belong to a whole process.
const roleVariable = "VLAB_TEST_PROBE"

func TestMain(m *testing.M) {
	role := os.Getenv(roleVariable)
	if role == "" {
		os.Exit(m.Run())
	}
	if err := run(strings.Fields(role), host{onLoopback(), here{new(fakeNode)}}); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// onLoopback takes a free port in place of each given one, and prints its address.
func onLoopback() protocol.Sockets {
	return protocol.Sockets{
		TCP: func(ctx context.Context, _ int) (net.Listener, error) {
			listener, err := wire.ListenTCP(ctx, "127.0.0.1:0")
			if err == nil {
				fmt.Println(listener.Addr())
			}
			return listener, err
		},
		UDP: func(ctx context.Context, _ int) (*net.UDPConn, error) {
			conn, err := wire.ListenUDP(ctx, "127.0.0.1:0")
			if err == nil {
				fmt.Println(conn.LocalAddr())
			}
			return conn, err
		},
	}
}

// here runs commands in the agent's own folder.
type here struct{ *fakeNode }

func (here) Perform(_ string, action agent.Action) error {
	return exec.CommandContext(context.Background(), action.Command[0], action.Command[1:]...).Run()
}

// process is an agent that runs in a folder of its own.
type process struct {
	*exec.Cmd
	in    io.WriteCloser
	out   io.ReadCloser
	lines *bufio.Scanner
}

func startProbe(t *testing.T, role string, env ...string) process {
	t.Helper()
	self, err := os.Executable()
	check(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	cmd := exec.CommandContext(ctx, self)
	cmd.Dir, cmd.Env, cmd.Stderr = t.TempDir(), slices.Concat(os.Environ(), env, []string{roleVariable + "=" + role}), os.Stderr
	in, err := cmd.StdinPipe()
	check(t, err)
	out, err := cmd.StdoutPipe()
	check(t, err)
	check(t, cmd.Start())
	t.Cleanup(func() {
		cancel()
		_ = cmd.Wait()
	})
	return process{cmd, in, out, bufio.NewScanner(out)}
}

func (p process) call(t *testing.T, call agent.Call) {
	t.Helper()
	check(t, json.NewEncoder(p.in).Encode(call))
}

func (p process) line(t *testing.T) string {
	t.Helper()
	if !p.lines.Scan() {
		t.Fatal("the probe ended")
	}
	return p.lines.Text()
}

func (p process) message(t *testing.T) (m agent.Message) {
	t.Helper()
	check(t, json.Unmarshal([]byte(p.line(t)), &m))
	return m
}

// awaitSuccesses reads until a client has reported n more.
func (p process) awaitSuccesses(t *testing.T, n int) {
	t.Helper()
	for n > 0 {
		if request := p.message(t).Request; request != nil && request.Outcome == agent.OK {
			n--
		}
	}
}

// A VIP's new holder resets the connections that it does not know. grpc-go then writes a GOAWAY, which raises SIGPIPE.
func TestClientOutlivesAReset(t *testing.T) {
	for _, name := range []agent.Protocol{agent.HTTP, agent.H2C, agent.GRPC, agent.TCP} {
		for _, reuse := range []agent.Reuse{agent.Pooled, agent.Held} {
			t.Run(string(name)+" "+string(reuse), func(t *testing.T) {
				r := startReplica(t, name)
				client := startProbe(t, "client agent")
				client.call(t, agent.Call{Load: &agent.Load{Protocol: name, Address: r.Addr().String(), OwnServer: true, Reuse: reuse, Every: 4 * time.Millisecond, Timeout: time.Minute}})
				for range 3 {
					client.awaitSuccesses(t, 25)
					r.reset()
					for reuse == agent.Held {
						if c := client.message(t).Connection; c != nil && c.Ended == agent.Reset {
							break
						}
					}
				}
				client.awaitSuccesses(t, 50)
			})
		}
	}
}

// replica is vlab's server, which can reset its connections.
type replica struct {
	net.Listener
	mu    sync.Mutex
	conns []*net.TCPConn
}

func startReplica(t *testing.T, name agent.Protocol) *replica {
	listener, err := wire.ListenTCP(t.Context(), "127.0.0.1:0")
	check(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	r := &replica{Listener: listener}
	sockets := protocol.Sockets{TCP: func(context.Context, int) (net.Listener, error) { return r, nil }}
	serve, err := protocol.Server{Refuses: new(control).refuses}.Listen(t.Context(), sockets, agent.Listener{Protocol: name}, 0)
	check(t, err)
	go func() { _ = serve() }()
	return r
}

func (r *replica) Accept() (net.Conn, error) {
	conn, err := r.Listener.Accept()
	if err == nil {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.conns = append(r.conns, conn.(*net.TCPConn))
	}
	return conn, err
}

func (r *replica) reset() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, conn := range r.conns {
		_ = conn.SetLinger(0)
		_ = conn.Close()
	}
}

func TestServerHasAPortForEachListener(t *testing.T) {
	const listeners = "http,websocket+tls,udp,https+tls,dns"
	server := startProbe(t, "serve", agent.ProtocolVariable+"="+listeners, agent.NodeVariable+"=east")
	for _, l := range agent.ParseListeners(listeners) {
		load := agent.Load{Protocol: l.Protocol, Address: server.line(t), OwnServer: true, Timeout: time.Minute}
		if l.TLS {
			load.TLS = &agent.TLS{Insecure: true}
		}
		wantAnswer(t, load)
		if rules, _ := protocol.Lookup(l.Protocol); rules.Datagrams {
			if got, err := dialOnce(t.Context(), agent.Dial{Address: load.Address, Timeout: time.Minute, Datagram: &agent.Load{Protocol: l.Protocol}}); got != agent.OK {
				t.Errorf("a dial in %s: %s, %v", l.Protocol, got, err)
			}
		}
	}
	check(t, server.Process.Signal(syscall.SIGTERM))
	check(t, server.Wait())
}

func wantAnswer(t *testing.T, load agent.Load) {
	t.Helper()
	speaks, err := protocol.Client(load)
	check(t, err)
	if r := client.New(load, speaks, nil).Request(t.Context()); r.Outcome != agent.OK || r.Node != "east" {
		t.Fatalf("%s: %s from %q", load.Protocol, r.Result(), r.Node)
	}
}

func TestServerOutlivesAClientThatLeft(t *testing.T) {
	server := startProbe(t, "serve", agent.ProtocolVariable+"="+string(agent.TCP), agent.NodeVariable+"=east")
	load := agent.Load{Protocol: agent.TCP, Address: server.line(t), OwnServer: true, Timeout: time.Minute}
	for range 100 {
		// The first answer after the close draws a reset, and a later one raises SIGPIPE.
		conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", load.Address)
		check(t, err)
		_, err = io.WriteString(conn, strings.Repeat("\n", 100))
		check(t, err)
		check(t, conn.Close())
		wantAnswer(t, load)
	}
	check(t, server.Process.Signal(syscall.SIGTERM))
	check(t, server.Wait())
}

func TestKeeperUndoesItsFaultHoweverVlabEnds(t *testing.T) {
	shell := func(script string) []agent.Action { return []agent.Action{{Command: []string{"sh", "-c", script}}} }
	for name, end := range map[string]func(*testing.T, process){
		"the input ends": func(t *testing.T, p process) { check(t, p.in.Close()) },
		"SIGTERM":        func(t *testing.T, p process) { check(t, p.Process.Signal(syscall.SIGTERM)) },
		"SIGHUP":         func(t *testing.T, p process) { check(t, p.Process.Signal(syscall.SIGHUP)) },
		"a reply finds the output closed": func(t *testing.T, p process) {
			check(t, p.out.Close())
			p.call(t, agent.Call{})
		},
	} {
		t.Run(name, func(t *testing.T) {
			keeper := startProbe(t, "agent")
			keeper.call(t, agent.Call{Inject: &agent.Fault{ID: "a", Inject: shell(": >fault"), Undo: shell("mv fault undone"), Expiry: time.Hour}})
			if reply := keeper.message(t).Reply; reply.Error != "" {
				t.Fatal(reply.Error)
			}
			end(t, keeper)
			check(t, keeper.Wait())
			_, err := os.Stat(keeper.Dir + "/undone")
			check(t, err)
		})
	}
}

// A script's pipeline, such as one into head, relies on SIGPIPE to end its writer.
func TestCommandsStillDieOfSIGPIPE(t *testing.T) {
	keeper := startProbe(t, "agent")
	keeper.call(t, agent.Call{Run: &agent.Action{Command: []string{"sh", "-c", "kill -PIPE $$"}}})
	if got := keeper.message(t).Reply.Error; got != "signal: broken pipe" {
		t.Errorf("the command ended with %q", got)
	}
}
