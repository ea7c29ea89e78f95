package view

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"al.essio.dev/pkg/shellescape"
	"github.com/aymanbagabas/go-udiff"

	"vlab/schema"
)

// Unformatted names a file whose layout is not the standard one, and can show the difference.
func (u *UI) Unformatted(path string, layout schema.Layout, withDiff bool) {
	u.out.print(printable(path) + "\n")
	switch {
	case !withDiff:
	case !utf8.Valid(layout.Before) || bytes.IndexByte(layout.Before, 0) >= 0:
		u.out.print("Its encoding changes to UTF-8.\n")
	default:
		diff := udiff.Unified("old/"+path, "new/"+path, string(layout.Before), string(layout.After))
		if u.out.fd >= 0 { // elsewhere it may go to patch, which needs every byte
			diff = printable(strings.ReplaceAll(diff, "\r\n", "\n"))
		}
		u.out.print(diff)
	}
}

// LabStarted says where the starter lab is, and what to do next.
func (u *UI) LabStarted(path, dir string) {
	command := "vlab plan"
	if dir != "." {
		command = "vlab -chdir=" + shellescape.Quote(dir) + " plan"
	}
	u.out.print(printable("Wrote " + path + ". See what it would do with: " + command + "\n"))
}

// LabExists says that there was nothing to start.
func (u *UI) LabExists() {
	u.out.print("The folder already has a lab, so nothing was written. It needs no init: go on with vlab plan.\n")
}
