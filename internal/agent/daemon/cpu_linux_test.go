package daemon

import (
	"fmt"
	"testing"
	"testing/fstest"
	"time"
)

func TestSharesOfTheCPU(t *testing.T) {
	read := func(user, idle, stolen int, pressure string) cpuTime {
		t.Helper()
		proc := fstest.MapFS{"stat": {Data: fmt.Appendf(nil, "cpu  %d 0 0 %d 0 0 0 %d 0 0\ncpu0 1 2 3\n", user, idle, stolen)}}
		if pressure != "" {
			proc["pressure/cpu"] = &fstest.MapFile{Data: []byte("some avg10=46.37 avg60=14.70 avg300=10.97 total=" + pressure + "\nfull avg10=0.00\n")}
		}
		spent, err := readCPUTime(proc)
		if err != nil {
			t.Fatal(err)
		}
		return spent
	}
	const over = 250 * time.Millisecond
	got := read(130, 110, 15, "1100000").since(read(100, 100, 5, "1000000"), over)
	if got.Over != over || got.Busy != 0.8 || got.Steal != 0.2 || got.Pressure == nil || *got.Pressure != 0.4 {
		t.Errorf("the sample is %+v", got)
	}
	if got := read(130, 99, 0, "").since(read(100, 100, 0, ""), over); got.Busy != 1 || got.Pressure != nil {
		t.Errorf("without pressure, and with an idle time that went back, the sample is %+v", got)
	}
}
