package daemon

import (
	"time"

	"vlab/internal/agent"
)

// reports queues what a client has to tell, so that a slow output delays no request.
type reports struct {
	// requests has them in the order in which they were due, so that a reader has seen all that came before.
	requests    chan chan agent.Message
	connections chan agent.Message
}

func newReports(load agent.Load) reports {
	// Room for all requests in flight, and for an output that stalls for a while.
	const stall = 10 * time.Second
	room := (load.Longest()+stall)/load.Every + 1
	r := reports{requests: make(chan chan agent.Message, room)}
	if load.Reuse == agent.Held {
		r.connections = make(chan agent.Message, room)
	}
	return r
}

// forward sends until requests is closed. What happened to a connection before a request ended comes before that request.
func (r reports) forward(send func(agent.Message)) {
	for {
		result, open := await(r.requests, r.connections, send)
		if !open {
			return
		}
		m, _ := await(result, r.connections, send)
		for range len(r.connections) {
			send(<-r.connections)
		}
		send(m)
	}
}

// await receives from one channel, and meanwhile sends what comes on another.
func await[T any](from <-chan T, meanwhile <-chan agent.Message, send func(agent.Message)) (T, bool) {
	for {
		select {
		case value, open := <-from:
			return value, open
		case m := <-meanwhile:
			send(m)
		}
	}
}
