// Package record stores what runs observed. Metrics and verdicts are never stored.
// docs/formats.md describes the files.
package record

import (
	"time"

	"vlab/internal/agent"
	"vlab/schema"
)

// format is the version of the files that this code writes.
const format = 2

// Run is the summary of one run. Its events are in a file of their own.
type Run struct {
	FormatVersion int `json:"format_version"`
	// Name is unique in the series, and names the run's files.
	Name        string      `json:"name"`
	Environment schema.Addr `json:"environment"`
	Started     time.Time   `json:"started"`
	Warmup      bool        `json:"warmup"`
	Build       Build       `json:"build,omitzero"`
	// Void says why vlab spoiled or abandoned the run. The judge may find further reasons in its events.
	Void string `json:"void,omitempty"`
	// Findings has what had to be repaired, and what else was amiss.
	Findings []Finding `json:"findings,omitempty"`

	// Holder and HolderMAC are those before the fault. They are empty without a VIP.
	Holder    string   `json:"holder,omitempty"`
	HolderMAC string   `json:"holder_mac,omitempty"`
	Clients   []string `json:"clients"`
	// Groups has one for each clients block. A run of format 1 has none.
	Groups []Group `json:"groups,omitempty"`
	// Zones is set if the clients are on nodes and each answer names its node.
	Zones *Zones `json:"zones,omitempty"`
	// OfAPI is set if the clients ask the API server, so that there is no workload.
	OfAPI bool `json:"of_api,omitempty"`
	// Routed is set if the nodes advertise the VIP to a router, and NoLease if no Lease says who has it.
	Routed  bool `json:"routed,omitempty"`
	NoLease bool `json:"no_lease,omitempty"`
	// DualStack is set if there is a VIP in each family.
	DualStack bool `json:"dual_stack,omitempty"`
	// ChecksStandbys is set if the check after the heal tests every standby, and not only those that the run has disturbed.
	ChecksStandbys bool `json:"checks_standbys,omitempty"`
	// ARPInterval is the pause between two of a holder's announcements.
	ARPInterval time.Duration `json:"arp_interval,omitempty"`
	// RestWait and QuietWait are how long the run waited for the lab's rest and for a quiet host.
	RestWait  time.Duration `json:"rest_wait"`
	QuietWait time.Duration `json:"quiet_wait"`
	// Delay is the random wait before the fault.
	Delay time.Duration `json:"delay"`
	// Seed decides what else chance does in the run, such as which replica is hit.
	Seed uint64 `json:"seed"`
	// Settle is how long successes must last to count as recovery.
	Settle time.Duration `json:"settle"`
	Marks  Marks         `json:"marks"`
	// Injections has each time that a fault was in place, in the order in which they began. They may overlap.
	Injections []Injection `json:"spells,omitempty"`
	// AutoHold is set if a fault was to last until recovery, and CutShort if vlab gave up waiting for that.
	AutoHold bool `json:"auto_hold,omitempty"`
	CutShort bool `json:"cut_short,omitempty"`
	// Unsettled says what was still amiss when the wait after the undo ran out. Abandoned is set if
	// that was the cluster, the VIP or a lost replica, whatever clients still got.
	Unsettled string `json:"unsettled,omitempty"`
	Abandoned bool   `json:"abandoned,omitempty"`

	// ClockError bounds the error in the times of what vlab itself saw through the API server.
	ClockError time.Duration `json:"clock_error"`
	HostLoad   float64       `json:"host_load"`
	HostCPUs   int           `json:"host_cpus"`
	// HostBusy is the share of the CPUs' time that was in use when the wait for a quiet host ended.
	HostBusy float64 `json:"host_busy"`

	// Capture is nil unless the cell asked for one.
	Capture *Capture `json:"capture,omitempty"`
}

// QuietBusy is the most [Run.HostBusy] of a quiet host. Above it, a run's times deserve some doubt.
const QuietBusy = 0.8

// Finding is something amiss that no metric shows.
type Finding struct {
	Kind FindingKind `json:"kind"`
	Text string      `json:"text"`
	// Fatal is set if the system could not have failed over again.
	Fatal bool `json:"fatal,omitempty"`
	// Standbys is how many have not passed, if one failed test was that of several.
	Standbys int `json:"standbys,omitempty"`
}

// AfterHeal starts the text of a [Finding] that was made between the heal and the test of the standbys.
// A hunt tells by it whether a fault or that test has left an address.
const AfterHeal = "after the heal"

// FindingKind is what a [Finding] is about.
type FindingKind string

// The kinds of finding.
const (
	NotCompeting    FindingKind = "not_competing"
	NotServing      FindingKind = "not_serving"
	NoStandby       FindingKind = "no_standby"
	Untested        FindingKind = "untested"
	Unannounced     FindingKind = "unannounced"
	LeftoverAddress FindingKind = "leftover_address"
	SharedAddress   FindingKind = "shared_address"
	SplitBrain      FindingKind = "split_brain"
	StaleNeighbour  FindingKind = "stale_neighbour"
	Unsettled       FindingKind = "unsettled"
	UnreadableRules FindingKind = "unreadable_rules"
)

