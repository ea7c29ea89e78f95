package record

import (
	"time"

	"vlab/internal/agent"
	"vlab/internal/atomicfile"
)

const captureSuffix = ".pcapng"

// CaptureZero is the timestamp that a run's time zero has in its capture. It is a midnight, so a packet's time of day
// in UTC is its time on the timeline.
func CaptureZero() time.Time { return time.Date(1970, time.January, 2, 0, 0, 0, 0, time.UTC) }

// Capture describes the file with the headers of a run's packets.
type Capture struct {
	// File is its name in the folder of the series.
	File    string `json:"file"`
	Packets int    `json:"packets"`
	// Dropped counts the packets that the kernel lost because an agent read too slowly.
	Dropped int `json:"dropped,omitempty"`
	// Omitted counts the packets that did not fit in the file. All of them came within the Gaps.
	Omitted int   `json:"omitted,omitempty"`
	Gaps    []Gap `json:"gaps,omitempty"`
	// Interrupted has the clients and nodes whose packets end before the run did, as after a reboot.
	Interrupted []string `json:"interrupted,omitempty"`
}

// Gap is a time of which a capture has no packet. It includes its ends.
type Gap struct {
	From agent.Time `json:"from"`
	To   agent.Time `json:"to"`
}

// SaveCapture writes the run's packets beside its events, and returns the file's name.
func (w *Writer) SaveCapture(pcapng []byte) (string, error) {
	name := w.run + captureSuffix
	return name, atomicfile.Write(w.dir.path(name), pcapng, 0o644)
}
