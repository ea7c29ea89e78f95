package view

import (
	"cmp"
	"fmt"
	"strings"

	"vlab/internal/judge"
	"vlab/internal/record"
)

const settingsFact = "settings"

// settingsOf has a line each for the load balancer, the cell and the cluster, as far as they have settings to name.
func settingsOf(c judge.Cell) (facts []fact) {
	var (
		blocks []string
		of     = map[string][]string{}
	)
	for _, s := range c.Series.Settings() {
		if of[s.Of] == nil {
			blocks = append(blocks, s.Of)
		}
		of[s.Of] = append(of[s.Of], s.Name+" = "+cmp.Or(s.Value, record.NotShown))
	}
	for _, block := range blocks {
		facts = append(facts, fact{settingsFact, block + ": " + settingsLine(of[block])})
	}
	return facts
}

// settingsLine keeps a cell with many groups of clients to one line.
func settingsLine(settings []string) string {
	const most = 10
	if len(settings) <= most {
		return strings.Join(settings, ", ")
	}
	return fmt.Sprintf("%s and %d more, which -json has", strings.Join(settings[:most-1], ", "), len(settings)-most+1)
}

type settingJSON struct {
	Address string `json:"address"`
	Name    string `json:"name"`
	// Value is null if it is not shown.
	Value *string `json:"value"`
}

func settingsToJSON(c judge.Cell) []settingJSON {
	return each(c.Series.Settings(), func(s record.Setting) settingJSON { return settingJSON{s.Of, s.Name, orNull(s.Value)} })
}
