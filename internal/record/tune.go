package record

// Tune is the question of a tune block.
type Tune struct{}

// Candidate is the settings under which a tune tried a cell.
type Candidate struct{}
