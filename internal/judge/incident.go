package judge

import (
	"cmp"
	"regexp"
	"strings"
	"time"

	"vlab/internal/record"
)

// Incident is something amiss that came Count times in a run. The other fields are of the slowest, or else of the first.
type Incident struct {
	Key   IncidentKey
	Count int
	At    time.Duration
	// From is a node, or the pod that restarted.
	From string
	// Text is the start of a log's line, without its header.
	Text string
	// Took is how long a [SlowOperation] did.
	Took time.Duration
}

// IncidentKey is the same for the same incident in another run.
type IncidentKey struct {
	Kind IncidentKind
	// Source is that of a log.
	Source record.Source
	// Pattern is a message, or the name of a pod, without what changes from run to run.
	Pattern string
}

// IncidentKind is what an [Incident] is.
type IncidentKind int

// The kinds of incident, from the most telling.
const (
	Restart IncidentKind = iota
	// SlowOperation is one of which a log says that it took half a second or more, such as a sync of kube-proxy's rules.
	SlowOperation
	WatchGap
	LoggedError
	LoggedWarning
	// LogGap is a log that could not be had, or not whole.
	LogGap
)

func incidentOf(e record.Event) (Incident, bool) {
	in := Incident{Key: IncidentKey{Source: e.Source}, Count: 1, From: e.From}
	switch {
	case e.Restarts > 0:
		in.Key.Kind, in.Key.Pattern = Restart, generatedSuffix.ReplaceAllString(e.From, "")
	case e.CaughtUp:
		in.Key.Kind = WatchGap
	case e.LogGap:
		in.Key.Kind, in.Text = LogGap, excerpt(e.Log)
	case e.Log != "":
		return logged(in, e.Log)
	default:
		return in, false
	}
	return in, true
}

var (
	// generatedSuffix is what a controller adds to a pod's name, in Kubernetes' alphabet for that.
	generatedSuffix = regexp.MustCompile(`(-[bcdfghjklmnpqrstvwxz2456789]{5,10})+$`)
	// header is that of klog, with its severity, or the time of Go's log.
	header = regexp.MustCompile(`^(?:([IWEF])\d{4} [\d:.]+ +\d+ \S+\] |\d{4}/\d\d/\d\d [\d:.]+ )`)
	// level is that of slog, logfmt and JSON, as kube-vip, MetalLB and etcd's client write them.
	level = regexp.MustCompile(`^(ERROR|WARN)\b|\blevel"?[=:]"?(error|fatal|warn)`)
	// took is in Kubernetes' traces, in kube-proxy's word on a sync, and in client-go's on its own throttling.
	took    = regexp.MustCompile(`(?:total time: |elapsed="?|Waited for |delay=")((?:[\d.]+(?:ms|s|m))+)`)
	message = regexp.MustCompile(`\bmsg"?[=:]"([^"]*)"|^(?:Trace\[\d+\]: )?"([^"]*)"`)
	figures = regexp.MustCompile(`[[:xdigit:].:-]*\d[[:xdigit:].:-]*`)
)

// logged finds an error, a warning or a slow operation in a line.
func logged(in Incident, line string) (Incident, bool) {
	const slow = 500 * time.Millisecond
	var severity string
	if m := header.FindStringSubmatch(line); m != nil {
		severity, line = m[1], line[len(m[0]):]
	}
	// Searching each of a run's thousands of lines with a regexp would slow a report.
	if severity == "" && containsAny(line, "ERROR", "WARN", "level") {
		if m := level.FindStringSubmatch(line); m != nil {
			severity = strings.ToUpper((m[1] + m[2])[:1])
		}
	}
	if containsAny(line, "total time: ", "elapsed=", "Waited ") {
		if m := took.FindStringSubmatch(line); m != nil {
			in.Took, _ = time.ParseDuration(m[1]) // what is no duration is not slow
		}
	}
	switch {
	case in.Took >= slow:
		in.Key.Kind = SlowOperation
	case severity == "E" || severity == "F":
		in.Key.Kind, in.Took = LoggedError, 0
	case severity == "W":
		in.Key.Kind, in.Took = LoggedWarning, 0
	default:
		return in, false
	}
	in.Key.Pattern, in.Text = patternOf(line), excerpt(line)
	return in, true
}

func containsAny(line string, parts ...string) bool {
	for _, part := range parts {
		if strings.Contains(line, part) {
			return true
		}
	}
	return false
}

// patternOf returns a structured line's message, or else the first words, without figures.
func patternOf(line string) string {
	const longest = 48
	if m := message.FindStringSubmatch(line); m != nil {
		line = cmp.Or(m[1], m[2])
	}
	pattern := figures.ReplaceAllString(line[:min(len(line), 3*longest)], "0")
	return strings.Clone(pattern[:min(len(pattern), longest)])
}

// excerpt is a copy, so that it does not keep a long line in memory. A line in JSON begins with its message.
func excerpt(line string) string {
	const longest = 140
	if i := strings.Index(line, `"msg":`); i > 0 && line[0] == '{' {
		line = line[i+len(`"msg":`):]
	}
	if len(line) > longest {
		return strings.ToValidUTF8(line[:longest], "") + "…"
	}
	return strings.Clone(line)
}
