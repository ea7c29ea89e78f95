package schema

import (
	"bytes"
	"io"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclwrite"
)

// Layout is a file of HCL as it is and as it should be laid out.
type Layout struct {
	// After is in UTF-8, with the line ends of Before. It is nil if there are errors.
	Before, After []byte
	// Source is what the diagnostics point into.
	Source *hcl.File
}

// LayOut reads a file of HCL and formats it. It writes nothing.
func LayOut(path string) (Layout, hcl.Diagnostics) {
	data, err := readFile(path)
	return layOut(path, data, err)
}

// LayOutStream is [LayOut] for HCL that is in no file.
func LayOutStream(name string, r io.Reader) (Layout, hcl.Diagnostics) {
	data, err := readAll(name, r)
	return layOut(name, data, err)
}

func layOut(name string, data []byte, readErr error) (Layout, hcl.Diagnostics) {
	if readErr != nil {
		return Layout{}, hcl.Diagnostics{failure("Cannot read a file", readErr)}
	}
	file, diags := parseFile(name, data)
	l := Layout{Before: data, Source: file}
	if diags.HasErrors() {
		return l, diags
	}
	if l.After = hclwrite.Format(file.Bytes); bytes.Contains(toUTF8(data), []byte("\r\n")) {
		l.After = bytes.ReplaceAll(l.After, []byte("\n"), []byte("\r\n"))
	}
	return l, diags
}
