package cell

import "vlab/schema"

// capture is no input of a series, so turning it on or off keeps the runs.
var capture = schema.Bool("capture", "Whether each new run keeps the headers of its clients' packets in a [pcapng file](odd-runs.md#packet-captures). "+
	"The default is false. A change to it keeps the runs that the cell already has.")
