package plan

import (
	"maps"
	"slices"
	"sync"

	"vlab/schema"
)

// Resource is one instance, as it is stored or as it is planned.
type Resource struct {
	Addr schema.Addr
	// ID is fresh for each creation, and empty in the plan for one.
	ID             string
	Status         Status
	Args, Computed *schema.Values
	// DependsOn orders the deletion of resources that have left the configuration.
	DependsOn []schema.Addr
	// Unstored is what [Provider.Check] has read, and no state may hold. Only the provider knows its type.
	// A resource from a state has none, unless that is from [Engine.Suppose].
	Unstored any
	// Claims are set by [Provider.Check], so that a later check finds the resource with [Lab.Claimants]. No state holds them.
	Claims []Claim

	// checked is nil for a resource from a state.
	checked *checked
}

// Claim names something in a home that resources may compete for.
type Claim struct {
	Home schema.Addr
	Name string
}

// listing is a key of a lab's index. Without a type it is a claim, or with no name either, all that lives in the home.
type listing struct {
	Claim
	typeName string
}

func (r *Resource) listings() (all []listing) {
	if home := r.Args.Home(); !home.IsZero() {
		all = []listing{{Claim{Home: home}, ""}, {Claim{Home: home}, r.Addr.Type}}
	}
	for _, claim := range r.Claims {
		all = append(all, listing{Claim: claim})
	}
	return all
}

// Status says how far the last change to a resource got.
type Status string

// The statuses of a resource.
const (
	// Ready resources are as their arguments say.
	Ready Status = "ready"
	// Unfinished resources exist, but some steps of their last change did not end.
	Unfinished Status = "unfinished"
	// Tainted resources are half made, half deleted or [Spoiled], and can only be replaced.
	Tainted Status = "tainted"
)

func (r *Resource) with(status Status) *Resource {
	clone := *r
	clone.Status, clone.Args, clone.Computed = status, r.Args.Clone(), r.Computed.Clone()
	return &clone
}

// Lab is a set of resources: those of a state, or those that a plan leads to. It is safe for
// concurrent use, and the resources that it returns must not be changed.
type Lab struct {
	mu        sync.RWMutex
	resources map[schema.Addr]*Resource
	// index has each list in order.
	index map[listing][]schema.Addr
	// source is set for the lab that providers check and plan against.
	source *source
}

func newLab() *Lab {
	return &Lab{resources: map[schema.Addr]*Resource{}, index: map[listing][]schema.Addr{}}
}

// Get returns the resource at addr, or nil.
func (l *Lab) Get(addr schema.Addr) *Resource {
	l.mu.RLock()
	defer l.mu.RUnlock()
	return l.resources[addr]
}

// All returns the resources in order of address.
func (l *Lab) All() []*Resource {
	l.mu.RLock()
	defer l.mu.RUnlock()
	return slices.SortedFunc(maps.Values(l.resources), byAddr)
}

// Ready returns a lab of the resources that are [Ready].
func (l *Lab) Ready() *Lab {
	ready := newLab()
	for _, r := range l.All() {
		if r.Status == Ready {
			ready.put(r)
		}
	}
	return ready
}

// Residents returns the resources that live in home, in order of address.
func (l *Lab) Residents(home schema.Addr) []*Resource { return l.ResidentsOfType(home, "") }

// ResidentsOfType returns those [Lab.Residents] that are of one block type.
func (l *Lab) ResidentsOfType(home schema.Addr, typeName string) []*Resource {
	return l.listed(listing{Claim{Home: home}, typeName})
}

// Claimants returns the resources that have a claim, in order of address.
func (l *Lab) Claimants(claim Claim) []*Resource { return l.listed(listing{Claim: claim}) }

func (l *Lab) listed(key listing) (all []*Resource) {
	l.mu.RLock()
	defer l.mu.RUnlock()
	for _, addr := range l.index[key] {
		all = append(all, l.resources[addr])
	}
	return all
}

func byAddr(a, b *Resource) int { return a.Addr.Compare(b.Addr) }

func (l *Lab) size() int {
	l.mu.RLock()
	defer l.mu.RUnlock()
	return len(l.resources)
}

// replacing returns a copy, to which nothing may be added, with another resource at one address and in the same home.
func (l *Lab) replacing(r *Resource) *Lab {
	l.mu.RLock()
	defer l.mu.RUnlock()
	clone := &Lab{resources: maps.Clone(l.resources), index: l.index}
	clone.resources[r.Addr] = r
	return clone
}

func (l *Lab) id(addr schema.Addr) string {
	if r := l.Get(addr); r != nil {
		return r.ID
	}
	return ""
}

func (l *Lab) put(r *Resource) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.unlink(r.Addr)
	l.resources[r.Addr] = r
	for _, key := range r.listings() {
		if i, found := slices.BinarySearchFunc(l.index[key], r.Addr, schema.Addr.Compare); !found {
			l.index[key] = slices.Insert(l.index[key], i, r.Addr)
		}
	}
}

// remove drops a resource and all that lives in it.
func (l *Lab) remove(addr schema.Addr) {
	for _, resident := range l.Residents(addr) {
		l.remove(resident.Addr)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.unlink(addr)
	delete(l.resources, addr)
}

func (l *Lab) unlink(addr schema.Addr) {
	if old, ok := l.resources[addr]; ok {
		for _, key := range old.listings() {
			l.index[key] = slices.DeleteFunc(l.index[key], func(a schema.Addr) bool { return a == addr })
		}
	}
}

func (l *Lab) clone() *Lab {
	clone := newLab()
	for _, r := range l.All() {
		clone.put(r)
	}
	return clone
}
