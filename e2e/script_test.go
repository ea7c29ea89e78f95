//go:build e2e

package e2e

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"vlab/internal/scripttest"
)

// TestAlone runs the scripts that leave no room for another test: they have two clusters, or disturb Docker's images.
func TestAlone(t *testing.T) {
	for _, name := range append(share(seeded(t), 1, "parallel", "shards"), "base_image") {
		test := scriptTest(filepath.Join("testdata", name+".txtar"))
		t.Run(test.name, test.run)
	}
}

func scriptTest(file string) namedTest {
	return namedTest{strings.TrimSuffix(filepath.Base(file), ".txtar"), func(t *testing.T) { runScript(t, file) }}
}

// inline has testscript run a script at once as part of its test, where it would put off a parallel subtest.
type inline struct{ *testing.T }

func (t inline) Run(_ string, script func(testscript.T)) { script(t) }
func (inline) Parallel()                                 {}
func (inline) Verbose() bool                             { return testing.Verbose() }

func runScript(t *testing.T, file string) {
	repo, err := filepath.Abs("..")
	if err != nil {
		t.Fatal(err)
	}
	commands := scripttest.Commands()
	maps.Copy(commands, map[string]func(*testscript.TestScript, bool, []string){
		"capture": plain(1, capture), "kubectl": kubectl, "within": plain(2, within), "defer": plain(1, atEnd),
		"start": plain(2, start), "await": plain(2, await), "signal": plain(2, signal), "ends": plain(2, ends),
		"docker-is-as-it-was": plain(0, dockerIsAsItWas), "docker-contents": plain(0, printDockerContents),
		"no-credentials": plain(0, noCredentials), "repackage": plain(1, repackage),
	})
	deadline, _ := t.Deadline()
	testscript.RunT(inline{t}, testscript.Params{
		Files: []string{file}, Deadline: deadline, Cmds: commands, RequireExplicitExec: true, Condition: condition,
		Setup: func(env *testscript.Env) (err error) {
			env.Setenv("REPO", repo)
			inheritEnvironment(env)
			env.Defer(func() { finish(t, env.WorkDir) })
			env.Values[processesKey{}] = map[string]*process{}
			env.Values[dockerKey{}], err = dockerContents()
			return err
		},
	})
}

type (
	processesKey struct{}
	dockerKey    struct{}
)

// condition adds [testbed], under which the network is the test bed's own.
func condition(name string) (bool, error) {
	if name != "testbed" {
		return false, fmt.Errorf("unknown condition %q", name)
	}
	return os.Getenv("TESTBED_NGINX_IMAGE") != "", nil
}

var inherited = regexp.MustCompile(`^(DOCKER_.*|(VLAB|TESTBED)_.*_IMAGE)$`)

// inheritEnvironment lets a script reach the same Docker, from a home folder of its own.
func inheritEnvironment(env *testscript.Env) {
	if home, err := os.UserHomeDir(); err == nil {
		env.Setenv("DOCKER_CONFIG", filepath.Join(home, ".docker"))
	}
	for _, pair := range os.Environ() {
		if name, value, _ := strings.Cut(pair, "="); inherited.MatchString(name) {
			env.Setenv(name, value)
		}
	}
	env.Setenv("HOME", filepath.Join(env.WorkDir, "home"))
}

// finish destroys what a test has left of each lab below a folder, and checks the stages of its runs.
func finish(t *testing.T, root string) {
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() == ".vlab" {
			_, _ = output("vlab", "-chdir="+filepath.Dir(path), "destroy", "-auto-approve", "-lock-timeout=1m")
			checkStages(t, filepath.Dir(path))
		}
		return nil
	})
}

// plain adapts a command that cannot be negated and needs some arguments.
func plain(least int, run func(*testscript.TestScript, []string)) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, negated bool, args []string) {
		if negated || len(args) < least {
			ts.Fatalf("this command takes no ! and at least %d arguments", least)
		}
		run(ts, args)
	}
}

// capture VARIABLE keeps the last command's output.
func capture(ts *testscript.TestScript, args []string) {
	value := strings.TrimSpace(ts.ReadFile("stdout"))
	if value == "" {
		ts.Fatalf("there is no output to capture")
	}
	ts.Setenv(args[0], value)
}

// defer PROGRAM ARG... runs when the script ends, however it does.
func atEnd(ts *testscript.TestScript, args []string) {
	ts.Defer(func() { _ = ts.Exec(args[0], args[1:]...) })
}

// kubectl ARG... uses the one on the node $CONTROL_PLANE, so the host needs none.
func kubectl(ts *testscript.TestScript, negated bool, args []string) {
	err := ts.Exec("docker", append([]string{"exec", "-i", ts.Getenv("CONTROL_PLANE"), "kubectl"}, args...)...)
	if (err != nil) != negated {
		ts.Fatalf("kubectl: error %v", err)
	}
}

// within SECONDS PROGRAM ARG... tries until the program succeeds.
func within(ts *testscript.TestScript, args []string) {
	seconds, err := strconv.Atoi(args[0])
	ts.Check(err)
	for deadline := time.Now().Add(time.Duration(seconds) * time.Second); ts.Exec(args[1], args[2:]...) != nil; time.Sleep(500 * time.Millisecond) {
		if time.Now().After(deadline) {
			ts.Fatalf("no success in %d s", seconds)
		}
	}
}
