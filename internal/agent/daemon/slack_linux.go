package daemon

import (
	"os"
	"runtime"
	"syscall"
	"time"
)

// A thread's slack is how late the kernel may end its sleeps. While a goroutine runs, the Go runtime's
// monitor sleeps for 20 µs at a time, and in a virtual machine that is a quarter of what a request costs.
const monitorSlack, usualSlack = 2 * time.Millisecond, 50 * time.Microsecond

// calmMonitor starts the program anew, because the monitor's thread can only inherit its slack. It
// returns if that is set already or cannot be, which only costs CPU time.
func calmMonitor() {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if slack() == monitorSlack {
		return
	}
	self, err := os.Executable()
	if setSlack(monitorSlack); err == nil && slack() == monitorSlack {
		_ = syscall.Exec(self, os.Args, os.Environ())
	}
}

// bePunctual undoes calmMonitor for the calling thread, which may be the next to wait for a timer.
func bePunctual() { setSlack(usualSlack) }

func slack() time.Duration {
	d, _, _ := syscall.RawSyscall(syscall.SYS_PRCTL, syscall.PR_GET_TIMERSLACK, 0, 0)
	return time.Duration(d)
}

func setSlack(d time.Duration) {
	_, _, _ = syscall.RawSyscall(syscall.SYS_PRCTL, syscall.PR_SET_TIMERSLACK, uintptr(d), 0)
}
