package schema

import (
	"maps"
	"slices"
	"strings"
	"testing"
)

const functionFiles = `
-- hello.txt --
hello
-- list.tmpl --
%{ for z in zones }${upper(z)};%{ endfor ~}
-- self.tmpl --
${templatefile("self.tmpl", {})}
-- broken.tmpl --
${
`

func evaluate(expr string) outcome {
	return run("box \"b\" {}\noutput \"o\" {\nsensitive = true\nvalue = " + expr + "\n}" + functionFiles)
}

// functionCases has a call of each function. What lies between « and » is also tried as a sensitive
// value and as an unknown one.
var functionCases = map[string]string{
	`abs(«-1»)`: `1`, `ceil(«1.2»)`: `2`, `floor(«1.8»)`: `1`, `log(«8», 2)`: `3`, `max(1, «2»)`: `2`, `min(«1», 2)`: `1`,
	`parseint(«"ff"», 16)`: `255`, `pow(«2», 3)`: `8`, `signum(«-4»)`: `-1`, `sum([«1», 2.5, "3"])`: `6.5`, `sum(toset([«1», 2]))`: `3`,

	`basename(«"a/b.txt"»)`: `"b.txt"`, `dirname(«"a/b.txt"»)`: `"a"`, `chomp(«"a\n"»)`: `"a"`,
	`startswith(«"ab"», "a")`: `true`, `endswith(«"ab"», "a")`: `false`, `strcontains("abc", «"b"»)`: `true`,
	`format("%s-%03d", «"a"», 7)`: `"a-007"`, `format("%v", [«1»])`: `"[1]"`, `formatlist("%s!", [«"a"», "b"])`: `["a!", "b!"]`,
	`formatdate("YYYY", «"2020-01-02T00:00:00Z"»)`: `"2020"`, `timeadd(«"2020-01-02T00:00:00Z"», "1h")`: `"2020-01-02T01:00:00Z"`,
	`indent(2, «"a\nb"»)`: `"a\n  b"`, `join("-", [«"a"», "b"])`: `"a-b"`, `split("-", «"a-b"»)`: `["a", "b"]`,
	`lower(«"A"»)`: `"a"`, `upper(«"a"»)`: `"A"`, `title(«"a b"»)`: `"A B"`, `strrev(«"ab"»)`: `"ba"`, `substr(«"abcd"», 1, 2)`: `"bc"`,
	`regex("[0-9]+", «"a12"»)`: `"12"`, `regexall("[0-9]", «"a12"»)`: `["1", "2"]`,
	`replace(«"a.b"», ".", "/")`: `"a/b"`, `replace(«"a/b"», "/", "-")`: `"a-b"`, `replace("ab12", "/([0-9]+)/", «"<$1>"»)`: `"ab<12>"`,
	`trim(«"-a-"», "-")`: `"a"`, `trimprefix(«"ab"», "a")`: `"b"`, `trimsuffix(«"ab"», "b")`: `"a"`, `trimspace(«" a "»)`: `"a"`,

	`alltrue([«true», "true"])`: `true`, `alltrue([])`: `true`, `alltrue([null])`: `false`, `alltrue([box.b.id == "", false])`: `false`,
	`anytrue([false, «true»])`: `true`, `anytrue([])`: `false`,
	`chunklist([«1», 2, 3], 2)`: `[[1, 2], [3]]`, `coalesce(null, "", «"a"», "b")`: `"a"`, `coalesce(1, "a")`: `"1"`, `coalesce("a", box.b.id)`: `"a"`,
	`coalescelist([], [«1»])`: `[1]`, `compact([«"a"», "", null])`: `["a"]`, `concat([«1»], [2])`: `[1, 2]`, `contains([«1»], 1)`: `true`,
	`distinct([«1», 1])`: `[1]`, `element([1, «2»], 3)`: `2`, `flatten([[«1»], [[2]]])`: `[1, 2]`, `index(["a", «"b"»], "b")`: `1`,
	`keys(«{ b = 1, a = 2 }»)`: `["a", "b"]`, `values({ b = «1», a = 2 })`: `[2, 1]`, `zipmap([«"a"»], [1])`: `{ "a" = 1 }`,
	`length(«"né"»)`: `2`, `length(«{ a = 1 }»)`: `1`, `length(«[1, 2]»)`: `2`, `length([box.b.id])`: `1`,
	`lookup({ a = «1» }, "a")`: `1`, `lookup({ a = 1 }, «"b"», 2)`: `2`, `lookup(«{ a = 1 }», "b", null)`: `null`, `lookup(tomap({ a = "x" }), "b", «2»)`: `"2"`,
	`matchkeys(["a", "b"], [1, 2], [«2»])`: `["b"]`, `merge({ a = 1 }, «{ a = 2 }»)`: `{ "a" = 2 }`, `one([«1»])`: `1`, `one(«[]»)`: `null`,
	`range(«3»)`: `[0, 1, 2]`, `reverse([«1», 2])`: `[2, 1]`, `slice([1, «2», 3], 1, 2)`: `[2]`, `sort([«"b"», "a"])`: `["a", "b"]`,
	`setintersection([«1», 2], [1])`: `[1]`, `setsubtract([«1», 2], [2])`: `[1]`, `setunion([«1»], [2])`: `[1, 2]`,
	`setproduct([«"a"»], [1, 2])`: `[["a", 1], ["a", 2]]`, `transpose({ a = [«"x"», "y"], b = ["y"] })`: `{ "x" = ["a"], "y" = ["a", "b"] }`,

	`can(tonumber("a"))`: `false`, `try(tonumber("a"), «1»)`: `1`, `tobool(«"true"»)`: `true`, `tonumber(«"1"»)`: `1`, `tostring(«1»)`: `"1"`,
	`tolist([«1», "a"])`: `["1", "a"]`, `toset([«1», 1])`: `[1]`, `tomap({ a = «1» })`: `{ "a" = 1 }`,

	`base64encode(«"é"»)`: `"w6k="`, `base64decode(«"w6k="»)`: `"é"`, `urlencode(«"a b/"»)`: `"a+b%2F"`, `csvdecode(«"a\n1"»)`: `[{ "a" = "1" }]`,
	`jsonencode({ a = «1» })`: `"{\"a\":1}"`, `jsondecode(«"[1]"»)`: `[1]`,
	`yamlencode({ a = [«1»] })`: `"\"a\":\n- 1\n"`, `yamldecode(«"a: &x [1]\nb: *x"»)`: `{ "a" = [1], "b" = [1] }`,

	`substr(md5(«"hello\n"»), 0, 8)`: `"b1946ac9"`, `substr(sha1(«"hello\n"»), 0, 8)`: `"f572d396"`,
	`substr(sha256(«"hello\n"»), 0, 8)`: `"5891b5b5"`, `substr(sha512(«"hello\n"»), 0, 8)`: `"e7c22b99"`,
	`substr(base64sha256(«"hello\n"»), 0, 4)`: `"WJG1"`, `substr(base64sha512(«"hello\n"»), 0, 4)`: `"58Ir"`,
	`substr(filemd5(«"hello.txt"»), 0, 8)`: `"b1946ac9"`, `substr(filesha1(«"hello.txt"»), 0, 8)`: `"f572d396"`,
	`substr(filesha256(«"hello.txt"»), 0, 8)`: `"5891b5b5"`, `substr(filesha512(«"hello.txt"»), 0, 8)`: `"e7c22b99"`,
	`substr(filebase64sha256(«"hello.txt"»), 0, 4)`: `"WJG1"`, `substr(filebase64sha512(«"hello.txt"»), 0, 4)`: `"58Ir"`,
	`file(«"./hello.txt"»)`: `"hello\n"`, `filebase64(«"hello.txt"»)`: `"aGVsbG8K"`, `fileexists(«"hello.txt"»)`: `true`, `fileexists("gone")`: `false`,
	`templatefile("list.tmpl", { zones = [«"a"», "b"] })`: `"A;B;"`,

	`cidrhost(«"10.1.2.3/16"», 258)`: `"10.1.1.2"`, `cidrhost("10.0.0.0/24", «-6»)`: `"10.0.0.250"`, `cidrhost("fd00::/64", 17)`: `"fd00::11"`,
	`cidrnetmask(«"10.0.0.0/12"»)`: `"255.240.0.0"`, `cidrsubnet("10.0.0.0/8", 8, «2»)`: `"10.2.0.0/16"`,
	`cidrsubnets("10.1.0.0/16", 4, 4, «8», 4)`: `["10.1.0.0/20", "10.1.16.0/20", "10.1.32.0/24", "10.1.48.0/20"]`,
	`cidrsubnets("0.0.0.0/0", 1, 1)`:           `["0.0.0.0/1", "128.0.0.0/1"]`,

	`nonsensitive(sensitive([1]))`: `[1]`, `issensitive([sensitive(1)])`: `true`,
}

