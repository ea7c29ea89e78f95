// Package explain says why a run came out as it did: what its outage waited for, which setting governs each wait, and
// what sets an odd run apart. It is pure, and changes no verdict.
package explain

import (
	"time"

	"vlab/internal/judge"
)

// Name is what clients waited for in a [Stage].
type Name string

// The names.
const (
	Detection       Name = "detection"
	Election        Name = "election"
	Address         Name = "address"
	Announcement    Name = "announcement"
	Unclaimed       Name = "unclaimed"
	EndpointRemoval Name = "endpoint_removal"
	Restart         Name = "restart"
	Rules           Name = "rules"
	Fault           Name = "fault"
	Client          Name = "client"
	Pause           Name = "pause"
	Unexplained     Name = "unexplained"
)

// Names returns all, in the order of a failover.
func Names() []Name {
	return []Name{Detection, Election, Address, Announcement, Unclaimed, EndpointRemoval, Restart, Rules, Fault, Client, Pause, Unexplained}
}

// meanings has in pending the text of a wait that has not come to its end.
var meanings = map[Name]struct{ title, pending, doc string }{
	Detection:       {"noticing the loss", "while the loss went unnoticed", "The other nodes, or the router, wait to be sure that the VIP's holder is gone."},
	Election:        {"the election", "while no node had won the Lease", "The Lease is free, and no other node has taken it yet."},
	Address:         {"adding the address", "while the new holder had not added the address", "The new holder puts the VIP on its interface."},
	Announcement:    {"the announcement", "while the VIP had not been announced", "The new holder has the VIP, and has not told the clients or the router yet."},
	Unclaimed:       {"a holder that clients can reach", "", "No node that clients can reach answers for the VIP, or a node that they cannot reach does."},
	EndpointRemoval: {"removing a dead replica", "while the dead replica was still an endpoint", "A replica cannot serve, and Kubernetes still lists it as an endpoint."},
	Restart:         {"starting a replica", "while no replica was ready", "No replica can take over, so clients wait for one to start."},
	Rules:           {"updating the nodes' rules", "while the nodes' rules were out of date", "The endpoints have changed, and kube-proxy has not updated every node's rules yet."},
	Fault:           {"the fault itself", "", "The fault makes requests fail, and nothing fails over."},
	Client:          {"the client's own timers", "while the client waited on its connection", "The client waits on a dead connection, or has not sent its next request yet."},
	Pause:           {"a pause between failures", "", "Requests succeed, but too briefly to count as recovery."},
	Unexplained:     {"unexplained", "", "Requests fail, and nothing in the record says why."},
}

// Title is a few words for it.
func (n Name) Title() string { return meanings[n].title }

func (n Name) pending() caption { return caption{Text: meanings[n].pending} }

// Doc is a sentence that defines it.
func (n Name) Doc() string { return meanings[n].doc }

// Loss is how many of the requests of a group of clients failed in some time.
type Loss string

// The losses.
const (
	Total   Loss = "total"
	Partial Loss = "partial"
	None    Loss = "none"
)

// Stage is a part of an outage in which clients waited for one thing.
type Stage struct {
	Name Name
	// Start counts from time zero.
	Start, Length time.Duration
	Loss          Loss
	// Failed and Requests count those of all clients in the group.
	Failed, Requests int
	// Setting is zero if none governs the stage.
	Setting Setting
	caption
}

// Brief reports whether the stage is no longer than the error of measuring it.
func (s Stage) Brief() bool { return s.Length <= judge.Tolerance }

// Setting is something that a user can change.
type Setting struct {
	// Value is empty if the record does not have it.
	Name, Value string
	// Of names the program, unless the setting is an argument in the lab.
	Of string
}

func (s Setting) String() string {
	switch {
	case s.Value != "":
		return s.Name + " = " + s.Value
	case s.Of != "":
		return s.Name + " of " + s.Of
	case s.Name != "":
		return s.Name + " (not set)"
	}
	return ""
}
