// Package view is all that vlab prints. Results go to standard output; progress, questions and
// errors go to standard error. Nothing here decides anything.
package view

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"
	"sync"
	"unicode"

	"github.com/charmbracelet/x/ansi"
	"github.com/hashicorp/hcl/v2"
	"golang.org/x/term"

	"vlab/internal/phrase"
	"vlab/internal/redact"
)

// formatVersion is that of the JSON views. Keys may be added within a version.
const formatVersion = 1

// UI writes to the user.
type UI struct {
	out, err *stream
	redactor *redact.Redactor
	// warnings has those that were printed, which a plan then keeps.
	warnings hcl.Diagnostics
	// events is set if a program reads the progress.
	events *Events
}

// New returns a UI on the two streams. It uses colour on terminals, unless told not to.
func New(stdout, stderr io.Writer, noColor bool) *UI {
	noColor = noColor || os.Getenv("NO_COLOR") != ""
	return &UI{out: newStream(stdout, noColor), err: newStream(stderr, noColor)}
}

// SetRedactor keeps r's secrets out of all that is printed, and must come before the first print.
// Standard error is prose, and is redacted as it is written. Results have a structure, so their
// fields are redacted before they are laid out.
func (u *UI) SetRedactor(r *redact.Redactor) { u.redactor, u.err.redactor = r, r }

// Err returns the first error in writing a result.
func (u *UI) Err() error { return u.out.failure }

// Log returns the writer for log lines, which stay clear of live progress.
func (u *UI) Log() io.Writer { return u.err }

// Raw prints a result as it is.
func (u *UI) Raw(text string) { u.out.print(text) }

// Error prints an error.
func (u *UI) Error(err error) {
	u.err.print(u.err.paint(red, "Error: ") + printable(err.Error()) + "\n")
}

// Warn prints a problem that does not stop the command.
func (u *UI) Warn(text string) {
	u.err.print(u.err.paint(yellow, "Warning: ") + printable(text) + "\n")
}

// Valid says that the lab is valid, as far as it could be checked with some variables unset.
func (u *UI) Valid(unset int) {
	text := "The lab is valid."
	if unset > 0 {
		text = fmt.Sprintf("The lab is valid, apart from what could not be checked with %s unset.", phrase.Count(unset, "variable"))
	}
	u.out.print(u.out.paint(green, text) + "\n")
}

// Ask asks whether to go ahead.
func (u *UI) Ask(command string) {
	u.err.print("\n" + u.err.paint(bold, "Type yes to "+command+": "))
}

// Version prints vlab's version.
func (u *UI) Version(version string, asJSON bool) {
	platform := runtime.GOOS + "/" + runtime.GOARCH
	if asJSON {
		printJSON(u, map[string]string{"version": version, "platform": platform})
	} else {
		u.out.print("vlab " + version + " " + platform + "\n")
	}
}

func printJSON[T any](u *UI, value T) {
	out := json.NewEncoder(u.out)
	out.SetIndent("", "  ")
	out.SetEscapeHTML(false)
	if err := out.Encode(value); err != nil {
		u.out.fail(err)
	}
}

// stream is one of the two outputs. Below its permanent lines it can keep a footer, which it redraws.
type stream struct {
	w     io.Writer
	fd    int // -1 unless w is a terminal
	color bool
	// redactor is nil for a stream of results.
	redactor *redact.Redactor

	mu      sync.Mutex
	footer  []string
	failure error
}

func newStream(w io.Writer, noColor bool) *stream {
	s := &stream{w: w, fd: -1}
	if file, ok := w.(*os.File); ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb" {
		s.fd, s.color = int(file.Fd()), !noColor
	}
	return s
}

// size returns zeros unless the stream is a terminal that knows its size.
func (s *stream) size() (width, height int) {
	if width, height, err := term.GetSize(s.fd); err == nil {
		return width, height
	}
	return 0, 0
}

// Write implements [io.Writer].
func (s *stream) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(p), s.redraw(s.redactor.Text(string(p)), s.footer)
}

func (s *stream) print(text string) { _, _ = s.Write([]byte(text)) } // failure keeps the error

func (s *stream) fail(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.failure = cmp.Or(s.failure, err)
}

func (s *stream) setFooter(lines []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	_ = s.redraw("", lines) // failure keeps the error
}

// redraw erases the footer, adds text, and draws the new footer, in one write so that nothing flickers.
func (s *stream) redraw(text string, footer []string) error {
	if len(s.footer) > 0 {
		text = "\r" + ansi.CursorUp(len(s.footer)) + ansi.EraseScreenBelow + text
	}
	if len(footer) > 0 {
		text += strings.Join(footer, "\n") + "\n"
	}
	s.footer = footer
	_, err := io.WriteString(s.w, text)
	if s.failure == nil {
		s.failure = err
	}
	return err
}

// style is the parameter of an ANSI "select graphic rendition".
type style string

const (
	plain  style = ""
	bold   style = "1"
	faint  style = "2"
	red    style = "1;31"
	green  style = "1;32"
	yellow style = "1;33"
)

func (s *stream) paint(st style, text string) string {
	if !s.color || st == plain || text == "" {
		return text
	}
	return "\x1b[" + string(st) + "m" + text + ansi.ResetStyle
}

// printable keeps text from elsewhere, such as a pod's log, from steering the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// each maps a slice. The result is never nil, so JSON has [] and not null.
func each[A, B any](in []A, f func(A) B) []B {
	out := make([]B, len(in))
	for i, a := range in {
		out[i] = f(a)
	}
	return out
}

func orNull(s string) *string {
	if s == "" {
		return nil
	}
	return &s
}
