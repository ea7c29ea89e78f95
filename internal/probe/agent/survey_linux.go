package agent

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"vlab/internal/probe"
)

func survey() (*probe.Survey, error) {
	s := &probe.Survey{Wall: time.Now(), CPUs: runtime.NumCPU(), Stopped: stoppedProcesses()}
	loadavg, err := os.ReadFile("/proc/loadavg")
	if err != nil {
		return nil, err
	}
	if _, err := fmt.Sscan(string(loadavg), &s.Load); err != nil {
		return nil, fmt.Errorf("read the load average: %w", err)
	}
	eth0, err := net.InterfaceByName("eth0")
	if err != nil {
		return nil, err
	}
	addrs, err := eth0.Addrs()
	if err != nil {
		return nil, err
	}
	s.MAC = eth0.HardwareAddr.String()
	for _, addr := range addrs {
		// A VIP is a network of one address.
		if prefix, ok := addr.(*net.IPNet); ok && prefix.IP.To4() != nil && s.IP == "" {
			if ones, bits := prefix.Mask.Size(); ones < bits {
				s.IP = prefix.IP.String()
			}
		}
	}
	return s, nil
}

func stoppedProcesses() []string {
	var names []string
	paths, _ := filepath.Glob("/proc/[0-9]*/stat") // the pattern is valid
	for _, path := range paths {
		stat, _ := os.ReadFile(path) // a process that has ended is not stopped
		// The line reads "PID (NAME) STATE ...", and NAME may hold anything.
		line := string(stat)
		if open, end := strings.Index(line, "("), strings.LastIndex(line, ")"); open >= 0 && end > open && strings.HasPrefix(line[end:], ") T") {
			names = append(names, line[open+1:end])
		}
	}
	return names
}
