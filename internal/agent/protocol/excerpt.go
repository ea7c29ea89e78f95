package protocol

import (
	"bytes"
	"net/url"
	"strconv"
	"strings"

	"vlab/internal/agent"
	"vlab/internal/agent/wire"
)

// hidden stands for what may be secret.
const hidden = "***"

// excerpt quotes the start of what a server said, without what it may have echoed of the load's headers, query or message.
func excerpt(said []byte, load agent.Load) string {
	_, query, _ := strings.Cut(load.Path, "?")
	secrets := []string{load.Send, query}
	for name, value := range load.Headers {
		if !strings.EqualFold(name, "host") {
			secrets = append(secrets, value)
		}
	}
	// An echo may be cut short or taken apart, so any few bytes of a secret count.
	const few = 4
	var pieces []string
	for _, secret := range secrets {
		n := min(few, len(secret))
		for i := 0; n > 0 && i+n <= len(secret); i++ {
			pieces = append(pieces, secret[i:i+n])
		}
	}
	return quote(hide(string(said), append(pieces, hostOf(load))))
}

func hostOf(load agent.Load) string { return (&url.URL{Host: wire.HostHeader(load)}).Hostname() }

// withoutHost is for a text that can echo no header, and may still have the name that is in one.
func withoutHost(text string, load agent.Load) string { return hide(text, []string{hostOf(load)}) }

// hide replaces each run of bytes that pieces cover, in whichever case.
func hide(text string, pieces []string) string {
	covered := make([]bool, len(text))
	for _, piece := range pieces {
		for i := 0; i+len(piece) <= len(text); i++ {
			if strings.EqualFold(text[i:i+len(piece)], piece) {
				for j := range len(piece) {
					covered[i+j] = true
				}
			}
		}
	}
	var shown bytes.Buffer
	for i, secret := range covered {
		if !secret {
			shown.WriteByte(text[i])
		} else if i == 0 || !covered[i-1] {
			shown.WriteString(hidden)
		}
	}
	return shown.String()
}

// quote escapes a server's text, and cuts it short.
func quote(text string) string {
	const longest = 60
	if len(text) > longest {
		return strconv.QuoteToASCII(text[:longest]) + "..."
	}
	return strconv.QuoteToASCII(text)
}
