package cell

import (
	"testing"

	"vlab/internal/record"
	"vlab/schema"
)

func TestCauseOfAScriptThatAwaitsAnAddress(t *testing.T) {
	inputs := func(script, cluster string) record.Inputs {
		return record.Inputs{"cell.c": {"inject": script}, "cluster.lab": {"id": cluster}}
	}
	for want, now := range map[string]record.Inputs{
		"":                               inputs("ping (VIP)", "1"),
		"cluster.lab is new":             inputs(schema.UnknownText, ""),
		"its arguments may have changed": inputs(schema.UnknownText, "1"),
		"its arguments changed":          inputs("arping (VIP)", "1"),
	} {
		if got := Cause(schema.Addr{Type: TypeName, Name: "c"}, inputs("ping (VIP)", "1"), now); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
