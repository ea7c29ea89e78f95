//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

func output(program string, args ...string) (string, error) {
	out, err := exec.CommandContext(context.Background(), program, args...).CombinedOutput()
	if err != nil {
		err = fmt.Errorf("%s %s: %w\n%s", program, strings.Join(args, " "), err, out)
	}
	return string(out), err
}

// process is a program in the background, whose output can be followed.
type process struct {
	cmd  *exec.Cmd
	done chan struct{}
	grew chan struct{}

	mu   sync.Mutex
	text []byte
	read int // how much of text await has passed
}

func startProcess(dir string, env []string, program string, args ...string) (*process, error) {
	p := &process{cmd: exec.CommandContext(context.Background(), program, args...), done: make(chan struct{}), grew: make(chan struct{}, 1)}
	p.cmd.Dir, p.cmd.Env, p.cmd.Stdout, p.cmd.Stderr = dir, env, p, p
	if err := p.cmd.Start(); err != nil {
		return nil, err
	}
	go func() {
		_ = p.cmd.Wait() // ProcessState has the outcome
		close(p.done)
	}()
	return p, nil
}

func (p *process) Write(data []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.text = append(p.text, data...)
	select {
	case p.grew <- struct{}{}:
	default:
	}
	return len(data), nil
}

func (p *process) String() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return string(p.text)
}

// await returns as soon as the output matches, after the last match.
func (p *process) await(pattern *regexp.Regexp) error {
	for ended, timeout := false, time.After(5*time.Minute); ; {
		if at := pattern.FindStringIndex(p.String()[p.read:]); at != nil {
			p.read += at[1]
			return nil
		}
		if ended {
			return fmt.Errorf("no line matches %q:\n%s", pattern, p)
		}
		select {
		case <-p.grew:
		case <-p.done:
			ended = true
		case <-timeout:
			ended = true
		}
	}
}

// wait returns the exit code, which is -1 if a signal ended the process.
func (p *process) wait() int {
	<-p.done
	return p.cmd.ProcessState.ExitCode()
}

func processes(ts *testscript.TestScript) map[string]*process {
	return ts.Value(processesKey{}).(map[string]*process)
}

// start NAME PROGRAM ARG... runs a program in the background.
func start(ts *testscript.TestScript, args []string) {
	env := append(os.Environ(), "HOME="+ts.Getenv("HOME"), "DOCKER_CONFIG="+ts.Getenv("DOCKER_CONFIG"), "VLAB_LOG="+ts.Getenv("VLAB_LOG"))
	p, err := startProcess(ts.MkAbs("."), env, args[1], args[2:]...)
	ts.Check(err)
	ts.Defer(func() {
		_ = p.cmd.Process.Kill()
		ts.Logf("%s printed:\n%s", strings.Join(args[1:], " "), p)
	})
	processes(ts)[args[0]] = p
}

// await NAME PATTERN waits for the program's next line that matches.
func await(ts *testscript.TestScript, args []string) {
	pattern, err := regexp.Compile(args[1])
	ts.Check(err)
	ts.Check(processes(ts)[args[0]].await(pattern))
}

// signal NAME INT|KILL|STOP|CONT signals the program.
func signal(ts *testscript.TestScript, args []string) {
	signals := map[string]os.Signal{"INT": syscall.SIGINT, "KILL": syscall.SIGKILL, "STOP": syscall.SIGSTOP, "CONT": syscall.SIGCONT}
	ts.Check(processes(ts)[args[0]].cmd.Process.Signal(signals[args[1]]))
}

// ends NAME CODE waits for the program's exit code, and makes all its output the script's stdout.
func ends(ts *testscript.TestScript, args []string) {
	p := processes(ts)[args[0]]
	code := strconv.Itoa(p.wait())
	fmt.Fprint(ts.Stdout(), p)
	if code != args[1] {
		ts.Fatalf("exit code %s, want %s:\n%s", code, args[1], p)
	}
}
