package view

import (
	"time"

	"vlab/internal/judge"
	"vlab/internal/record"
	"vlab/internal/redact"
	"vlab/internal/search/tune"
	"vlab/schema"
)

// tuneRanking is a [tune.Ranking] as plain data, from which a saved plan can be shown.
type tuneRanking struct {
	On           schema.Addr     `json:"on"`
	Of           schema.Addr     `json:"of"`
	Keep         []schema.Addr   `json:"keep"`
	Metric       string          `json:"metric"`
	Keys         []string        `json:"keys"`
	Budget       float64         `json:"budget"`
	Combinations int             `json:"combinations"`
	Invalid      []droppedJSON   `json:"invalid"`
	RuledOut     []droppedJSON   `json:"ruled_out"`
	Candidates   []tuneCandidate `json:"candidates"`
	TradeOff     []tuneCandidate `json:"trade_off"`
}

type droppedJSON struct {
	Count   int     `json:"count"`
	Reason  string  `json:"reason"`
	Example *string `json:"example"`
}

type tuneCandidate struct {
	Settings  map[string]string `json:"settings"`
	Predicted *planBand         `json:"predicted"`
	RidesOut  *float64          `json:"rides_out"`
	Doubts    []schema.Addr     `json:"doubts"`
	Fate      tune.Fate         `json:"fate,omitempty"`
	Reason    *string           `json:"reason"`
	Measured  *figureJSON       `json:"measured"`
	Trials    []tuneTrialJSON   `json:"trials"`
	// title is for a report's plot. A plan neither shows nor saves it.
	title string
}

// figureJSON has null for a figure that falls on a run without a value.
type figureJSON struct {
	Median   *float64      `json:"median"`
	Runs     int           `json:"runs"`
	Interval *intervalJSON `json:"interval"`
}

type tuneTrialJSON struct {
	Series  string        `json:"series"`
	Cell    schema.Addr   `json:"cell"`
	Fresh   bool          `json:"fresh"`
	Verdict judge.Verdict `json:"verdict"`
	Runs    int           `json:"runs"`
}

type tuneJSON struct {
	Address schema.Addr   `json:"address"`
	Series  string        `json:"series"`
	Started time.Time     `json:"started"`
	Verdict judge.Verdict `json:"verdict"`
	Outcome tune.Outcome  `json:"outcome"`
	Reason  string        `json:"reason"`
	// Best and Closest are nil, or settings.
	Best     map[string]string `json:"best"`
	Closest  map[string]string `json:"closest"`
	Paste    []snippetJSON     `json:"paste"`
	Evidence []string          `json:"evidence"`
	Spent    float64           `json:"spent"`
	Tried    int               `json:"tried"`
	tuneRanking
}

type snippetJSON struct {
	Where string `json:"where"`
	HCL   string `json:"hcl"`
}

func tuneToJSON(t tune.Result) tuneJSON {
	out := tuneJSON{
		Address: t.Series.Address, Series: t.Series.ID, Started: t.Series.Started, Verdict: t.Verdict, Outcome: t.Outcome, Reason: t.Reason,
		Paste: each(t.Paste, func(s tune.Snippet) snippetJSON { return snippetJSON(s) }), Evidence: append([]string{}, t.Evidence...),
		Spent: inSeconds(t.Spent), Tried: t.Tried, tuneRanking: newTuneRanking(t.Ranking, nil),
	}
	if t.Best != nil {
		out.Best = t.Best.Settings
	}
	if t.Closest != nil {
		out.Closest = t.Closest.Settings
	}
	return out
}

// newTuneRanking needs no redactor for a ranking from records, which have been redacted.
func newTuneRanking(r tune.Ranking, secrets *redact.Redactor) tuneRanking {
	dropped := func(d record.Dropped) droppedJSON {
		return droppedJSON{d.Count, secrets.Text(d.Reason), orNull(secrets.Text(d.Example))}
	}
	candidate := func(c tune.Candidate) tuneCandidate { return newTuneCandidate(c, secrets) }
	return tuneRanking{
		On: r.On, Of: r.Of, Keep: append([]schema.Addr{}, r.Keep...), Metric: r.Metric.Name, Keys: r.Keys, Budget: r.Budget.Seconds(),
		Combinations: r.Combinations, Invalid: each(r.Invalid, dropped), RuledOut: each(r.RuledOut, dropped),
		Candidates: each(r.Candidates, candidate), TradeOff: each(r.Front, candidate),
	}
}

func newTuneCandidate(c tune.Candidate, secrets *redact.Redactor) tuneCandidate {
	out := tuneCandidate{
		Settings: make(map[string]string, len(c.Settings)), Doubts: append([]schema.Addr{}, c.Doubts...), Fate: c.Fate, Reason: orNull(secrets.Text(c.Reason)),
		title: c.Title, Trials: each(c.Trials, func(t tune.Trial) tuneTrialJSON {
			return tuneTrialJSON{t.Cell.Series.ID, t.Cell.Series.Address, t.Fresh, t.Cell.Verdict, t.Cell.Judged()}
		}),
	}
	for key, value := range c.Settings {
		out.Settings[key] = secrets.Value(value)
	}
	if c.Predicted != nil {
		out.Predicted = new(planBand(*c.Predicted))
	}
	if c.RidesOut > 0 {
		out.RidesOut = new(inSeconds(c.RidesOut))
	}
	if m := c.Measured; m != nil {
		out.Measured = &figureJSON{Median: finite(m.Median), Runs: m.Runs}
		if m.Interval != nil {
			out.Measured.Interval = &intervalJSON{finite(m.Interval.Low), finite(m.Interval.High)}
		}
	}
	return out
}
