package record

import (
	"encoding/json"
	"strconv"
	"strings"
	"time"

	"vlab/internal/agent"
)

// parseEvent reports false unless the line is exactly one event.
func parseEvent(line []byte) (Event, bool) {
	if e, ok := parseRequest(string(line)); ok {
		return e, true
	}
	var e Event
	err := json.Unmarshal(line, &e)
	return e, err == nil
}

// parseRequest reads a request as [Writer] spells it, and reports false for any other line. Nearly all
// events are requests, and encoding/json would take most of a report's time for them.
func parseRequest(line string) (Event, bool) {
	c := cursor{rest: line, ok: true}
	e := Event{At: agent.Time(c.number(`{"at":`)), From: c.text(`,"from":`)}
	e.Request = &agent.Request{
		Late:    time.Duration(c.number(`,"request":{"late":`)),
		Took:    time.Duration(c.number(`,"took":`)),
		Outcome: agent.Outcome(c.text(`,"outcome":`)),
	}
	if strings.HasPrefix(c.rest, ",") {
		e.Request.Node = c.text(`,"node":`)
	}
	return e, c.ok && c.rest == "}}\n"
}

// cursor reads values, each behind a given prefix. ok stays false once one was not there.
type cursor struct {
	rest string
	ok   bool
}

func (c *cursor) skip(prefix string) {
	rest, found := strings.CutPrefix(c.rest, prefix)
	c.rest, c.ok = rest, c.ok && found
}

func (c *cursor) while(fits func(byte) bool) (taken string) {
	n := 0
	for n < len(c.rest) && fits(c.rest[n]) {
		n++
	}
	taken, c.rest = c.rest[:n], c.rest[n:]
	return taken
}

// number reads one that has no sign and, as JSON demands, no leading zero.
func (c *cursor) number(prefix string) int64 {
	c.skip(prefix)
	digits := c.while(func(b byte) bool { return '0' <= b && b <= '9' })
	n, err := strconv.ParseInt(digits, 10, 64)
	c.ok = c.ok && err == nil && (digits[0] != '0' || digits == "0")
	return n
}

// text reads a string of printable ASCII without escapes.
func (c *cursor) text(prefix string) string {
	c.skip(prefix)
	c.skip(`"`)
	text := c.while(func(b byte) bool { return ' ' <= b && b <= '~' && b != '"' && b != '\\' })
	c.skip(`"`)
	return text
}
