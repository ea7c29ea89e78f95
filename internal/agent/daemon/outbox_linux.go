package daemon

import (
	"bufio"
	"encoding/json"
	"io"
	"sync"
	"time"

	"vlab/internal/agent"
)

// outbox writes messages in order. Each write wakes four processes on its way to vlab, which costs
// more than a request does, so requests and stalls travel in batches.
type outbox struct {
	mu     sync.Mutex
	buffer *bufio.Writer
	// oldest is when the batch began. A later request usually ends it, which spares the timer a wake-up.
	oldest time.Time
	timer  *time.Timer
}

const batchTime = 100 * time.Millisecond

func newOutbox(w io.Writer) *outbox {
	o := &outbox{buffer: bufio.NewWriterSize(w, 1<<15)}
	o.timer = time.AfterFunc(batchTime, o.flush)
	return o
}

// send ignores errors: the agent ends with the first, through [watchedWriter].
func (o *outbox) send(m agent.Message) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.buffer.Buffered() == 0 {
		o.oldest = time.Now()
		o.timer.Reset(batchTime * 3 / 2)
	}
	_ = json.NewEncoder(o.buffer).Encode(m)
	if batched := m.Request != nil || m.Connection != nil && m.Connection.Stall > 0; !batched || time.Since(o.oldest) >= batchTime {
		o.timer.Stop()
		_ = o.buffer.Flush()
	}
}

func (o *outbox) flush() {
	o.mu.Lock()
	defer o.mu.Unlock()
	_ = o.buffer.Flush()
}

// watchedWriter calls failed when a write does. An agent that vlab cannot hear must not keep a fault in place.
type watchedWriter struct {
	io.Writer
	failed func()
}

func (w watchedWriter) Write(p []byte) (int, error) {
	n, err := w.Writer.Write(p)
	if err != nil {
		w.failed()
	}
	return n, err
}
