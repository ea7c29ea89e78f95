package record

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"
)

// Group is the clients of one clients block.
type Group struct {
	// Name is empty if the block has none, and then it is the cell's only one.
	Name string `json:"name,omitempty"`
	// Held is set if each client holds one connection, and Datagrams if that is a flow, which cannot end.
	Held      bool `json:"held,omitempty"`
	Datagrams bool `json:"datagrams,omitempty"`
	// Retries is how often a client repeats a request that fails.
	Retries int `json:"retries,omitempty"`
	// Timeout is how long each try may take.
	Timeout time.Duration `json:"timeout,omitempty"`
	// Settle is the time without a failure that ends one of its episodes. The run's is the longest of these.
	Settle time.Duration `json:"settle"`
}

var groupName = regexp.MustCompile(`^[a-z][a-z0-9_-]{0,31}$`)

// CheckGroupName allows only what can stand in the name of a metric, which no report escapes.
func CheckGroupName(name string) error {
	if !groupName.MatchString(name) {
		return errors.New(`it must be up to 32 lower-case letters, digits, "-" and "_", and start with a letter`)
	}
	return nil
}

// GroupOf returns that of a client.
func (run *Run) GroupOf(client string) Group {
	name, _ := Unqualify(client)
	if i := slices.IndexFunc(run.Groups, func(g Group) bool { return g.Name == name }); i >= 0 {
		return run.Groups[i]
	}
	return Group{Settle: run.Settle}
}

// GroupNames returns those of the groups that have one.
func (run *Run) GroupNames() (names []string) {
	for _, g := range run.Groups {
		if g.Name != "" {
			names = append(names, g.Name)
		}
	}
	return names
}

// Qualify names a group's client or its own value of a metric, as in "feed.client1" and "feed.outage".
func Qualify(group, name string) string {
	if group == "" {
		return name
	}
	return group + "." + name
}

// Unqualify undoes [Qualify].
func Unqualify(qualified string) (group, name string) {
	if group, name, ok := strings.Cut(qualified, "."); ok {
		return group, name
	}
	return "", qualified
}

// Newcomer is the client that runs beside those of a group that keeps its connections, and opens one for each request.
const Newcomer = "newcomer"

// IPv6Suffix ends the names of a dual-stack run's clients that ask the IPv6 VIP.
const IPv6Suffix = "-ipv6"

// IsNewcomer reports whether a client is a [Newcomer], of any group and either family.
func IsNewcomer(client string) bool {
	_, name := Unqualify(client)
	return strings.TrimSuffix(name, IPv6Suffix) == Newcomer
}
