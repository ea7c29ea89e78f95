package cluster

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"unicode"

	"sigs.k8s.io/kind/pkg/apis/config/v1alpha4"
	kind "sigs.k8s.io/kind/pkg/cluster"
	kindexec "sigs.k8s.io/kind/pkg/exec"
	kindlog "sigs.k8s.io/kind/pkg/log"
)

// kind takes no context, and its network only from the environment. So each cluster is created by
// a child process: vlab's own executable, with this variable set.
const childVariable = "VLAB_KIND_CHILD"

// request is what the child reads from its input.
type request struct {
	Config     *v1alpha4.Cluster
	Kubeconfig string
}

func (p Provider) createInChild(ctx context.Context, req request, network string, doing func(string)) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, self)
	cmd.Env = append(os.Environ(), childVariable+"=1", "KIND_EXPERIMENTAL_DOCKER_NETWORK="+network)
	// Only the child is ever killed. Its docker commands finish, and [host.Host.TakeOver] waits for them.
	cmd.Stderr, cmd.SysProcAttr, cmd.ExtraFiles = &stderr, &syscall.SysProcAttr{Setpgid: true}, p.Host.Docker.Inherited
	stdin, inErr := cmd.StdinPipe()
	stdout, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	sendErr := json.NewEncoder(stdin).Encode(req)
	for lines := bufio.NewScanner(stdout); lines.Scan(); {
		p.Host.Log.Debug("kind", "cluster", req.Config.Name, "phase", lines.Text())
		doing(lines.Text())
	}
	switch err := errors.Join(cmd.Wait(), sendErr); {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case stderr.Len() > 0:
		return fmt.Errorf("kind: %s", bytes.TrimSpace(stderr.Bytes()))
	default:
		return fmt.Errorf("kind: %w", err)
	}
}

// RunChild creates a cluster and exits if this process was started for that, and returns otherwise.
func RunChild() {
	if os.Getenv(childVariable) == "" {
		return
	}
	var req request
	err := json.NewDecoder(os.Stdin).Decode(&req)
	if err == nil {
		go func() {
			// The input ends when vlab does. Nobody would record what kind made after that.
			_, _ = io.Copy(io.Discard, os.Stdin)
			os.Exit(1)
		}()
		// Without Retain, a creation that loses a race deletes the winner's nodes.
		err = kind.NewProvider(kind.ProviderWithDocker(), kind.ProviderWithLogger(phases{})).Create(req.Config.Name,
			kind.CreateWithV1Alpha4Config(req.Config), kind.CreateWithKubeconfigPath(req.Kubeconfig), kind.CreateWithRetain(true))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, describe(err))
		os.Exit(1)
	}
	os.Exit(0)
}

var bootstrapToken = regexp.MustCompile(`\b[a-z0-9]{6}\.[a-z0-9]{16}\b`)

// describe adds the end of a failed command's output, where the cause usually is.
func describe(err error) string {
	const keep = 15
	text := err.Error()
	if failed := kindexec.RunErrorForError(err); failed != nil {
		lines := strings.Split(strings.TrimSpace(string(failed.Output)), "\n")
		text += "\n" + strings.Join(lines[max(len(lines)-keep, 0):], "\n")
	}
	return bootstrapToken.ReplaceAllString(text, "(token)")
}

// phases is a logger for kind that prints the name of each phase as it begins, and nothing else.
type phases struct {
	kindlog.NoopLogger
	kindlog.NoopInfoLogger
}

func (p phases) V(level kindlog.Level) kindlog.InfoLogger {
	if level > 0 {
		return p.NoopInfoLogger
	}
	return p
}

func (phases) Infof(format string, args ...any) {
	if phase, ok := strings.CutPrefix(fmt.Sprintf(format, args...), " • "); ok {
		phase, _, _ = strings.Cut(phase, " (")
		fmt.Println(strings.ToLower(strings.TrimRightFunc(phase, func(r rune) bool { return !unicode.IsLetter(r) })))
	}
}
