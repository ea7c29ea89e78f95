package journal

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"vlab/internal/agent"
	"vlab/internal/docker"
)

// Through reaches the nodes with "docker exec".
func Through(d *docker.Client) Nodes { return dockerNodes{d} }

type dockerNodes struct{ docker *docker.Client }

// Marked reads the answer from the output, because an exit status could also be Docker's own failure.
func (n dockerNodes) Marked(ctx context.Context, container, id string) (bool, error) {
	out, err := n.exec(ctx, container, agent.Action{Command: []string{"sh", "-c", `[ ! -e "$1" ] || echo marked`, "sh", agent.MarkDir + "/" + id}})
	return strings.TrimSpace(out) == "marked", err
}

func (n dockerNodes) Unmark(ctx context.Context, container, id string) error {
	return n.Perform(ctx, container, agent.Action{Command: []string{"rm", "-f", agent.MarkDir + "/" + id}})
}

func (n dockerNodes) Perform(ctx context.Context, container string, a agent.Action) error {
	switch {
	case a.EndDelays:
		return nil // they ended with their agent
	case a.Signal != "":
		// It goes to all processes, because those in PIDs and Except may be stale.
		a.Command = []string{"sh", "-c", `kill -s "$1" -- -1`, "sh", string(a.Signal)}
	case len(a.Command) == 0:
		return errors.New("the action has no command")
	}
	_, err := n.exec(ctx, container, a)
	return err
}

func (n dockerNodes) exec(ctx context.Context, container string, a agent.Action) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, agent.ActionLimit, fmt.Errorf("%s did not end in %s", a.Command[0], agent.ActionLimit))
	defer cancel()
	command := a.Command
	if len(a.Env) > 0 {
		command = slices.Concat([]string{"env"}, a.Env, command)
	}
	return n.docker.Exec(ctx, container, strings.NewReader(a.Stdin), command...)
}
