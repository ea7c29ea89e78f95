// Command vlab-router is what vlab runs in the container of a router block. Nobody needs to start it by hand.
package main

import "vlab/internal/router/daemon"

func main() { daemon.Main() }
