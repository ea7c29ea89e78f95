package view

import (
	"bytes"
	"fmt"

	"github.com/hashicorp/hcl/v2"

	"vlab/internal/phrase"
)

// mostProblems is how many diagnostics a terminal gets. The JSON has them all.
const mostProblems = 50

// Problems prints diagnostics, each with its source line.
func (u *UI) Problems(files map[string]*hcl.File, diags hcl.Diagnostics) {
	for _, d := range diags {
		if d.Severity == hcl.DiagWarning {
			u.warnings = append(u.warnings, d)
		}
	}
	shown := diags[:min(len(diags), mostProblems)]
	width, _ := u.err.size()
	safe := map[string]*hcl.File{}
	for _, d := range shown {
		if d.Subject != nil && files[d.Subject.Filename] != nil && safe[d.Subject.Filename] == nil {
			safe[d.Subject.Filename] = printableFile(*files[d.Subject.Filename])
		}
		clean := *d
		// The stream would see the detail only after it is wrapped, and a source line only in pieces.
		clean.Summary, clean.Detail = printable(d.Summary), printable(u.redactor.Text(d.Detail))
		var text bytes.Buffer
		_ = hcl.NewDiagnosticTextWriter(&text, safe, uint(width), u.err.color).WriteDiagnostic(&clean) // a buffer takes anything
		u.err.print(text.String())
	}
	if rest := len(diags) - len(shown); rest > 0 {
		u.err.print(fmt.Sprintf("And %s. vlab validate -json lists them all.\n", phrase.Count(rest, "more problem")))
	}
}

// printableFile is like [printable], but keeps every byte in its place, for ranges count bytes.
func printableFile(file hcl.File) *hcl.File {
	file.Bytes = bytes.Clone(file.Bytes)
	for i, b := range file.Bytes {
		if b < ' ' && b != '\n' && b != '\t' {
			file.Bytes[i] = '?'
		}
	}
	return &file
}

type validationJSON struct {
	FormatVersion  int              `json:"format_version"`
	Valid          bool             `json:"valid"`
	ErrorCount     int              `json:"error_count"`
	WarningCount   int              `json:"warning_count"`
	UnsetVariables []string         `json:"unset_variables"`
	Diagnostics    []diagnosticJSON `json:"diagnostics"`
}

type diagnosticJSON struct {
	Severity string     `json:"severity"`
	Summary  string     `json:"summary"`
	Detail   string     `json:"detail"`
	Range    *rangeJSON `json:"range,omitempty"`
}

type rangeJSON struct {
	Filename string       `json:"filename"`
	Start    positionJSON `json:"start"`
	End      positionJSON `json:"end"`
}

// positionJSON has no byte offset: those of diagnostics count in the decoded text, not in the file.
type positionJSON struct {
	Line   int `json:"line"`
	Column int `json:"column"`
}

func rangeToJSON(at *hcl.Range) *rangeJSON {
	if at == nil {
		return nil
	}
	return &rangeJSON{at.Filename, positionJSON{at.Start.Line, at.Start.Column}, positionJSON{at.End.Line, at.End.Column}}
}

// ValidationJSON prints what validate found, with the keys that editors know from Terraform.
func (u *UI) ValidationJSON(diags hcl.Diagnostics, unset []string) {
	out := validationJSON{
		FormatVersion: formatVersion, Valid: !diags.HasErrors(),
		UnsetVariables: append([]string{}, unset...), Diagnostics: []diagnosticJSON{},
	}
	for _, d := range diags {
		entry := diagnosticJSON{Severity: "error", Summary: u.redactor.Text(d.Summary), Detail: u.redactor.Text(d.Detail), Range: rangeToJSON(d.Subject)}
		if d.Severity == hcl.DiagWarning {
			entry.Severity = "warning"
			out.WarningCount++
		} else {
			out.ErrorCount++
		}
		out.Diagnostics = append(out.Diagnostics, entry)
	}
	printJSON(u, out)
}
