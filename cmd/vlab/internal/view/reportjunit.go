package view

import (
	"encoding/xml"
	"io"
	"math"
	"slices"
	"time"

	"vlab/internal/judge"
	"vlab/internal/record"
	"vlab/internal/search/hunt"
	"vlab/internal/search/tune"
	"vlab/internal/timeline"
	"vlab/providers"
)

type junitSuites struct {
	XMLName xml.Name `xml:"testsuites"`
	Name    string   `xml:"name,attr"`
	junitCounts
	Suites []junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	Name      string `xml:"name,attr"`
	Timestamp string `xml:"timestamp,attr,omitempty"`
	junitCounts
	Properties []junitProperty `xml:"properties>property"`
	Cases      []junitCase     `xml:"testcase"`
	Output     string          `xml:"system-out,omitempty"`
}

type junitCounts struct {
	Tests    int     `xml:"tests,attr"`
	Failures int     `xml:"failures,attr"`
	Errors   int     `xml:"errors,attr"`
	Seconds  float64 `xml:"time,attr"`
}

type junitProperty struct {
	Name  string `xml:"name,attr"`
	Value string `xml:"value,attr"`
}

type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	Failure *junitProblem `xml:"failure"`
	Error   *junitProblem `xml:"error"`
}

type junitProblem struct {
	Type    string `xml:"type,attr"`
	Message string `xml:"message,attr"`
	// Text repeats the message, because some readers show only the one and some only the other.
	Text string `xml:",chardata"`
}

// ReportJUnit prints a suite for each cell, with a test of its runs and one for each expectation, and a suite for each search.
// What is inconclusive or incomplete is an error: as a skipped test it would read as a pass.
func (u *UI) ReportJUnit(r providers.Report) {
	all := junitSuites{Name: "vlab", Suites: slices.Concat(each(r.Cells, cellToJUnit), each(r.Tunes, tuneToJUnit), each(r.Hunts, huntToJUnit))}
	if len(r.Errors) > 0 {
		suite := junitSuite{Name: "vlab"}
		for _, message := range r.Errors {
			suite.add(junitCase{Name: message, Error: &junitProblem{"incomplete", message, message}})
		}
		all.Suites = append(all.Suites, suite)
	}
	for _, s := range all.Suites {
		all.junitCounts = junitCounts{all.Tests + s.Tests, all.Failures + s.Failures, all.Errors + s.Errors, all.Seconds + s.Seconds}
	}
	text, err := xml.MarshalIndent(all, "", "  ")
	if err != nil {
		u.out.fail(err)
		return
	}
	u.out.print(xml.Header + string(text) + "\n")
}

func newSuite(s *record.Series, facts []fact, output string) junitSuite {
	suite := junitSuite{Name: s.Address.String(), Timestamp: s.Started.UTC().Format("2006-01-02T15:04:05"), Output: output}
	for i, f := range facts {
		if f.Name == "" {
			f.Name = suite.Properties[i-1].Name
		}
		suite.Properties = append(suite.Properties, junitProperty(f))
	}
	return suite
}

func (s searchSection) junit(spent time.Duration, test string) junitSuite {
	suite := newSuite(s.Series, s.Facts, s.text(&stream{}))
	suite.Seconds = math.Round(spent.Seconds())
	suite.add(verdictToJUnit(test, s.Verdict, s.Answer))
	return suite
}

func tuneToJUnit(t tune.Result) junitSuite { return tuneSection(t).junit(t.Spent, "has an answer") }

// huntToJUnit has one test, whose name outlasts the findings. Its failure has their cells.
func huntToJUnit(h hunt.Result) junitSuite {
	suite := huntSection(h).junit(h.Spent, "finds nothing")
	if failure := suite.Cases[0].Failure; failure != nil {
		failure.Text = suite.Output
	}
	return suite
}

func cellToJUnit(c judge.Cell) junitSuite {
	suite := newSuite(c.Series, factsOf(c), New(io.Discard, io.Discard, true).cell(c))
	var took time.Duration
	for _, run := range c.Runs {
		window := timeline.WindowOf(run.Record)
		took += window.End - window.Start
	}
	suite.Seconds = math.Round(took.Seconds())
	suite.add(verdictToJUnit("runs are valid and recover", c.RunsVerdict, c.Reason))
	for _, e := range c.Expectations {
		// The name leaves the bound out, so that a test keeps its history when the bound changes.
		suite.add(verdictToJUnit("expect "+e.Metric, e.Verdict, e.Reason))
	}
	return suite
}

func verdictToJUnit(name string, verdict judge.Verdict, reason string) junitCase {
	problem := &junitProblem{string(verdict), reason, reason}
	switch verdict {
	case judge.Fails:
		return junitCase{Name: name, Failure: problem}
	case judge.Inconclusive:
		return junitCase{Name: name, Error: problem}
	default:
		return junitCase{Name: name}
	}
}

func (s *junitSuite) add(test junitCase) {
	test.Class = s.Name
	s.Cases, s.Tests = append(s.Cases, test), s.Tests+1
	if test.Failure != nil {
		s.Failures++
	}
	if test.Error != nil {
		s.Errors++
	}
}
