package images

import (
	"bytes"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// This is how vlab gets its programs after go install, with no checkout and no network.
func TestProgramsCompileFromTheirEmbeddedSource(t *testing.T) {
	t.Setenv("GOPROXY", "off")
	for name, p := range programs() {
		t.Run(name, func(t *testing.T) {
			executable := must(p.compile(t.Context(), "amd64", t.TempDir()))
			if !p.matches(executable) {
				t.Error("it does not match the source that it was built from")
			}
			if p.matches(bytes.ReplaceAll(executable, []byte("func Main()"), []byte("func Mean()"))) {
				t.Error("a program from another source matches too")
			}
			first, second := must(fromBinary("p", executable, "amd64")), must(fromBinary("p", executable, "amd64"))
			if must(first.ConfigName()) != must(second.ConfigName()) {
				t.Error("the same executable gave two images")
			}
			if _, err := fromBinary("p", executable, "arm64"); err == nil || !strings.Contains(err.Error(), "built for amd64, and Docker runs on arm64") {
				t.Errorf("for another architecture: %v", err)
			}
		})
	}
}

func TestAScriptMakesNoImage(t *testing.T) {
	if _, err := fromBinary("p", []byte("#!/bin/sh\n"), "amd64"); err == nil || !strings.Contains(err.Error(), "not a Linux executable") {
		t.Errorf("got %v", err)
	}
}

// That nothing is missing is tested where the programs are compiled.
func TestModulesAreThoseOfVlab(t *testing.T) {
	for _, extension := range []string{".mod", ".sum"} {
		lines := strings.Split(strings.ReplaceAll(string(must(os.ReadFile("../../go"+extension))), " // indirect", ""), "\n")
		for _, p := range programs() {
			for line := range strings.SplitSeq(string(p.files()[p.pkg+extension]), "\n") {
				if !strings.HasPrefix(line, "//") && !slices.Contains(lines, line) {
					t.Errorf("%s%s has %q: copy the current line from go%[2]s", p.pkg, extension, line)
				}
			}
		}
	}
}

// Its initialisation would slow every command and every agent.
func TestOnlyTheRouterLinksGobgp(t *testing.T) {
	linked := must(exec.CommandContext(t.Context(), "go", "list", "-deps", "vlab/cmd/vlab", "vlab/cmd/vlab-probe").Output())
	if bytes.Contains(linked, []byte("gobgp")) {
		t.Error("vlab or its agent imports gobgp")
	}
}
