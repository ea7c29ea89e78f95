//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"
)

// Each of these scripts asks $VIP about five times a second, and prints "request EXIT-CODE SECONDS" after each request.
const (
	curlFunction = `
echo "$CA" >/tmp/ca.crt
get() {
  curl --silent --cacert /tmp/ca.crt --resolve "shop.example:443:$VIP" --connect-timeout 0.4 --rate 5/s \
    --write-out '%{stderr}request %{exitcode} %{time_total}\n' "$@" 'https://shop.example/?[1-100000]' >/dev/null
}
`
	curlNew = curlFunction + `get --http1.1 --header 'Connection: close' --max-time 1`
	// With no limit on a request's time, only the server or the network ends the connection. The keep-alive frees one that
	// the reset before the run has left half open.
	curlHeld1 = curlFunction + `get --http1.1 --verbose --keepalive-time 1`
	curlHeld2 = curlFunction + `get --http2 --verbose --keepalive-time 1`

	// dig's own timeout is a second or more.
	digFunction = `
ask() { [ "$(timeout 0.4 dig +short +tries=1 +notcp "$@" "@$VIP" shop.example A)" = 192.0.2.7 ]; }
repeat() {
  while sleep 0.2; do
    sent=${EPOCHREALTIME/./}
    ask "$@"
    echo "request $? $((${EPOCHREALTIME/./} - sent))e-6"
  done
}
`
	digNew = digFunction + `repeat`
	// A flow that began before the Service did would not be translated.
	digFlow = digFunction + `until ask; do sleep 0.2; done; repeat -b "0.0.0.0#5300"`
)

// What curl says of a kept connection's end. It sends the request again after a reset, so its exit code does not tell.
var (
	curlBreak = regexp.MustCompile(`^\* .*Connection reset by peer`)
	curlClose = regexp.MustCompile(`^< Connection: close|^\* .*(GOAWAY|seems to be dead)`)
	curlOpen  = regexp.MustCompile(`^\* Connected to `)
)

// clientsImage has Debian 12's curl, whose words the patterns above follow, and dig.
func clientsImage(t *testing.T) string {
	if image := os.Getenv("TESTBED_CLIENTS_IMAGE"); image != "" {
		return image
	}
	const image = "vlab/clients:bookworm"
	build := exec.CommandContext(t.Context(), "docker", "build", "--tag="+image, "-")
	build.Stdin = strings.NewReader("FROM debian:bookworm-slim\nRUN apt-get update && apt-get install -y --no-install-recommends curl bind9-dnsutils\n")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("cannot build an image with curl and dig: %v\n%s", err, out)
	}
	return image
}

// sighting is what curl or dig saw of a run.
type sighting struct {
	answered, failed int
	// wait is the longest time in seconds from a request until the next answer, to it or to a later one.
	wait float64
	// breaks and closes count the kept connections that were reset, and those that the server closed in order.
	breaks, closes int
}

// between reads what one of the scripts printed, of the requests that ended between two moments.
func (w witness) between(t *testing.T, from, to time.Time) (s sighting) {
	t.Helper()
	log, err := output("docker", "logs", "--timestamps", w.container)
	check(t, err)
	var owedSince time.Time
	ended := false // curl may say twice that a connection has
	for line := range strings.Lines(log) {
		stamp, text, _ := strings.Cut(line, " ")
		at, err := time.Parse(time.RFC3339Nano, stamp)
		if check(t, err); at.Before(from) || at.After(to) {
			continue
		}
		var code int
		var took float64
		switch _, err := fmt.Sscanf(text, "request %d %g", &code, &took); {
		case err == nil:
			if owedSince.IsZero() {
				owedSince = at.Add(-time.Duration(took * float64(time.Second)))
			}
			if s.wait = max(s.wait, at.Sub(owedSince).Seconds()); code != 0 {
				s.failed++
			} else {
				s.answered, owedSince = s.answered+1, time.Time{}
			}
		case curlOpen.MatchString(text):
			ended = false
		case !ended && curlBreak.MatchString(text):
			s.breaks, ended = s.breaks+1, true
		case !ended && curlClose.MatchString(text):
			s.closes, ended = s.closes+1, true
		}
	}
	if s.answered == 0 {
		t.Fatalf("%s got no answer during the run. It ends with:\n%s", w.container, log[max(0, len(log)-2000):])
	}
	return s
}