func TestFunctions(t *testing.T) {
	for expr, want := range functionCases {
		t.Run(expr, func(t *testing.T) {
			with := func(before, after string) string { return strings.NewReplacer("«", before, "»", after).Replace(expr) }
			result := func(expr string) string { return Format(unmarked(evaluate(expr).valid(t).outputs["o"])) }
			if equal(t, result(with("", "")), want); !strings.Contains(expr, "«") {
				return
			}
			marked := with("sensitive(", ")")
			equal(t, result("["+marked+", issensitive("+marked+")]"), "["+want+", true]")
			if got := result(with(`[`, `][length(box.b.id)]`)); !strings.Contains(got, UnknownText) {
				t.Errorf("with an unknown argument it gives %s", got)
			}
		})
	}
}

func TestEveryFunctionHasACase(t *testing.T) {
	all := "(" + strings.Join(slices.Collect(maps.Keys(functionCases)), "(")
	for name := range functions(nil, nil) {
		if !strings.Contains(all, "("+name+"(") {
			t.Errorf("%s has no case", name)
		}
	}
}

func TestFunctionErrors(t *testing.T) {
	for expr, want := range map[string]string{
		`sum([])`:                            "at least one number",
		`coalesce("", null)`:                 "null or empty",
		`coalesce([], 1)`:                    "of one type",
		`index([1], 2)`:                      "not in the list",
		`length(1)`:                          "a string, a list",
		`lookup({}, "a")`:                    `no key "a"`,
		`lookup({}, "a", 1, 2)`:              "one default at most",
		`one([1, 2])`:                        "one element or none",
		`matchkeys([1], [], [])`:             "1 values and 0 keys",
		`transpose({ a = [null] })`:          "must not contain null",
		`replace("a", "/(/", "")`:            "missing closing )",
		`format("%d", "a")`:                  "unsupported value",
		`join(",", null)`:                    "must not be null",
		`base64decode("/w==")`:               "not UTF-8",
		`jsondecode("{")`:                    "EOF",
		`yamldecode("a: [")`:                 "line 1",
		`cidrhost("10.0.0.0", 1)`:            "CIDR notation",
		`cidrhost("10.0.0.0/30", 4)`:         "does not accommodate",
		`cidrhost("10.0.0.0/8", 1.5)`:        "whole number",
		`cidrnetmask("fd00::/8")`:            "only an IPv4",
		`cidrsubnet("10.0.0.0/24", 9, 0)`:    "from 0 to 8",
		`cidrsubnet("10.0.0.0/24", 1, 2)`:    "fits in 1 bits",
		`cidrsubnets("10.0.0.0/8", 2, 1, 2)`: "no room left for a /10",
		`file("gone")`:                       "gone",
		`templatefile("list.tmpl", {})`:      `list.tmpl:1,13-18: Unknown variable; There is no variable named "zones".`,
		`templatefile("list.tmpl", [])`:      "a map is required",
		`templatefile("broken.tmpl", {})`:    "broken.tmpl:",
		`templatefile("self.tmpl", {})`:      "A template cannot call templatefile",
	} {
		t.Run(expr, func(t *testing.T) { evaluate(expr).fails(t, want) })
	}
}
