package agent

import (
	"bufio"
	"encoding/json"
	"io"
	"sync"
	"time"

	"vlab/internal/probe"
)

// outbox writes messages in order. Each write wakes four processes on its way to vlab, which costs
// more than a request does, so requests travel in batches.
type outbox struct {
	mu     sync.Mutex
	buffer *bufio.Writer
}

const batchTime = 100 * time.Millisecond

func newOutbox(w io.Writer) *outbox { return &outbox{buffer: bufio.NewWriterSize(w, 1<<15)} }

// send ignores errors: if vlab is gone, the input ends too.
func (o *outbox) send(m probe.Message) {
	o.mu.Lock()
	defer o.mu.Unlock()
	first := o.buffer.Buffered() == 0
	_ = json.NewEncoder(o.buffer).Encode(m)
	if m.Request == nil {
		_ = o.buffer.Flush()
	} else if first {
		time.AfterFunc(batchTime, o.flush)
	}
}

func (o *outbox) flush() {
	o.mu.Lock()
	defer o.mu.Unlock()
	_ = o.buffer.Flush()
}
