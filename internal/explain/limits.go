package explain

import "time"

// The models have these limits too. This package may not import them, so a test holds the two together.

// slack is what a program is allowed for acting once its timer has run out.
const slack = 500 * time.Millisecond

// longestElection is two looks at the Lease, of which a candidate takes one every 1 to 2.2 retry periods. It needs one
// to see the last renewal, and one to win.
func longestElection(retry time.Duration) time.Duration { return retry * 44 / 10 }
