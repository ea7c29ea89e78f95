// Package funcs has the language's functions, under Terraform's names and with its behaviour. Each
// gives the same result for the same arguments and files, so that a second plan is empty.
package funcs

import (
	"errors"
	"net/url"
	"path"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/tryfunc"
	ctyyaml "github.com/zclconf/go-cty-yaml"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"
)

// Table holds functions by name.
type Table = map[string]function.Function

// Group is the functions of one subject.
type Group struct {
	Title     string
	Functions Table
}

// Pure returns the functions that need only their arguments. Those whose result can be far larger
// than their arguments refuse to build more than maxValues values or maxText bytes.
func Pure(maxValues, maxText int) []Group {
	text := func(f function.Function, size estimate) function.Function { return bounded(f, size, maxText, "bytes") }
	return []Group{
		{"Numbers", Table{
			"abs":      stdlib.AbsoluteFunc,
			"ceil":     stdlib.CeilFunc,
			"floor":    stdlib.FloorFunc,
			"log":      stdlib.LogFunc,
			"max":      stdlib.MaxFunc,
			"min":      stdlib.MinFunc,
			"parseint": stdlib.ParseIntFunc,
			"pow":      stdlib.PowFunc,
			"signum":   stdlib.SignumFunc,
			"sum":      sum(),
		}},
		{"Strings", Table{
			"basename":    convertText("path", infallible(path.Base)),
			"chomp":       stdlib.ChompFunc,
			"dirname":     convertText("path", infallible(path.Dir)),
			"endswith":    testText("suffix", strings.HasSuffix),
			"format":      text(stdlib.FormatFunc, formatSize),
			"formatdate":  stdlib.FormatDateFunc,
			"formatlist":  text(stdlib.FormatListFunc, formatListSize),
			"indent":      text(stdlib.IndentFunc, indentSize),
			"join":        text(stdlib.JoinFunc, joinSize),
			"lower":       stdlib.LowerFunc,
			"regex":       stdlib.RegexFunc,
			"regexall":    stdlib.RegexAllFunc,
			"replace":     text(replace(), replaceSize),
			"split":       stdlib.SplitFunc,
			"startswith":  testText("prefix", strings.HasPrefix),
			"strcontains": testText("substr", strings.Contains),
			"strrev":      stdlib.ReverseFunc,
			"substr":      stdlib.SubstrFunc,
			"timeadd":     stdlib.TimeAddFunc,
			"title":       stdlib.TitleFunc,
			"trim":        stdlib.TrimFunc,
			"trimprefix":  stdlib.TrimPrefixFunc,
			"trimspace":   stdlib.TrimSpaceFunc,
			"trimsuffix":  stdlib.TrimSuffixFunc,
			"upper":       stdlib.UpperFunc,
		}},
		{"Collections", Table{
			"alltrue":         quantifier(false),
			"anytrue":         quantifier(true),
			"chunklist":       stdlib.ChunklistFunc,
			"coalesce":        coalesce(),
			"coalescelist":    stdlib.CoalesceListFunc,
			"compact":         stdlib.CompactFunc,
			"concat":          joining(stdlib.ConcatFunc, cty.Type.IsListType, cty.ListVal),
			"contains":        stdlib.ContainsFunc,
			"distinct":        distinct(),
			"element":         stdlib.ElementFunc,
			"flatten":         stdlib.FlattenFunc,
			"index":           index(),
			"keys":            stdlib.KeysFunc,
			"length":          length(),
			"lookup":          lookup(),
			"matchkeys":       matchKeys(),
			"merge":           stdlib.MergeFunc,
			"one":             one(),
			"range":           stdlib.RangeFunc,
			"reverse":         stdlib.ReverseListFunc,
			"setintersection": stdlib.SetIntersectionFunc,
			"setproduct":      bounded(setProduct(), productSize, maxValues/8, "values"),
			"setsubtract":     stdlib.SetSubtractFunc,
			"setunion":        joining(stdlib.SetUnionFunc, cty.Type.IsSetType, cty.SetVal),
			"slice":           stdlib.SliceFunc,
			"sort":            stdlib.SortFunc,
			"transpose":       transpose(),
			"values":          stdlib.ValuesFunc,
			"zipmap":          stdlib.ZipmapFunc,
		}},
		{"Types and errors", Table{
			"can":      tryfunc.CanFunc,
			"tobool":   stdlib.MakeToFunc(cty.Bool),
			"tolist":   toCollection(cty.List(cty.DynamicPseudoType)),
			"tomap":    toCollection(cty.Map(cty.DynamicPseudoType)),
			"tonumber": stdlib.MakeToFunc(cty.Number),
			"toset":    toCollection(cty.Set(cty.DynamicPseudoType)),
			"tostring": stdlib.MakeToFunc(cty.String),
			"try":      tryfunc.TryFunc,
		}},
		{"Encodings", Table{
			"base64decode": convertText("str", base64Decode),
			"base64encode": convertText("str", infallible(func(s string) string { return toBase64([]byte(s)) })),
			"csvdecode":    stdlib.CSVDecodeFunc,
			"jsondecode":   checked(stdlib.JSONDecodeFunc, checkJSON),
			"jsonencode":   stdlib.JSONEncodeFunc,
			"urlencode":    convertText("str", infallible(url.QueryEscape)),
			"yamldecode":   checked(ctyyaml.YAMLDecodeFunc, checkYAML),
			"yamlencode":   ctyyaml.YAMLEncodeFunc,
		}},
		{"Hashes", hashFunctions("", "str", func(s string) ([]byte, error) { return []byte(s), nil })},
		{"Networks", Table{
			"cidrhost":    cidrHost(),
			"cidrnetmask": convertText("prefix", cidrNetmask),
			"cidrsubnet":  cidrSubnet(),
			"cidrsubnets": cidrSubnets(),
		}},
	}
}

// Clause returns diagnostics as an error that HCL can end a sentence with, or nil.
func Clause(diags hcl.Diagnostics) error {
	if !diags.HasErrors() {
		return nil
	}
	return errors.New(strings.TrimSuffix(diags.Error(), "."))
}

// define returns a function of known, non-null arguments. cty passes their marks on to the result.
func define(result cty.Type, params []function.Parameter, impl func(args []cty.Value) (cty.Value, error)) function.Function {
	return function.New(&function.Spec{
		Params: params,
		Type:   function.StaticReturnType(result),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			return impl(args)
		},
	})
}

func param(name string, ty cty.Type) function.Parameter {
	return function.Parameter{Name: name, Type: ty}
}
