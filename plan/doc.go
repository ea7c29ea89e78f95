// Package plan is vlab's engine: it compares a lab with its state, expands the changes into a
// graph of steps, and executes them.
//
// It knows resources only through [Provider]. [Engine.Plan] changes nothing. [Plan.Apply] writes
// its intent to the state before each side effect and the outcome after it, so the next plan can
// go on from wherever an apply stopped.
package plan
