package daemon

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"

	"vlab/internal/agent"
	"vlab/internal/agent/keeper"
	"vlab/internal/agent/protocol"
)

// node is what the agent runs beside.
type node interface {
	keeper.Node
	output(agent.Action) ([]byte, error)
	// podLogs is the folder in which the runtime writes what containers print.
	podLogs() fs.FS
}

// daemon answers calls until its input ends, so it never outlives the vlab that started it.
type daemon struct {
	clock  clock
	node   node
	keeper *keeper.Keeper
	// orders reach the client, if there is one.
	orders chan agent.Call
	ports  *agent.Ports
	// tap is nil unless a capture is under way.
	tap *tap
	*outbox
}

func newDaemon(out io.Writer, on node) *daemon {
	return &daemon{clock: newClock(), node: on, keeper: keeper.New(on), outbox: newOutbox(out)}
}

func (a *daemon) obey(ctx context.Context, in io.Reader) error {
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	go func() {
		for calls := json.NewDecoder(in); ; {
			var call agent.Call
			if err := calls.Decode(&call); err != nil {
				end(err)
				return
			}
			if isSlow(call) {
				go a.reply(ctx, call, end)
			} else {
				a.reply(ctx, call, end)
			}
		}
	}()
	<-ctx.Done()
	err := context.Cause(ctx)
	if errors.Is(err, io.EOF) || errors.Is(err, context.Canceled) {
		err = nil
	}
	return errors.Join(err, a.keeper.Close())
}

// isSlow reports whether a call may wait for the network or the node. The others keep their order.
func isSlow(call agent.Call) bool {
	return call.Dial != nil || call.Check != nil || call.Fetch != nil || call.Survey ||
		call.Run != nil || call.Read != nil || call.Logs != nil || call.ReadRules != nil || call.Inject != nil || call.Undo != ""
}

func (a *daemon) reply(ctx context.Context, call agent.Call, fail func(error)) {
	reply := agent.Reply{ID: call.ID, Began: a.clock.now()}
	if err := a.answer(ctx, call, &reply, fail); err != nil {
		reply.Error = err.Error()
	}
	reply.Ended = a.clock.now()
	a.send(agent.Message{At: reply.Ended, Reply: &reply})
}

// answer does what a call asks. Work that goes on in the background calls fail if it cannot,
// because missing observations must not pass for a quiet network.
func (a *daemon) answer(ctx context.Context, call agent.Call, reply *agent.Reply, fail func(error)) (err error) {
	switch {
	case call.Dial != nil:
		reply.Outcome, err = dialOnce(ctx, *call.Dial)
	case call.Rules != nil:
		return a.watchRules(ctx, *call.Rules, fail)
	case call.ReadRules != nil:
		reply.Rules, err = a.readRules(*call.ReadRules)
	case call.Load != nil:
		return a.startClient(ctx, *call.Load)
	case call.Check != nil:
		provideRoots(*call.Check)
		return protocol.CheckFit(ctx, *call.Check)
	case call.Pause > 0, call.Resume, call.Reconnect:
		return a.tellClient(ctx, call)
	case call.Ports && a.ports != nil:
		reply.Ports = a.ports.Latest()
	case call.Fetch != nil:
		reply.Fetched, err = fetch(ctx, *call.Fetch)
	case call.Sniff != "":
		return a.sniff(ctx, call.Sniff, fail)
	case call.Watch != "":
		return a.watch(call.Watch, fail)
	case call.Route != "":
		return a.watchRoute(call.Route, fail)
	case call.Via != nil:
		return addRoute(*call.Via)
	case call.ForgetNeighbours != nil:
		return forgetNeighbours(call.ForgetNeighbours)
	case call.Survey:
		reply.Survey, err = survey()
	case call.SampleCPU:
		return a.sampleCPU(ctx, os.DirFS("/proc"), fail)
	case call.Capture != nil:
		return a.startCapture(ctx, *call.Capture)
	case call.EndCapture:
		reply.Dropped, err = a.endCapture()
	case call.Logs != nil:
		reply.Log, err = readLogs(a.node.podLogs(), *call.Logs, a.clock.ofWall())
	case call.Run != nil:
		return a.keeper.Run(*call.Run)
	case call.Read != nil:
		out, err := a.node.output(agent.Action{Command: call.Read})
		reply.Output = string(out)
		return err
	case call.Inject != nil:
		return a.keeper.Inject(*call.Inject)
	case call.Undo != "":
		reply.Expired, err = a.keeper.Undo(call.Undo)
	}
	return err
}
