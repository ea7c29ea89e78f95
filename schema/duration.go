package schema

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"
)

// durationTerm is a number and a word. An M alone is left out: it could mean months.
var durationTerm = regexp.MustCompile(`^([0-9.]+)[\s\p{Zs}]*([A-Za-z]{2,}|[hHmsS])[\s\p{Zs}]*`)

// parseDuration takes Go's notation, and other spellings that have only one meaning, as "15 sec".
func parseDuration(written string) (time.Duration, error) {
	s := strings.TrimSpace(written)
	d, err := time.ParseDuration(s)
	if err != nil {
		d, err = time.ParseDuration(abbreviate(s))
	}
	switch {
	case err == nil && d < 0:
		return 0, errors.New("a duration cannot be negative")
	case err == nil:
		return d, nil
	case s != "" && strings.Trim(s, "0123456789.") == "":
		return 0, fmt.Errorf("%s has no unit: write %q for seconds or %q for milliseconds", s, s+"s", s+"ms")
	default:
		return 0, fmt.Errorf(`%q is not a duration: write a number and ms, s, m or h, such as "15s", "1.5s" or "1m30s"`, written)
	}
}

// abbreviate rewrites "1 min 30 sec" as "1m30s". It returns "" for what it does not understand.
func abbreviate(s string) string {
	var short strings.Builder
	for s != "" {
		term := durationTerm.FindStringSubmatch(s)
		if term == nil {
			return ""
		}
		short.WriteString(term[1])
		switch strings.ToLower(term[2]) {
		case "ms", "msec", "msecs", "millisecond", "milliseconds":
			short.WriteString("ms")
		case "s", "sec", "secs", "second", "seconds":
			short.WriteString("s")
		case "m", "min", "mins", "minute", "minutes":
			short.WriteString("m")
		case "h", "hr", "hrs", "hour", "hours":
			short.WriteString("h")
		default:
			return ""
		}
		s = s[len(term[0]):]
	}
	return short.String()
}
