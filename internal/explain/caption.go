package explain

import "vlab/internal/agent"

// caption is what a wait is said to be.
type caption struct {
	// Text follows a length, as in "until the Lease expired".
	Text string
	// ended is set if Text tells what happened at the end, and overdue if the wait lasted longer than its setting allows.
	ended, overdue bool
}

func until(end string) caption   { return caption{Text: "until " + end, ended: true} }
func while(state string) caption { return caption{Text: "while " + state} }
func betweenFailures() caption   { return caption{Text: "between two failures"} }

// told words a wait by whether its end ever came.
func told(end agent.Time, came, never caption) caption {
	if end == 0 {
		return never
	}
	return came
}

// beyond words the part of a wait that a setting does not explain.
func (c caption) beyond(s Setting) caption {
	return caption{Text: c.Text + ", longer than " + s.Name + " explains", ended: c.ended, overdue: true}
}
