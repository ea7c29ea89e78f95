package agent

import (
	"embed"
	"io/fs"
)

//go:embed *.go client/*.go daemon/*.go keeper/*.go protocol/*.go wire/*.go agent.mod agent.sum
var source embed.FS

// Source returns the files of this folder. agent.mod and agent.sum are the lines of go.mod and go.sum that it needs.
func Source() fs.FS { return source }
