// Package agent defines how vlab talks to vlab-probe, its program inside containers: one JSON
// [Call] per line on the agent's standard input, and one [Message] per line on its output.
//
// vlab carries the source of this package and those below it, to compile it anywhere. They use only
// the standard library and the modules in agent.mod.
package agent

import (
	"fmt"
	"net/netip"
	"strings"
	"time"
)

// Time is a reading of CLOCK_MONOTONIC in nanoseconds. All containers of one Docker host share it.
type Time int64

// Add returns the time d later.
func (t Time) Add(d time.Duration) Time { return t + Time(d) }

// Sub returns the time from u to t.
func (t Time) Sub(u Time) time.Duration { return time.Duration(t - u) }

// Call asks for at most one thing. An empty Call asks only for a [Reply].
//
// Dial, Check, Fetch, Survey, Run, Read, Logs, ReadRules, Inject and Undo are answered concurrently, so replies come in any order.
type Call struct {
	ID int `json:"id"`

	// Dial opens one TCP connection, for [Reply.Outcome].
	Dial *Dial `json:"dial,omitempty"`
	// Load starts a client, which reports each [Request] in order.
	Load *Load `json:"load,omitempty"`
	// Check makes requests of its own until one succeeds, for at most [CheckLimit]. It fails, with what it saw, if the
	// server cannot be the one that they are meant for. If no server answers, it has nothing to say.
	Check *Load `json:"check,omitempty"`
	// Pause stops the client's requests for at most this long, and leaves its connections open.
	Pause time.Duration `json:"pause,omitempty"`
	// Resume ends a pause, with a schedule that starts now.
	Resume bool `json:"resume,omitempty"`
	// Reconnect has the client's next requests start with an empty pool, or a new held connection.
	Reconnect bool `json:"reconnect,omitempty"`
	// Ports asks for [Reply.Ports].
	Ports bool `json:"ports,omitempty"`
	// Fetch makes one HTTP request, for [Reply.Fetched].
	Fetch *Fetch `json:"fetch,omitempty"`
	// Sniff starts to report each [ARP] frame that claims this address. It also asks for the address as a
	// new client does, and reports who gives an [Answer]. Sniff, Watch and Route may come once for each family.
	Sniff string `json:"sniff,omitempty"`
	// Watch starts to report whether this address is on eth0, as a [Claim].
	Watch string `json:"watch,omitempty"`
	// Route starts to report the kernel's route to this very address, as [Message.NextHops].
	Route string `json:"route,omitempty"`
	// Via adds a route.
	Via *Via `json:"via,omitempty"`
	// ForgetNeighbours drops what the kernel knows of the MACs behind some addresses.
	ForgetNeighbours []netip.Addr `json:"forget_neighbours,omitempty"`
	// Survey asks for [Reply.Survey].
	Survey bool `json:"survey,omitempty"`
	// SampleCPU starts to report the host's [CPU].
	SampleCPU bool `json:"sample_cpu,omitempty"`
	// Capture starts to report [Message.Packets], in the place of an earlier capture. EndCapture reports the last of them,
	// and asks for [Reply.Dropped]. It fails without a capture.
	Capture    *Capture `json:"capture,omitempty"`
	EndCapture bool     `json:"end_capture,omitempty"`

	// The rest need the PID and network namespaces of a node.

	// Rules starts to report the addresses that kube-proxy's rules have for a Service.
	Rules *Rules `json:"rules,omitempty"`
	// ReadRules reads them once, for [Reply.Rules].
	ReadRules *Rules `json:"read_rules,omitempty"`
	// Run performs an action that needs no undo.
	Run *Action `json:"run,omitempty"`
	// Read runs a command, for [Reply.Output].
	Read []string `json:"read,omitempty"`
	// Logs reads the node's own files, for [Reply.Log]. That needs neither the kubelet nor the API server.
	Logs *Logs `json:"logs,omitempty"`
	// Inject puts a fault in place until Undo, its expiry, a signal or the end of the input.
	Inject *Fault `json:"inject,omitempty"`
	// Undo ends the injection with this [Fault.ID].
	Undo string `json:"undo,omitempty"`
}

// Dial is a check of whether a port can be reached.
type Dial struct {
	Address string        `json:"address"`
	Timeout time.Duration `json:"timeout"`
	// Datagram, for a port in UDP, is asked once in place of a handshake. Any answer is [OK]. Its own address and
	// timeout do not count.
	Datagram *Load `json:"datagram,omitempty"`
}

// Via is a route.
type Via struct {
	To      netip.Prefix `json:"to"`
	Gateway netip.Addr   `json:"gateway"`
}

// Rules names a Service's rules on a node.
type Rules struct {
	// Mode is kube-proxy's.
	Mode string `json:"mode"`
	// Service is "namespace/name".
	Service string `json:"service"`
	// ClusterIPs has the Service's in each family whose rules count.
	ClusterIPs []netip.Addr `json:"cluster_ips"`
}

// Fault is a change to a node, with its undo.
type Fault struct {
	// ID is unique to the injection, and must pass [CheckID].
	ID     string   `json:"id"`
	Inject []Action `json:"inject"`
	// Undo must be harmless if the fault is not, or only partly, in place.
	Undo   []Action      `json:"undo"`
	Expiry time.Duration `json:"expiry"`
}

// MarkDir is a folder on the node that survives a reboot. A fault with an undo has a file there, named by
// its ID, from before its first action until its undo has succeeded.
const MarkDir = "/var/lib/vlab"

// CheckID returns an error unless id can name a file in [MarkDir].
func CheckID(id string) error {
	if id == "" || id == "." || id == ".." || strings.ContainsAny(id, "/\x00") {
		return fmt.Errorf("the injection ID %q is not a file name", id)
	}
	return nil
}

