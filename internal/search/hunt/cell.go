package hunt

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hashicorp/hcl/v2/hclwrite"

	"vlab/internal/phrase"
	"vlab/internal/record"
)

// quietHold is that of the fault none.
const quietHold = 2 * time.Second

// Cell returns the block that plays a scenario so many times, and fails after a violation of some kind. Unless that is
// a leftover address, it lets one pass which the clients have not met, since that may be another bug's.
func Cell(h *record.Hunt, s record.Scenario, kind, name string, runs int) string {
	metric := "failed_standbys"
	if kind == string(record.LeftoverAddress) {
		metric = anyRepair
	}
	return string(hclwrite.Format(fmt.Appendf(nil, "cell %q {\n%s}\n", name, body(h, s, runs, metric))))
}

// Body returns what is between the braces of a trial's [Cell], which has one run and fails after any violation.
func Body(h *record.Hunt, s record.Scenario) string { return body(h, s, 1, anyRepair) }

const anyRepair = "repairs"

func body(h *record.Hunt, s record.Scenario, runs int, metric string) string {
	var b strings.Builder
	fmt.Fprintf(&b, "on = %s.%s%s\n", h.On.Type, h.On.Name, h.On.Key())
	if h.VIP != "" {
		fmt.Fprintf(&b, "vip = %q\n", h.VIP)
	}
	fmt.Fprintf(&b, "runs = %d\nwarmups = 0\ncheck_standbys = true\n\n", runs)
	setting := h.Clients
	if workload := lines(s.Workload) + h.Workload; workload != "" {
		setting = block("workload", workload) + setting
	}
	if setting != "" {
		b.WriteString(setting + "\n")
	}
	faults, times := s.Faults, begins(s.Faults)
	if len(faults) == 0 {
		faults = []record.ScenarioFault{{Kind: "none", Hold: quietHold}}
	}
	for i, f := range faults {
		args, after := slices.Clone(f.Args), f.Pause
		if i < len(times) {
			after = times[i]
		} else if cued(f) {
			args = append(args, record.Argument{Name: "when", Value: fmt.Sprintf("%q", f.Start)})
		}
		if after > 0 {
			args = append(args, duration("after", after))
		}
		if args = append(args, duration("hold", f.Hold)); f.Repeat > 0 {
			args = append(args, record.Argument{Name: "repeat", Value: strconv.Itoa(f.Repeat)}, duration("every", f.Every))
		}
		b.WriteString(block(fmt.Sprintf("fault %q", f.Kind), lines(args)))
	}
	return b.String() + "\n" + block(fmt.Sprintf("expect %q", metric), "at_most = 0\n")
}

func duration(name string, d time.Duration) record.Argument {
	return record.Argument{Name: name, Value: fmt.Sprintf("%q", phrase.Duration(d))}
}

func lines(args []record.Argument) string {
	var b strings.Builder
	for _, a := range args {
		b.WriteString(a.Name + " = " + a.Value + "\n")
	}
	return b.String()
}

func block(header, body string) string {
	if strings.Count(body, "\n") == 1 && !strings.ContainsAny(body, "{#") {
		return header + " { " + strings.TrimSpace(body) + " }\n"
	}
	return header + " {\n" + body + "}\n"
}

// Title names a scenario's faults and their order, and the workload's arguments.
func Title(s record.Scenario) string {
	title := "no fault"
	for i, f := range s.Faults {
		if i == 0 {
			title = ""
		}
		title += map[record.Start]string{
			record.During: ", meanwhile ", record.Afterwards: ", then ", record.AtTakeover: ", at the takeover ", record.AtRecovery: ", at the recovery ",
		}[f.Start] + name(f)
		if f.Repeat > 0 {
			title += " " + phrase.Count(f.Repeat, "time")
		}
	}
	if len(s.Workload) > 0 {
		title += ", with " + Words(s.Workload)
	}
	return title
}

// Words puts some arguments on one line.
func Words(args []record.Argument) string {
	return phrase.And(strings.Split(strings.TrimSpace(lines(args)), "\n"))
}

func name(f record.ScenarioFault) string {
	if f.Variant == "" {
		return f.Kind
	}
	return f.Kind + " (" + f.Variant + ")"
}

// key is the same for two scenarios that give the same cell.
func key(s record.Scenario) string { return Body(&record.Hunt{}, s) }
