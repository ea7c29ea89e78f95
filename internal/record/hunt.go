package record

// Hunt is the question of a hunt block.
type Hunt struct{}

// Scenario is the cell that a hunt tried.
type Scenario struct{}