// Action is a command in the node's own file system, or a signal to its processes.
type Action struct {
	Command []string `json:"command,omitempty"`
	Stdin   string   `json:"stdin,omitempty"`
	// Env adds to the command's environment, as NAME=value.
	Env    []string `json:"env,omitempty"`
	Signal Signal   `json:"signal,omitempty"`
	// PIDs get the signal. Without any, all processes do, but for those in Except.
	PIDs   []int `json:"pids,omitempty"`
	Except []int `json:"except,omitempty"`
	// Delay starts to hold packets back instead. EndDelays ends the delays that the same injection started,
	// and none outside an injection. The agent's end ends them all.
	Delay     *Delay `json:"delay,omitempty"`
	EndDelays bool   `json:"end_delays,omitempty"`
}

// Delay makes packets late, and keeps their order.
type Delay struct {
	// To is the address whose packets are delayed. Without one, all frames out of eth0 are.
	To string `json:"to,omitempty"`
	// Each packet's delay is drawn evenly from By - Jitter to By + Jitter.
	By     time.Duration `json:"by"`
	Jitter time.Duration `json:"jitter,omitempty"`
}

// Signal is a signal's name as kill(1) takes it.
type Signal string

// The signals that faults send.
const (
	Kill      Signal = "KILL"
	Terminate Signal = "TERM"
	Interrupt Signal = "INT"
	Stop      Signal = "STOP"
	Continue  Signal = "CONT"
)

// Message is a reply or an observation. Beside At and IPv6, one field is set.
type Message struct {
	At         Time        `json:"at"`
	Reply      *Reply      `json:"reply,omitempty"`
	Request    *Request    `json:"request,omitempty"`
	Connection *Connection `json:"connection,omitempty"`
	ARP        *ARP        `json:"arp,omitempty"`
	Answer     *Answer     `json:"answer,omitempty"`
	Claim      *Claim      `json:"claim,omitempty"`
	// NextHops has those of the route, sorted. It is empty without a route.
	NextHops *[]string `json:"next_hops,omitempty"`
	// IPv6 is set if an ARP, an Answer, a Claim or the NextHops are about such an address.
	IPv6 bool `json:"ipv6,omitempty"`
	// Rules has the addresses in them, sorted.
	Rules *[]string `json:"rules,omitempty"`
	// Unreadable says why the rules cannot be read.
	Unreadable string `json:"unreadable,omitempty"`
	CPU        *CPU   `json:"cpu,omitempty"`
	// Packets have times of their own.
	Packets []Packet `json:"packets,omitempty"`
}

// Reply answers the [Call] with the same ID.
type Reply struct {
	ID int `json:"id"`
	// Began and Ended enclose the work.
	Began Time   `json:"began"`
	Ended Time   `json:"ended"`
	Error string `json:"error,omitempty"`
	// Outcome answers a Dial.
	Outcome Outcome `json:"outcome,omitempty"`
	// Expired answers an Undo that came too late: the fault had ended by itself.
	Expired bool     `json:"expired,omitempty"`
	Survey  *Survey  `json:"survey,omitempty"`
	Fetched *Fetched `json:"fetched,omitempty"`
	Output  string   `json:"output,omitempty"`
	// Rules has the addresses in them, sorted.
	Rules []string `json:"rules,omitempty"`
	// Ports has the source ports of the client's latest connections.
	Ports []int `json:"ports,omitempty"`
	// Log is in order of time.
	Log []LogLine `json:"log,omitempty"`
	// Dropped counts the packets that the kernel had no room for, wanted or not.
	Dropped int `json:"dropped,omitempty"`
}

// Took is how long the work did.
func (r Reply) Took() time.Duration { return r.Ended.Sub(r.Began) }

// Survey is what an agent sees around it.
type Survey struct {
	// Wall is the time of day at [Reply.Began].
	Wall time.Time `json:"wall"`
	// MAC and IPs are those of eth0, without a VIP. It has one for each family, IPv4 first. Docker gives a container
	// an IPv4 address even if its cluster has none.
	MAC string       `json:"mac"`
	IPs []netip.Addr `json:"ips"`
	// Load is the one-minute load average of the kernel, which has CPUs processors.
	Load float64 `json:"load"`
	CPUs int     `json:"cpus"`
	// Busy and Idle count the processors' time since boot, in ticks.
	Busy uint64 `json:"busy"`
	Idle uint64 `json:"idle"`

	Processes []Process `json:"processes"`
}

// Process is a living process in the agent's PID namespace.
type Process struct {
	PID int `json:"pid"`
	// Name is the kernel's, of at most 15 bytes.
	Name    string `json:"name"`
	Stopped bool   `json:"stopped,omitempty"`
	// Container is the ID of the innermost container that it runs in, as far as its cgroup tells.
	Container string `json:"container,omitempty"`
}

// ARP is a frame whose sender says that it has the sniffed address. In IPv6 it is a neighbour advertisement to a group.
type ARP struct {
	MAC   string `json:"mac"`
	Reply bool   `json:"reply"`
}

// Answer says whether a MAC answers when it is asked for the sniffed address. The message's time is that
// of its first answer, or of its last.
type Answer struct {
	MAC     string `json:"mac"`
	Present bool   `json:"present"`
}

// AskInterval is the time between two questions for the sniffed address.
const AskInterval = 100 * time.Millisecond

// Claim says whether a node has the watched address on eth0. One that is tentative does not count.
type Claim struct {
	Present bool `json:"present"`
	// MAC is that of eth0.
	MAC string `json:"mac,omitempty"`
}

// ActionLimit is how long an [Action] may take.
const ActionLimit = 30 * time.Second

// CheckLimit is how long a [Call.Check] may take.
const CheckLimit = 45 * time.Second
