package phrase

import (
	"errors"
	"strings"
	"testing"
	"time"
)

func TestPhrases(t *testing.T) {
	zones := []string{"east", "west"}
	for _, test := range []struct{ got, want string }{
		{Duration(0), "0s"},
		{Duration(1500 * time.Millisecond), "1.5s"},
		{Duration(time.Minute), "1m"},
		{Duration(70 * time.Second), "1m10s"},
		{Duration(10 * time.Minute), "10m"},
		{Duration(time.Hour), "1h"},
		{Duration(70 * time.Minute), "1h10m"},
		{Duration(time.Hour + time.Second), "1h0m1s"},

		{About(time.Millisecond), "1s"},
		{About(59600 * time.Millisecond), "1m"},
		{About(94 * time.Second), "1m30s"},
		{About(220 * time.Second), "4m"},

		{Count(0, "run"), "0 runs"},
		{Count(1, "run"), "1 run"},
		{And(nil), ""},
		{And([]string{"a"}), "a"},
		{And([]string{"a", "b", "c"}), "a, b and c"},
		{Or(Quoted([]string{"a", `"`})), `"a" or "\""`},

		{Suggest("wets", zones), ` Did you mean "west"?`},
		{Suggest("WEST", zones), ` Did you mean "west"?`},
		{Suggest("north", zones), ` Use "east" or "west".`},
		{Suggest("x", []string{"a"}), ` Use "a".`},
		{Suggest("x", nil), ""},
		{Suggest("north", strings.Split("abcdefghijklm", "")), ""},

		{Sentence(errors.New("it broke")), "It broke."},
		{Sentence(errors.New(`"a" is odd. Did you mean "b"?`)), `"a" is odd. Did you mean "b"?`},
		{Sentence(errors.New("")), ""},

		{Slug(`.Lab["Zone A"]`, "x"), "lab-zone-a"},
		{Slug("日本", "x"), "x"},
		{Slug(strings.Repeat("a", 23)+" b", "x"), strings.Repeat("a", 23)},
	} {
		if test.got != test.want {
			t.Errorf("got %q, want %q", test.got, test.want)
		}
	}
}
