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
	switch {
	case o.missing != "" && !o.Unrecovered:
		return "There is no outage to explain: " + o.missing + "."
	case o.Unrecovered && len(o.Stages) == 0:
		sentences = append(sentences, "No request failed during the fault, but the lab was "+o.missing+".")
	case o.Unrecovered:
		sentences = append(sentences, "Clients were "+o.missing+".", "Until then, requests failed for "+o.course()+".", o.blame())
	case len(o.Stages) == 0:
		sentences = append(sentences, "No request failed during the fault.")
	default:
		sentences = append(sentences, "Requests failed for "+o.course()+".", o.blame())
	}
	if o.heal > 0 {
		sentences = append(sentences, "After the undo, requests failed for "+judge.Seconds.Format(o.heal)+" (heal_outage).")
	}
	if o.blackout > max(o.Length.Seconds(), o.heal)+judge.Tolerance.Seconds() {
		sentences = append(sentences, "A client waited "+judge.Seconds.Format(o.blackout)+" without an answer (blackout).")
	}
	return strings.Join(slices.DeleteFunc(sentences, func(s string) bool { return s == "" }), " ")
}

// course tells the outage's length and its phases.
func (o Outage) course() string {
	phases := o.phases()
	if len(phases) == 1 {
		return fmt.Sprintf("%s, a %s %s", length(o.Length), phases[0].lossInWords(), phases[0].Text)
	}
	if len(phases) > mostPhases {
		var whole Stage
		for _, p := range phases {
			whole = whole.plus(p)
		}
		return fmt.Sprintf("%s, on and off (%s of requests)", length(o.Length), whole.Share())
	}
	told := make([]string, len(phases))
	for i, p := range phases {
		if told[i] = fmt.Sprintf("%s of %s %s", length(p.Length), p.lossInWords(), p.Text); p.Loss == None {
			told[i] = length(p.Length) + " without a failure"
		}
	}
	return length(o.Length) + ": " + strings.Join(told, ", then ")
}

// phases joins neighbouring stages that have the same loss. What is unexplained stays apart.
func (o Outage) phases() []Stage {
	phases := []Stage{o.Stages[0]}
	for _, s := range o.Stages[1:] {
		last := &phases[len(phases)-1]
		if s.Brief() || last.Brief() || s.Loss == last.Loss && (s.Name == Unexplained) == (last.Name == Unexplained) {
			if !s.Brief() {
				last.Name = s.Name
			}
			*last = last.plus(s)
			continue
		}
		phases = append(phases, s)
	}
	return phases
}

// blame names the longest stage and its setting.
func (o Outage) blame() string {
	longest, _ := o.Longest()
	subject := "The longest wait, " + length(longest.Length) + ", was"
	if len(o.Totals()) == 1 {
		subject = "The whole wait was"
	}
	switch {
	case longest.Name == Unexplained:
		return subject + " unexplained."
	case longest.Name == Pause:
		return ""
	case longest.Setting.Name == "":
		return fmt.Sprintf("%s for %s. vlab knows no setting for that.", subject, longest.Name.Title())
	}
	return fmt.Sprintf("%s for %s: see %s.", subject, longest.Name.Title(), longest.Setting)
}

func (s Stage) lossInWords() string {
	if s.Loss == Total {
		return "total loss"
	}
	return "partial loss (" + s.Share() + " of requests)"
}

// Share is that of the requests that failed, in percent.
func (s Stage) Share() string { return phrase.Percent(s.Failed, s.Requests) }

func length(d time.Duration) string { return judge.Seconds.Format(d.Round(time.Millisecond).Seconds()) }