// Zones has the zone of each client, and of each node by the name that answers give it.
type Zones struct {
	Clients map[string]string `json:"clients"`
	Nodes   map[string]string `json:"nodes"`
}

// Marks are the phases of a run. All are zero if the lab never came to rest. They span the scenario from its first
// injection to its last undo. Faults that last until recovery end together, and Undo is when the first of those did.
type Marks struct {
	Start  agent.Time `json:"start"`
	Inject agent.Time `json:"inject"`
	// InPlace is time zero.
	InPlace agent.Time `json:"in_place"`
	Undo    agent.Time `json:"undo"`
	Undone  agent.Time `json:"undone"`
	// End is the time up to which every request is recorded.
	End agent.Time `json:"end"`
}

// Injection is one time that a fault was in place, with the times of [Marks].
type Injection struct {
	// Step is the place of its fault in the scenario, from 0. The injections of a fault that flaps share it.
	Step int `json:"step,omitempty"`
	// Fault names the kind and the target.
	Fault string `json:"fault,omitempty"`

	Inject  agent.Time `json:"inject"`
	InPlace agent.Time `json:"in_place"`
	Undo    agent.Time `json:"undo"`
	Undone  agent.Time `json:"undone"`
	// Nodes has those that it acted on, and Unreachable those that took no connection from outside while it lasted.
	Nodes       []string `json:"nodes,omitempty"`
	Unreachable []string `json:"unreachable,omitempty"`
	// SilentIn has the family, "IPv4" or "IPv6", of each unreachable node that still answered in a dual-stack run's other.
	SilentIn map[string]string `json:"silent_in,omitempty"`
	// OnLink is set if the Unreachable nodes ran on, and ARP and NDP passed.
	OnLink bool `json:"on_link,omitempty"`
	// Rebooted has the nodes that its undo power-cycled, and Replicas the addresses of those that it hit.
	Rebooted []string `json:"rebooted,omitempty"`
	Replicas []string `json:"replicas,omitempty"`
	// Moves is set if the VIP should go to another node for it, and Removes if its replicas should stop being endpoints.
	Moves   bool `json:"moves,omitempty"`
	Removes bool `json:"removes,omitempty"`
}

// Nobody is a holder that a fault has made up. It is no node.
const Nobody = "vlab-nobody"

// Event is one observation. Beside At and From, it has one subject.
type Event struct {
	At agent.Time `json:"at"`
	// From is a client, a node, a pod or a Kubernetes object.
	From string `json:"from,omitempty"`

	Request    *agent.Request    `json:"request,omitempty"`
	Connection *agent.Connection `json:"connection,omitempty"`
	ARP        *agent.ARP        `json:"arp,omitempty"`
	Answer     *agent.Answer     `json:"answer,omitempty"`
	Claim      *agent.Claim      `json:"claim,omitempty"`
	// NextHops has the nodes to which the router sends the VIP's traffic, after a change.
	NextHops *[]string `json:"next_hops,omitempty"`
	// IPv6 comes with an ARP, an Answer, a Claim or NextHops that are about such an address.
	IPv6 bool `json:"ipv6,omitempty"`
	// Lease is the holder after a write to the Lease, which may be "". A load balancer need not have one.
	Lease *string `json:"lease,omitempty"`
	// Term comes with a Lease.
	Term *Term `json:"term,omitempty"`
	// Endpoints has the node of each ready replica, and comes with their Addresses.
	Endpoints *[]string `json:"endpoints,omitempty"`
	Addresses *[]string `json:"addresses,omitempty"`
	// Rules has the addresses in a node's rules for the Service.
	Rules *[]string `json:"rules,omitempty"`
	// Unreadable says why a node's rules cannot be read, until it next reports them.
	Unreadable string `json:"unreadable,omitempty"`
	// CaughtUp marks the end of a gap in vlab's watches. What the API server reported just then happened earlier.
	CaughtUp bool `json:"caught_up,omitempty"`
	// Restarts counts those of a pod, and comes with whether that is a Replica.
	Restarts int  `json:"restarts,omitempty"`
	Replica  bool `json:"replica,omitempty"`
	// Ready is a node's condition after a change, and Heartbeat a renewal of its Lease.
	Ready     *bool `json:"ready,omitempty"`
	Heartbeat bool  `json:"heartbeat,omitempty"`
	// Event is a Kubernetes event.
	Event string `json:"event,omitempty"`
	// Log is a line from the Source on a node. With LogGap, it is vlab's own word on lines that are missing.
	Log    string `json:"log,omitempty"`
	Source Source `json:"source,omitempty"`
	LogGap bool   `json:"log_gap,omitempty"`
	// CPU is a sample of the host's processors.
	CPU *agent.CPU `json:"cpu,omitempty"`
}

// Source is the program that wrote a line of a log.
type Source string

// The sources. The lines of Kubernetes' programs begin a few seconds before a run's start.
const (
	LoadBalancer Source = ""
	KubeProxy    Source = "kube-proxy"
	APIServer    Source = "kube-apiserver"
)

// Term is what a Lease itself says of its holder's time in office.
type Term struct {
	// Number counts the times that the Lease was acquired.
	Number int `json:"number"`
	// Acquired is when the holder began the attempt that won it.
	Acquired agent.Time `json:"acquired"`
}
