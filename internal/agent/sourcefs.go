package agent

import "io/fs"

// SourceFS returns the files of this folder.
func SourceFS() fs.FS { return source }
