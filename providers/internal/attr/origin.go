package attr

import (
	"os"

	"vlab/schema"
)

// The origins of what a block reads from the user's files.
const (
	FromManifest schema.Origin = "your manifest"
	FromChart    schema.Origin = "your chart"
)

// FromEnvironment returns the value for an argument that the block leaves out: an environment variable's, or else the fallback.
func FromEnvironment(args *schema.Values, f schema.Field, variable, fallback string) string {
	value := os.Getenv(variable)
	if value == "" {
		return fallback
	}
	args.SetOrigin(f, schema.Origin(variable))
	return value
}
