// Package tune chooses the settings that a tune block tries next, and judges its trials. It is pure: a search that is
// resumed needs nothing but its records. docs/tune.md gives the method.
package tune
