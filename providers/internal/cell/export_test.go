package cell

// These let a test plan a lab with all block types, which package cell may not import.
var InputsOf, ChosenOf = InputsOf, chosenOf
