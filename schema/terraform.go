package schema

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
)

// vlab reads none of Terraform's files by itself. One that is meant for the lab must not go unnoticed,
// and those of real Terraform code may lie in the same folder.

// terraformCode is what the *.tf files of one folder say.
type terraformCode struct {
	files []string
	// forLab has those with a block that only vlab knows.
	forLab []string
	// broken has why a file cannot be parsed. Nothing then tells whose it is.
	broken map[string]error
	// real is set if there is a block that only Terraform knows.
	real      bool
	variables []string
}

func hasSuffix(name string, suffixes ...string) bool {
	return !strings.HasPrefix(path.Base(name), ".") && slices.ContainsFunc(suffixes, func(s string) bool { return strings.HasSuffix(strings.TrimSuffix(name, ".json"), s) })
}

func isTerraform(name string) bool { return hasSuffix(name, ".tf", ".tofu") }

// peek parses a file that is no part of the lab, and so stays out of snapshots and diagnostics.
func (f *folder) peek(name string) (hcl.Body, error) {
	located, err := f.Locate(name)
	if err != nil {
		return hcl.EmptyBody(), err
	}
	data, err := readFile(located)
	if err != nil {
		return hcl.EmptyBody(), err
	}
	parse := parseFile
	if strings.HasSuffix(name, ".json") {
		parse = parseJSON
	}
	file, diags := parse(name, data)
	if d := FirstError(diags); d != nil { // its detail may quote a value
		return hcl.EmptyBody(), fmt.Errorf("line %d: %s", cmp.Or(d.Subject, &hcl.Range{Start: hcl.InitialPos}).Start.Line, d.Summary)
	}
	return file.Body, nil
}

func (l *loader) readTerraform(names []string) (code terraformCode) {
	code.broken = map[string]error{}
	blocks := []hcl.BlockHeaderSchema{
		{Type: "module", LabelNames: []string{"name"}},
		{Type: "terraform"}, {Type: "provider", LabelNames: []string{"name"}}, {Type: "variable", LabelNames: []string{"name"}},
		{Type: "resource", LabelNames: []string{"type", "name"}}, {Type: "data", LabelNames: []string{"type", "name"}},
	}
	for name := range l.types {
		blocks = append(blocks, hcl.BlockHeaderSchema{Type: name, LabelNames: []string{"name"}})
	}
	for _, name := range names {
		if !isTerraform(name) {
			continue
		}
		code.files = append(code.files, name)
		body, err := l.folder.peek(name)
		code.broken[name] = err
		content, _, _ := body.PartialContent(&hcl.BodySchema{Blocks: blocks}) // its errors are Terraform's to tell
		for _, block := range content.Blocks {
			switch {
			case l.types[block.Type] != nil || block.Type == "resource" && l.types[block.Labels[0]] != nil:
				code.forLab = append(code.forLab, name)
			case block.Type == "module":
				if l.isLabModule(path.Dir(name), block) {
					code.forLab = append(code.forLab, name)
				}
			case block.Type == "variable":
				code.variables = append(code.variables, block.Labels[0])
			default:
				code.real = true
			}
		}
	}
	return code
}

// isLabModule reports whether a module's source is a folder with files for vlab, and none for Terraform.
func (l *loader) isLabModule(dir string, block *hcl.Block) bool {
	content, _, _ := block.Body.PartialContent(&hcl.BodySchema{Attributes: []hcl.AttributeSchema{{Name: "source"}}})
	source, ok := content.Attributes["source"]
	if !ok {
		return false
	}
	value, diags := source.Expr.Value(nil)
	if diags.HasErrors() || value.Type() != cty.String || value.IsNull() {
		return false
	}
	names, _ := l.folder.list(path.Join(dir, value.AsString())) // it may be a registry's
	return !slices.ContainsFunc(names, isTerraform) && slices.ContainsFunc(names, func(name string) bool { return IsSource(path.Base(name)) })
}

// refuseTerraform reports the *.tf files that are meant for the lab.
func (l *loader) refuseTerraform(code terraformCode) {
	for _, name := range code.files {
		advice := "Rename it to " + strings.TrimSuffix(l.folder.Path(name), path.Ext(name)) + ".hcl."
		if strings.HasSuffix(name, ".json") {
			advice = "Write it as HCL, in a file with that ending."
		}
		switch {
		case slices.Contains(code.forLab, name):
		case code.broken[name] != nil:
			advice += fmt.Sprintf(" If it is Terraform's, correct it, so that vlab can tell (%v).", code.broken[name])
		case !code.real:
			advice += " If this folder is Terraform's too, give that code a terraform block."
		default:
			continue
		}
		l.errorf(hcl.Range{}, l.folder.Path(name)+" is not read", "A lab is made of *.hcl files. %s", advice)
	}
}

// isAutomatic reports whether Terraform would read a var file of that name without being told.
func isAutomatic(name string) bool {
	return strings.TrimSuffix(name, ".json") == "terraform.tfvars" || hasSuffix(name, ".auto.tfvars")
}

// unpassed reports the var files that Terraform would read by itself, and that are meant for the lab.
func (c *Config) unpassed(inputs []Input) (diags hcl.Diagnostics) {
	names, _ := c.folder.list(".") // Load has told
	for _, name := range names {
		if c.folder.frozen || !isAutomatic(name) || slices.ContainsFunc(inputs, func(in Input) bool { return c.folder.is(name, in.File) }) {
			continue
		}
		body, err := c.folder.peek(name)
		attrs, _ := body.JustAttributes()
		forLab := !c.terraform.real || err != nil
		for variable := range attrs {
			forLab = forLab || c.root.variables[variable] != nil && !slices.Contains(c.terraform.variables, variable)
		}
		if forLab {
			diags = append(diags, errorf(hcl.Range{}, name+" is not read",
				"vlab reads only the var files that you name. Pass -var-file=%s, or rename the file if it is not meant for every command.", name))
		}
	}
	return diags
}

// is reports whether a name in the lab and a path on the disk lead to one file.
func (f *folder) is(name, other string) bool {
	located, err := f.Locate(name)
	if err != nil {
		return false
	}
	a, errA := os.Stat(located)
	b, errB := os.Stat(other)
	return errA == nil && errB == nil && os.SameFile(a, b)
}
