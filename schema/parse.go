package schema

import (
	"bytes"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	hcljson "github.com/hashicorp/hcl/v2/json"

	"vlab/schema/internal/funcs"
)

// parseFile reads HCL as people save it. The file is never nil, and its Bytes are what the
// diagnostics point into. Its Body is valid only without errors.
func parseFile(name string, data []byte) (*hcl.File, hcl.Diagnostics) {
	src := plainText(data)
	if len(src) > 0 && !bytes.HasSuffix(src, []byte("\n")) {
		src = append(src, '\n') // a heredoc needs it to end
	}
	tokens, _ := hclsyntax.LexConfig(src, name, hcl.InitialPos) // the parser repeats these errors
	if diags := checkTokens(tokens); diags.HasErrors() {
		return &hcl.File{Bytes: src}, diags
	}
	return hclsyntax.ParseConfig(plainSpaces(src, tokens), name, hcl.InitialPos)
}

// syntaxOf returns nil for JSON.
func syntaxOf(file *hcl.File) *hclsyntax.Body {
	body, _ := file.Body.(*hclsyntax.Body)
	return body
}

// parseJSON is [parseFile] for JSON.
func parseJSON(name string, data []byte) (*hcl.File, hcl.Diagnostics) {
	src := plainText(data)
	// JSON's brackets and strings are close enough to HCL's, once nothing looks like a template.
	masked := bytes.Map(func(r rune) rune {
		if r == '$' || r == '%' {
			return '_'
		}
		return r
	}, src)
	tokens, _ := hclsyntax.LexConfig(masked, name, hcl.InitialPos)
	if diags := checkTokens(tokens); diags.HasErrors() {
		return &hcl.File{Bytes: src}, diags
	}
	file, diags := hcljson.Parse(src, name)
	return file, diags[:min(len(diags), 1)] // the others follow from the first
}

// syntax is the lexer and the parser for something smaller than a file.
type syntax struct {
	lex   func([]byte, string, hcl.Pos) (hclsyntax.Tokens, hcl.Diagnostics)
	parse func([]byte, string, hcl.Pos) (hclsyntax.Expression, hcl.Diagnostics)
}

func parseExpression(name string, src []byte) (hcl.Expression, hcl.Diagnostics) {
	return syntax{hclsyntax.LexExpression, hclsyntax.ParseExpression}.read(name, src, nil)
}

func parseTemplate(name string, src []byte, known funcs.Table) (hcl.Expression, hcl.Diagnostics) {
	return syntax{hclsyntax.LexTemplate, hclsyntax.ParseTemplate}.read(name, src, known)
}

func (s syntax) read(name string, src []byte, known funcs.Table) (hcl.Expression, hcl.Diagnostics) {
	tokens, _ := s.lex(src, name, hcl.InitialPos) // the parser repeats these errors
	if diags := checkTokens(tokens); diags.HasErrors() {
		return nil, diags
	}
	expr, diags := s.parse(src, name, hcl.InitialPos)
	if diags.HasErrors() {
		return nil, diags
	}
	return guard(expr, known), nil
}
