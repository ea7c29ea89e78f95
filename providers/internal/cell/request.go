package cell

import (
	"errors"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"vlab/internal/agent/protocol"
	"vlab/schema"
)

// What a request says.
var (
	path        = schema.String("path", "The path of a GET or a WebSocket, with its query. The default is `/`.").Check(checkPath)
	headers     = schema.Map("headers", "Headers for each GET or WebSocket, or metadata for gRPC. Each value is one line of ASCII.", schema.String).Secret().Check(checkHeaders)
	status      = schema.Int("status", "The HTTP status that counts as a success. The default is 200.", 200, 599)
	httpVersion = schema.Enum("http_version", "The version of HTTP in `https`. The default is 1.1.", "1.1", "2")
	send        = schema.String("send", "The message that clients send to your Service in `tcp`, `udp` or `websocket`.").Secret().Check(checkMessage)
	receive     = schema.String("receive", "A text that the answer to `send` must contain.").Check(checkMessage)
	query       = schema.String("query", "The name that `dns` asks for. The default is `kubernetes.default.svc.cluster.local`.").Check(checkDomain)
	queryType   = schema.Enum("query_type", "The type of the records that `dns` asks for. The default is A, and AAAA in an IPv6 cluster.", protocol.QueryTypes()...)
)

// What HTTP/1.1, HTTP/2 and gRPC all carry unchanged.
var (
	headerName  = regexp.MustCompile(`^[A-Za-z0-9_.-]+$`)
	headerValue = regexp.MustCompile(`^[ -~]*$`)
)

func checkPath(s string) error {
	if _, err := url.ParseRequestURI(s); err != nil || !strings.HasPrefix(s, "/") || strings.ContainsAny(s, " #") {
		return errors.New(`it must start with "/" and be escaped as in a URL, such as "/search?q=a%20b"`)
	}
	return nil
}

// checkHeaders quotes nothing, for any of it may be sensitive.
func checkHeaders(all map[string]string) error {
	seen := map[string]bool{}
	for name, value := range all {
		switch lower := strings.ToLower(name); {
		case !headerName.MatchString(name):
			return errors.New(`a header's name has only letters, digits, "-", "_" and "."`)
		case !headerValue.MatchString(value):
			return errors.New("a header's value is one line of ASCII, without a line break at its end")
		case slices.Contains([]string{"connection", "content-length", "transfer-encoding", "upgrade"}, lower):
			return errors.New("the protocol itself sets Connection, Content-Length, Transfer-Encoding and Upgrade")
		case seen[lower]:
			return errors.New("two names differ only in case")
		default:
			seen[lower] = true
		}
	}
	return nil
}

// checkMessage keeps one within a datagram that is not fragmented.
func checkMessage(s string) error {
	if len(s) == 0 || len(s) > 1200 {
		return errors.New("it must have from 1 to 1200 bytes")
	}
	return nil
}

var domainPattern = regexp.MustCompile(`^([A-Za-z0-9_-]{1,63}\.)*[A-Za-z0-9_-]{1,63}\.?$`)

func checkDomain(s string) error {
	if len(s) > 253 || !domainPattern.MatchString(s) {
		return errors.New(`it must be a domain name in ASCII, such as "shop.example"`)
	}
	return nil
}
