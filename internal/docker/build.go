package docker

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"regexp"
	"strings"
	"time"
)

var (
	// What the classic builder prints when a step has left an image, and when a step begins.
	stepImage = regexp.MustCompile(`^ ---> ([0-9a-f]{12})$`)
	stepStart = regexp.MustCompile(`^Step \d+/\d+ : (\w+)`)
	colour    = regexp.MustCompile(`\x1b\[[0-9;]*m`)
)

// Build builds an image from a context in a tar stream, with whichever builder is the user's. All
// images that it makes are in the repository, so that [Client.Untag] removes them, even after a failure.
func (c *Client) Build(ctx context.Context, files io.Reader, dockerfile, repository, tag string) error {
	cmd := c.command(ctx, "build", "--force-rm", "--file="+dockerfile, "--tag="+repository+":"+tag, "-")
	output, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	cmd.Stdin, cmd.Stderr, cmd.WaitDelay = files, cmd.Stdout, time.Second
	if err := cmd.Start(); err != nil {
		return explain(ctx, err, "build", &bytes.Buffer{})
	}
	const shown = 20
	var (
		last   []string
		made   bool // by this step, and not taken from a base image or the cache
		tagErr error
	)
	for lines := bufio.NewReader(output); ; {
		line, err := lines.ReadString('\n')
		line = strings.TrimRight(colour.ReplaceAllString(line, ""), " \r\n")
		if line != "" {
			last = append(last[max(len(last)-shown+1, 0):], line)
		}
		if m := stepStart.FindStringSubmatch(line); m != nil {
			made = !strings.EqualFold(m[1], "FROM")
		} else if line == " ---> Using cache" {
			made = false
		} else if m := stepImage.FindStringSubmatch(line); m != nil && made {
			tagErr = errors.Join(tagErr, c.run(ctx, "tag", m[1], repository+":step-"+m[1]))
		}
		if err != nil {
			break
		}
	}
	if err := cmd.Wait(); err != nil {
		return explain(ctx, err, "build", bytes.NewBufferString(err.Error()+"\n  "+strings.Join(last, "\n  ")))
	}
	return tagErr
}
