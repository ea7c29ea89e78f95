// Command reference writes the generated pages into docs. Run it in the repository's root:
//
//	go run ./providers/internal/reference
//
// It lives here because it reads the faults and the metrics, which package providers does not export.
package main

import (
	"log"
	"os"
	"path/filepath"

	"github.com/hashicorp/go-hclog"

	"vlab/providers"
)

const regenerate = "go run ./providers/internal/reference"

func main() {
	all, err := pages()
	if err != nil {
		log.Fatal(err)
	}
	for name, text := range all {
		if err := os.WriteFile(filepath.Join("docs", name), []byte(text), 0o644); err != nil {
			log.Fatal(err)
		}
	}
}

// pages returns the text of each, by its file's name.
func pages() (map[string]string, error) {
	workspace, err := providers.Open(".", hclog.NewNullLogger())
	if err != nil {
		return nil, err
	}
	const notice = "<!-- Do not edit. Change the code, and run: " + regenerate + " -->\n"
	return map[string]string{"reference.md": notice + blocksPage(workspace.Engine.Types()), "faults.md": notice + faultsPage()}, nil
}
