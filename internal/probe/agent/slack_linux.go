package agent

import (
	"os"
	"runtime"
	"syscall"
	"time"
)

// slack is how late the kernel may end a sleep. While a goroutine runs, the Go runtime's monitor
// sleeps for 20 µs at a time, and in a virtual machine that is a quarter of what a request costs.
const slack = uintptr(500 * time.Microsecond)

// restartWithSlack starts the program anew, because the monitor's thread only inherits its slack. It
// returns if the slack is set already or cannot be, which only costs CPU time.
func restartWithSlack() {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	prctl := func(option, value uintptr) uintptr {
		result, _, _ := syscall.RawSyscall(syscall.SYS_PRCTL, option, value, 0)
		return result
	}
	if prctl(syscall.PR_GET_TIMERSLACK, 0) == slack {
		return
	}
	self, err := os.Executable()
	if prctl(syscall.PR_SET_TIMERSLACK, slack); err == nil && prctl(syscall.PR_GET_TIMERSLACK, 0) == slack {
		_ = syscall.Exec(self, os.Args, os.Environ())
	}
}
