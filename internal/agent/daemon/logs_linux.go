package daemon

import (
	"bufio"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"vlab/internal/agent"
)

func (n *kindNode) podLogs() fs.FS { return os.DirFS(n.root + "/var/log/pods") }

// readLogs has the lines of every container whose files the kubelet still keeps, which includes the one before a restart.
func readLogs(pods fs.FS, wanted agent.Logs, timeOf func(time.Time) agent.Time) ([]agent.LogLine, error) {
	names, err := fs.Glob(pods, fmt.Sprintf("kube-system_%[1]s-*/%[1]s/*.log*", wanted.Container))
	if err != nil || len(names) == 0 {
		return nil, cmp.Or(err, errors.New("the node has no file of it"))
	}
	var lines []agent.LogLine
	for _, name := range names {
		// The kubelet removes and compresses old files at any time.
		if info, err := fs.Stat(pods, name); err != nil || timeOf(info.ModTime()) < wanted.Since || strings.HasSuffix(name, ".tmp") {
			continue
		}
		err := scanLog(pods, name, func(wall time.Time, text string) {
			if at := timeOf(wall); at >= wanted.Since && text != "" {
				lines = append(lines, agent.LogLine{At: at, Text: text})
			}
		})
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("read %s: %w", name, err)
		}
	}
	slices.SortStableFunc(lines, func(a, b agent.LogLine) int { return cmp.Compare(a.At, b.At) })
	return abridged(lines, wanted.Focus), nil
}

// scanLog reads the runtime's format, "TIME STREAM TAG TEXT". Of a line that the runtime has split, it keeps the first part.
func scanLog(pods fs.FS, name string, see func(time.Time, string)) error {
	file, err := pods.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	var in io.Reader = file
	if strings.HasSuffix(name, ".gz") {
		if in, err = gzip.NewReader(file); err != nil {
			return err
		}
	}
	const longestLine = 1 << 20 // containerd splits at 16 KiB, unless it is told otherwise
	lines, split := bufio.NewScanner(in), map[string]bool{}
	for lines.Buffer(nil, longestLine); lines.Scan(); {
		fields := strings.SplitN(lines.Text(), " ", 4)
		if len(fields) < 4 {
			continue
		}
		stream := fields[1]
		if wall, err := time.Parse(time.RFC3339Nano, fields[0]); err == nil && !split[stream] {
			see(wall, fields[3])
		}
		split[stream] = fields[2] == "P"
	}
	return lines.Err()
}

// abridged keeps the lines around the focus and the last ones, and says where it has left others out.
func abridged(lines []agent.LogLine, focus agent.Time) []agent.LogLine {
	const before, after, last = 50, 300, 150
	if len(lines) <= before+after+last {
		return lines
	}
	i, _ := slices.BinarySearchFunc(lines, focus, func(line agent.LogLine, at agent.Time) int { return cmp.Compare(line.At, at) })
	tail := len(lines) - last
	from := min(max(i-before, 0), tail-before-after)
	to := from + before + after
	gap := func(from, to int) []agent.LogLine {
		if from == to {
			return nil
		}
		return []agent.LogLine{{At: lines[from].At, Omitted: to - from}}
	}
	return slices.Concat(gap(0, from), lines[from:to], gap(to, tail), lines[tail:])
}
