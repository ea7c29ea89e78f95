package daemon

import (
	"fmt"
	"os"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"time"

	"vlab/internal/agent"
)

func survey() (*agent.Survey, error) {
	s := &agent.Survey{Wall: time.Now(), CPUs: runtime.NumCPU(), Processes: processes()}
	loadavg, err := os.ReadFile("/proc/loadavg")
	if err != nil {
		return nil, err
	}
	if _, err := fmt.Sscan(string(loadavg), &s.Load); err != nil {
		return nil, fmt.Errorf("read the load average: %w", err)
	}
	spent, err := readCPUTime(os.DirFS("/proc"))
	if err != nil {
		return nil, err
	}
	s.Busy, s.Idle = spent.busy, spent.idle
	eth0, ips, err := ownAddresses()
	if err != nil {
		return nil, err
	}
	s.MAC, s.IPs = eth0.HardwareAddr.String(), ips
	return s, nil
}

var containerID = regexp.MustCompile(`[0-9a-f]{64}`)

func processes() []agent.Process {
	var all []agent.Process
	for _, pid := range allPIDs() {
		dir := "/proc/" + strconv.Itoa(pid)
		stat, _ := os.ReadFile(dir + "/stat") // a process may end at any time
		// The line reads "PID (NAME) STATE ...", and NAME may hold anything.
		line := string(stat)
		open, end := strings.Index(line, " ("), strings.LastIndex(line, ") ")
		if open < 0 || end < open || strings.HasPrefix(line[end:], ") Z") {
			continue
		}
		p := agent.Process{PID: pid, Name: line[open+2 : end], Stopped: strings.HasPrefix(line[end:], ") T")}
		// A runtime may leave some hierarchies alone, so the one with the most containers tells.
		cgroups, _ := os.ReadFile(dir + "/cgroup")
		depth := 0
		for hierarchy := range strings.Lines(string(cgroups)) {
			if ids := containerID.FindAllString(hierarchy, -1); len(ids) > depth {
				p.Container, depth = ids[len(ids)-1], len(ids)
			}
		}
		all = append(all, p)
	}
	return all
}
