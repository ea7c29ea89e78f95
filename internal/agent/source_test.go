package agent

import (
	"os"
	"slices"
	"strings"
	"testing"
)

// That nothing is missing is tested where the agent is compiled.
func TestModulesAreThoseOfVlab(t *testing.T) {
	for _, extension := range []string{".mod", ".sum"} {
		file, err := os.ReadFile("../../go" + extension)
		if err != nil {
			t.Fatal(err)
		}
		lines := strings.Split(strings.ReplaceAll(string(file), " // indirect", ""), "\n")
		for line := range strings.SplitSeq(string(Source()["agent"+extension]), "\n") {
			if !strings.HasPrefix(line, "//") && !slices.Contains(lines, line) {
				t.Errorf("agent%s has %q: copy the current line from go%[1]s", extension, line)
			}
		}
	}
}

func TestSourceHasTheKeeper(t *testing.T) {
	if len(Source()["keeper/keeper.go"]) == 0 {
		t.Error("the agent could not be compiled from its embedded source")
	}
}
