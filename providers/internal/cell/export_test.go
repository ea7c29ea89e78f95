package cell

// ChosenOf lets a test plan a lab with all block types, which package cell may not import.
var ChosenOf = chosenOf
