package main

import (
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"vlab/internal/scripttest"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"vlab": main})
}

// skipIfShort spares the race detector a long test. make test runs it without.
func skipIfShort(t *testing.T) {
	if testing.Short() {
		t.Skip("too slow under the race detector")
	}
}

// The scripts here run where no Docker answers. Those that need a cluster are in e2e.
func TestScripts(t *testing.T) {
	repo, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	scripts, err := filepath.Glob("testdata/script/*.txtar")
	if err != nil {
		t.Fatal(err)
	}
	if testing.Short() { // under the race detector, those in which vlab does things at once
		concurrent := regexp.MustCompile(`/(chart|kustomize|modules|plan|plan_base|report|shard)\.txtar$`)
		scripts = slices.DeleteFunc(scripts, func(name string) bool { return !concurrent.MatchString(name) })
	}
	commands := scripttest.Commands()
	commands["record-groups"] = recordGroups
	commands["record-tune"], commands["record-hunt"] = recordTune, recordHunt
	testscript.Run(t, testscript.Params{
		Files:               scripts,
		Cmds:                commands,
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("REPO", repo)
			env.Setenv("VLAB_CACHE", "off")
			env.Setenv("DOCKER_HOST", "unix://"+filepath.Join(env.WorkDir, "no-docker.sock"))
			return nil
		},
	})
}
