package explain

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"vlab/internal/judge"
	"vlab/internal/phrase"
)

// mostPhases is how many changes between total and partial loss a sentence follows.
const mostPhases = 3

// Sentence says how long requests failed, how many did, and which setting governs the longest wait.
func (o Outage) Sentence() string {
	var sentences []string
	switch failed := len(o.Stages) > 0; {
	case o.unhealed && failed:
		sentences = []string{"After the undo, the lab had " + o.missing + ".", "During the fault, requests failed for " + o.course() + "."}
	case o.unhealed:
		sentences = []string{"After the undo, the lab had " + o.missing + "."}
	case o.Unrecovered && failed:
		sentences = []string{"Clients had " + o.missing + ".", "Until then, requests failed for " + o.course() + ".", o.blame()}
	case o.Unrecovered:
		sentences = []string{"Clients had " + o.missing + "."}
	case o.missing != "":
		return "There is no outage to explain: " + o.missing + "."
	case failed:
		sentences = []string{"Requests failed for " + o.course() + ".", o.blame()}
	default:
		sentences = []string{"The clients lost no request during the fault."}
	}
	return strings.Join(append(sentences, o.besides()...), " ")
}

// besides tells of the times down that an outage does not show.
func (o Outage) besides() (sentences []string) {
	shown := max(o.Length.Seconds(), o.others["heal_outage"]) + judge.Tolerance.Seconds()
	for _, other := range []struct {
		metric, format string
		above          float64
	}{
		{"heal_outage", "After the undo, requests failed for %s (%s).", 0},
		{"newcomer_outage", "New connections failed for %s (%s).", shown},
		{"blackout", "A client waited %s without an answer (%s).", shown},
		{"unclaimed", "No node answered for the VIP for %s (%s).", shown},
	} {
		if x := o.others[other.metric]; x > other.above {
			sentences = append(sentences, fmt.Sprintf(other.format, judge.Seconds.Format(x), other.metric))
		}
	}
	return sentences
}

// course tells the outage's length and its phases.
func (o Outage) course() string {
	phases := o.phases()
	if len(phases) == 1 {
		return judge.FormatDuration(o.Length) + ", a " + phases[0].lossInWords()
	}
	if len(phases) > mostPhases {
		var whole Stage
		for _, p := range phases {
			whole = whole.plus(p)
		}
		return fmt.Sprintf("%s, on and off (%s of requests)", judge.FormatDuration(o.Length), whole.Share())
	}
	told := make([]string, len(phases))
	for i, p := range phases {
		if told[i] = judge.FormatDuration(p.Length) + " of " + p.lossInWords(); p.Loss == None {
			told[i] = judge.FormatDuration(p.Length) + " without a failure"
		}
	}
	return judge.FormatDuration(o.Length) + ": " + strings.Join(told, ", then ")
}

// phases joins neighbouring stages that have the same loss. What is unexplained stays apart.
func (o Outage) phases() (phases []Stage) {
	for rest := o.Stages; len(rest) > 0; {
		phase, n := rest[0], 1
		for _, s := range rest[1:] {
			if !s.Brief() && !phase.Brief() && (s.Loss != phase.Loss || (s.Name == Unexplained) != (phase.Name == Unexplained)) {
				break
			}
			if phase, n = phase.plus(s), n+1; !s.Brief() {
				phase.Name = s.Name
			}
		}
		phase.Text = textOf(rest[:n], phase.Length)
		phases, rest = append(phases, phase), rest[n:]
	}
	return phases
}

// textOf words stages that follow each other. The end of the last is the end of all, but what went on during one is not true of
// the others. It passes over a short last stage that tells of no step in the failover.
func textOf(stages []Stage, whole time.Duration) string {
	for _, s := range slices.Backward(stages) {
		switch {
		case s.Length*10 >= whole*9:
			return s.Text
		case s.Length*10 < whole && (s.Brief() || s.Name == Client || !s.ended):
		case s.ended:
			return s.Text
		case s.Length*2 > whole:
			return "mostly " + s.Text
		default:
			return ""
		}
	}
	return ""
}

// blame names the longest stage and its setting.
func (o Outage) blame() string {
	longest, _ := o.Longest()
	subject := "The longest wait, " + judge.FormatDuration(longest.Length) + ", was"
	if len(o.Totals()) == 1 {
		subject = "The whole wait was"
	}
	switch {
	case longest.Name == Unexplained:
		return subject + " unexplained."
	case longest.overdue && o.suspects != nil:
		return fmt.Sprintf("%s for %s, which took longer than its timers allow. In place meanwhile: %s.", subject, longest.Name.Title(), phrase.And(o.suspects))
	case longest.overdue:
		return fmt.Sprintf("%s for %s, which took longer than its timers allow.", subject, longest.Name.Title())
	case longest.Setting.Name == "":
		return fmt.Sprintf("%s for %s. vlab knows no setting for that.", subject, longest.Name.Title())
	}
	return fmt.Sprintf("%s for %s: see %s.", subject, longest.Name.Title(), longest.Setting)
}

func (s Stage) lossInWords() string {
	loss := "total loss"
	if s.Loss != Total {
		loss = "partial loss (" + s.Share() + " of requests)"
	}
	return strings.TrimSpace(loss + " " + s.Text)
}

// Share is that of the requests that failed, in percent.
func (s Stage) Share() string { return phrase.Percent(s.Failed, s.Requests) }
