package tune

import (
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"vlab/internal/record"
	"vlab/schema"
)

// IsVariable reports whether an axis sets a variable, and not an argument.
func IsVariable(axis record.Axis) bool { return strings.HasPrefix(axis.Key, schema.VariablePrefix) }

// place returns the blocks around an axis' argument, its name, and the key in it if that is a map.
func place(axis record.Axis) (blocks []string, name, key string) {
	parts := strings.SplitN(axis.Key, ".", axis.Blocks+1)
	name, key, _ = strings.Cut(parts[len(parts)-1], ".")
	return parts[:len(parts)-1], name, key
}

// InputPath returns what a series' inputs call an axis' argument.
func InputPath(axis record.Axis) string {
	blocks, name, key := place(axis)
	if key != "" {
		name += "[" + strconv.Quote(key) + "]"
	}
	return strings.Join(append(blocks, name), ".")
}

// paste writes a combination as HCL. Values are strings, as they were when they were tried.
func paste(q *record.Tune, picks []int) (snippets []Snippet) {
	arguments, variables := hclwrite.NewEmptyFile(), hclwrite.NewEmptyFile()
	entries := map[string][]hclwrite.ObjectAttrTokens{}
	order := indexes(len(q.Vary))
	slices.SortStableFunc(order, func(a, b int) int { return q.Vary[a].Blocks - q.Vary[b].Blocks })
	for _, i := range order {
		axis := q.Vary[i]
		value := hclwrite.TokensForValue(cty.StringVal(axis.Values[picks[i]]))
		if axis.Expression {
			value = hclwrite.Tokens{{Type: hclsyntax.TokenIdent, Bytes: []byte(axis.Values[picks[i]])}}
		}
		if name, ok := strings.CutPrefix(axis.Key, schema.VariablePrefix); ok {
			variables.Body().SetAttributeRaw(name, value)
			continue
		}
		body := arguments.Body()
		blocks, name, key := place(axis)
		for _, block := range blocks {
			if body.FirstMatchingBlock(block, nil) == nil {
				body.AppendNewBlock(block, nil)
			}
			body = body.FirstMatchingBlock(block, nil).Body()
		}
		if key != "" {
			path := strings.TrimSuffix(axis.Key, key)
			entries[path] = append(entries[path], hclwrite.ObjectAttrTokens{Name: hclwrite.TokensForValue(cty.StringVal(key)), Value: value})
			value = hclwrite.TokensForObject(entries[path])
		}
		body.SetAttributeRaw(name, value)
	}
	add := func(where string, file *hclwrite.File) {
		if text := hclwrite.Format(file.Bytes()); len(text) > 0 {
			snippets = append(snippets, Snippet{where, string(text)})
		}
	}
	add(q.On.String(), arguments)
	add("a var file", variables)
	return snippets
}
