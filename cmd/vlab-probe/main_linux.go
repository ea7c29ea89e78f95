// Command vlab-probe is what vlab runs in containers: the workload's server, the clients, the
// watchers and the keepers of faults. Nobody needs to start it by hand.
package main

import "vlab/internal/agent/daemon"

func main() { daemon.Main() }
