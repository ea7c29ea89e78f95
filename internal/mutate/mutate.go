// Package mutate damages HCL for tests, in the same way on every run.
package mutate

import (
	"iter"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
)

// word is a string without interpolation, a dotted name or number, or any other character.
var word = regexp.MustCompile(`"[^"$%\n]*"|[\w.]+|(?s:.)`)

// HCL yields n variants of src. Most swap one value for another, so that they still parse and reach
// evaluation.
func HCL(src string, n int) iter.Seq[string] {
	values := strings.Fields(`null true -1 0 0.5 1e30 1/0 "" "x" "15s" [] [null] [[]] {} {a=null} toset([]) toset([null]) tolist([]) tomap({})
		tostring(null) sensitive("x") sensitive(1) sensitive(null) sensitive([]) sensitive({a=1}) [sensitive("x")] {a=sensitive([])}
		{resource="a",id="b"} {resource=sensitive("a"),id=""} each.value count.index path var.nothing`)
	noise := []string{"", "{", "}", "[", "]", "(", `"`, "${", "%{", "<<E\n", "=", ".", "...", "[*]", "?", "\n", "\r", "\x00", "\xff", "“", "\u00a0", "/*"}
	return func(yield func(string) bool) {
		random := rand.New(rand.NewPCG(1, uint64(len(src))))
		original := word.FindAllString(src, -1)
		var operands []int
		for i := 2; i < len(original); i++ {
			if before := original[i-2] + original[i-1]; original[i] != " " && (before == "= " || before == ", " || strings.ContainsAny(original[i-1], "([")) {
				operands = append(operands, i)
			}
		}
		for range n {
			words := slices.Clone(original)
			for range 1 + random.IntN(2) {
				anywhere, operand := random.IntN(len(words)), operands[random.IntN(len(operands))]
				switch random.IntN(6) {
				case 0:
					words[anywhere] = noise[random.IntN(len(noise))]
				case 1:
					words[operand] = original[operands[random.IntN(len(operands))]]
				default:
					words[operand] = values[random.IntN(len(values))]
				}
			}
			if !yield(strings.Join(words, "")) {
				return
			}
		}
	}
}
