// Package router defines how vlab starts vlab-router, its BGP router.
//
// vlab carries the source of this package and the one below it, to compile it anywhere. They use only the
// standard library and the modules in router.mod, which vlab itself does not link.
package router

import (
	"embed"
	"io/fs"
	"net/netip"
	"time"
)

// Config is the program's one argument, as JSON.
type Config struct {
	ASN uint32 `json:"asn"`
	// Hold is the hold time that it offers.
	Hold time.Duration `json:"hold"`
	// Addresses has one for each family, with the subnet whose hosts may be its neighbours. The router adds them to the
	// link that has the subnet. Docker's own choice could change at each start.
	Addresses []netip.Prefix `json:"addresses"`
}

// Ready is in the router's log once it takes sessions.
const Ready = "the router is ready"

// LeastBFD is the shortest interval of BFD packets that the router sends or expects.
const LeastBFD = 10 * time.Millisecond

//go:embed *.go daemon/*.go router.mod router.sum
var source embed.FS

// Source returns the files of this folder. router.mod and router.sum are the lines of go.mod and go.sum that it needs.
func Source() fs.FS { return source }
