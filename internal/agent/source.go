package agent

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"sync"
)

//go:embed *.go daemon/*.go keeper/*.go agent.mod agent.sum
var source embed.FS

// Source returns the agent's source files, by their paths below this package. agent.mod and agent.sum
// are the lines of go.mod and go.sum that it needs.
func Source() map[string][]byte {
	files := map[string][]byte{}
	// Reading an embedded file cannot fail.
	_ = fs.WalkDir(source, ".", func(path string, entry fs.DirEntry, _ error) error {
		if !entry.IsDir() && !strings.HasSuffix(path, "_test.go") {
			files[path], _ = source.ReadFile(path)
		}
		return nil
	})
	return files
}

// Version is the SHA-256 of the source.
func Version() string { return version() }

var version = sync.OnceValue(func() string {
	files, hash := Source(), sha256.New()
	for _, path := range slices.Sorted(maps.Keys(files)) {
		fmt.Fprintf(hash, "%s %d\n%s", path, len(files[path]), files[path])
	}
	return hex.EncodeToString(hash.Sum(nil))
})

// Matches reports whether an executable is an agent built from this very source. Every agent embeds
// its source, so this needs no way to run it.
func Matches(executable []byte) bool {
	for _, content := range Source() {
		if !bytes.Contains(executable, content) {
			return false
		}
	}
	return true
}
