package plan

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"slices"

	"vlab/internal/redact"
)

func digestOf(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(content)) }

// withholdKeys takes out the files that have a private key, and returns their digests.
func withholdKeys(files map[string][]byte) map[string]string {
	digests := map[string]string{}
	for name, content := range files {
		if redact.HasPrivateKey(string(content)) {
			digests[name] = digestOf(content)
			delete(files, name)
		}
	}
	return digests
}

// Snapshot returns the files for [schema.LoadSnapshot]. It reads those with a private key again, from the current folder.
func (s *Saved[Notes]) Snapshot() (map[string][]byte, error) {
	files := map[string][]byte{}
	maps.Copy(files, s.Files)
	for _, name := range slices.Sorted(maps.Keys(s.KeyFiles)) {
		if info, err := os.Stat(name); err == nil && info.Mode().IsRegular() {
			if files[name], err = os.ReadFile(name); err != nil {
				return nil, err
			}
		}
		if digestOf(files[name]) != s.KeyFiles[name] {
			return nil, fmt.Errorf("%s is missing or has changed. It has a private key, so the saved plan has only its digest: put it back, or plan again", name)
		}
	}
	return files, nil
}
