// Package hunt chooses the scenarios of a hunt, shrinks those that end in a violation, and gives the hunt its verdict.
// It is pure: each choice follows from the question and the trials so far.
package hunt
