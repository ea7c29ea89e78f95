package record

// Build is the version of the lab that an apply measured. Any part may be empty.
type Build struct {
	// Commit is the one that was checked out in the lab's git repository.
	Commit string `json:"commit,omitempty"`
	// Modified is set if a tracked file of the lab differed from that commit.
	Modified bool `json:"modified,omitempty"`
	// Label is the user's name for the apply, such as a CI job's number.
	Label string `json:"label,omitempty"`
}
