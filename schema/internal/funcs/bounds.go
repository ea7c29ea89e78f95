package funcs

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"go.yaml.in/yaml/v3"
)

// checked calls f only with arguments that pass a check, which sees them known and without marks.
func checked(f function.Function, check func(args []cty.Value) error) function.Function {
	return function.New(&function.Spec{
		Params: f.Params(), VarParam: f.VarParam(),
		Type: function.StaticReturnType(cty.DynamicPseudoType),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			plain, known := make([]cty.Value, len(args)), true
			for i, arg := range args {
				plain[i], _ = arg.Unmark()
				known = known && arg.IsKnown()
			}
			if known {
				if err := check(plain); err != nil {
					return cty.NilVal, err
				}
			}
			return f.Call(args)
		},
	})
}

// estimate returns about how large a result will be. A float cannot overflow.
type estimate func(args []cty.Value) float64

func bounded(f function.Function, size estimate, most int, unit string) function.Function {
	return checked(f, func(args []cty.Value) error {
		if size(args) > float64(most) {
			return fmt.Errorf("the result would be larger than the limit of %d %s", most, unit)
		}
		return nil
	})
}

// count is the length of a collection, and one for anything else.
func count(v cty.Value) float64 {
	if v.IsNull() || !v.CanIterateElements() {
		return 1
	}
	return float64(v.LengthInt())
}

func productSize(args []cty.Value) float64 {
	size := float64(len(args))
	for _, arg := range args {
		size *= count(arg)
	}
	return size
}

func indentSize(args []cty.Value) float64 {
	spaces, _ := args[0].AsBigFloat().Float64()
	return spaces * float64(1+strings.Count(args[1].AsString(), "\n"))
}

func joinSize(args []cty.Value) (size float64) {
	for _, list := range args[1:] {
		size += count(list) * float64(len(args[0].AsString()))
	}
	return size
}

func replaceSize(args []cty.Value) float64 {
	s, old, replacement := args[0].AsString(), args[1].AsString(), args[2].AsString()
	pattern, ok := slashed(old)
	if !ok {
		return float64(strings.Count(s, old)) * float64(len(replacement))
	}
	re, err := regexp.Compile(pattern)
	if err != nil {
		return 0 // replace will say so
	}
	matches, groups := len(re.FindAllStringIndex(s, -1)), strings.Count(replacement, "$")
	return float64(matches)*float64(len(replacement)) + float64(groups)*float64(len(s))
}

var verb = regexp.MustCompile(`%[-+# 0]*(\d*)\.?(\d*)`)

// formatSize assumes the worst: that each verb takes the longest string.
func formatSize(args []cty.Value) float64 {
	longest := 0
	for _, arg := range args[1:] {
		if arg.Type() == cty.String && !arg.IsNull() {
			longest = max(longest, len(arg.AsString()))
		}
	}
	size := float64(len(args[0].AsString()))
	for _, match := range verb.FindAllStringSubmatch(args[0].AsString(), -1) {
		width, _ := strconv.ParseFloat(match[1], 64) // zero if there is none
		precision, _ := strconv.ParseFloat(match[2], 64)
		size += width + precision + float64(longest)
	}
	return size
}

func formatListSize(args []cty.Value) float64 {
	rows := 1.0
	for _, arg := range args[1:] {
		rows = max(rows, count(arg))
	}
	return rows * formatSize(args)
}

// deepest bounds the nesting of decoded data.
const deepest = 100

// checkJSON refuses deep nesting, on which cty's decoder takes quadratic time.
func checkJSON(args []cty.Value) error {
	tokens := json.NewDecoder(strings.NewReader(args[0].AsString()))
	tokens.UseNumber()
	depth := 0
	for token, err := tokens.Token(); err == nil; token, err = tokens.Token() { // jsondecode reports any error
		switch token {
		case json.Delim('['), json.Delim('{'):
			depth++
		case json.Delim(']'), json.Delim('}'):
			depth--
		}
		if depth > deepest {
			return function.NewArgErrorf(0, "it is nested more than %d deep", deepest)
		}
	}
	return nil
}

// checkYAML refuses aliases that multiply a small text into a huge value, and deep nesting.
func checkYAML(args []cty.Value) error {
	const most = 1_000_000
	var root yaml.Node
	if err := yaml.Unmarshal([]byte(args[0].AsString()), &root); err != nil {
		return function.NewArgError(0, err)
	}
	left := most
	var fits func(n *yaml.Node, depth int) bool
	fits = func(n *yaml.Node, depth int) bool {
		if left--; left < 0 || depth > deepest || n.Alias != nil && !fits(n.Alias, depth+1) {
			return false
		}
		for _, child := range n.Content {
			if !fits(child, depth+1) {
				return false
			}
		}
		return true
	}
	if !fits(&root, 0) {
		return function.NewArgErrorf(0, "it has more than %d values, or is nested more than %d deep", most, deepest)
	}
	return nil
}
