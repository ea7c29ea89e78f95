package main

import (
	"fmt"
	"os"
)

// ticks is the time of all processors since the boot. It is zero where there is no /proc.
type ticks struct{ busy, stolen float64 }

func readTicks() (t ticks) {
	stat, _ := os.ReadFile("/proc/stat")
	var user, nice, system, idle, waiting, irq, softIRQ float64
	_, _ = fmt.Sscanf(string(stat), "cpu %f %f %f %f %f %f %f %f", &user, &nice, &system, &idle, &waiting, &irq, &softIRQ, &t.stolen)
	t.busy = user + nice + system + irq + softIRQ + t.stolen
	return t
}

// stolenSince returns the share of the time that processes wanted and a hypervisor gave to others.
func stolenSince(before ticks) string {
	now := readTicks()
	if now.busy == before.busy {
		return ""
	}
	return fmt.Sprintf("%.0f%%", 100*(now.stolen-before.stolen)/(now.busy-before.busy))
}
