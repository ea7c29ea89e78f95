package daemon

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"regexp"
	"strings"
	"syscall"
	"time"

	"vlab/internal/agent"
)

// tcpConnection speaks the protocols whose answer is one line.
type tcpConnection struct {
	protocol agent.Protocol
	conn     *net.TCPConn
	lines    *bufio.Reader
}

// redisError matches the code that starts an error, such as "-NOAUTH". The rest may quote data.
var redisError = regexp.MustCompile(`^-[A-Z]+`)

func openTCP(ctx context.Context, load agent.Load) (connection, error) {
	conn, err := dial(ctx, load)
	if err != nil {
		return nil, err
	}
	return &tcpConnection{load.Protocol, conn, bufio.NewReader(conn)}, nil
}

// reserve looks whether the server has closed the connection or spoken unasked, as real pools do.
func (c *tcpConnection) reserve() (silent bool) {
	raw, err := c.conn.SyscallConn()
	if err != nil {
		return false
	}
	err = raw.Control(func(fd uintptr) {
		_, _, err := syscall.Recvfrom(int(fd), make([]byte, 1), syscall.MSG_PEEK|syscall.MSG_DONTWAIT)
		silent = errors.Is(err, syscall.EAGAIN)
	})
	return err == nil && silent && c.lines.Buffered() == 0
}

func (c *tcpConnection) close() { _ = c.conn.Close() }

func (c *tcpConnection) ask(ctx context.Context) (answer, error) {
	deadline, _ := ctx.Deadline()
	switch c.protocol {
	case agent.Redis:
		line, err := c.exchange("*1\r\n$4\r\nPING\r\n", deadline)
		return answer{ok: line == "+PONG", status: redisError.FindString(line)}, err
	case agent.TCP:
		line, err := c.exchange("\n", deadline)
		word, node, _ := strings.Cut(line, " ")
		return answer{word == tcpServing, word, node}, err
	default:
		return answer{ok: true}, nil
	}
}

func (c *tcpConnection) exchange(request string, deadline time.Time) (string, error) {
	if err := c.conn.SetDeadline(deadline); err != nil {
		return "", err
	}
	if _, err := io.WriteString(c.conn, request); err != nil {
		return "", err
	}
	line, err := c.lines.ReadSlice('\n')
	return strings.TrimSpace(string(line)), err
}

// In plain TCP the server answers each line with one of these words and its node.
const (
	tcpServing  = "ok"
	tcpRefusing = "unavailable"
)

func (s *server) serveLines(clients net.Listener) error {
	for {
		conn, err := clients.Accept()
		if err != nil {
			return err
		}
		go s.answerLines(conn)
	}
}

func (s *server) answerLines(conn net.Conn) {
	defer conn.Close()
	for lines := bufio.NewScanner(conn); lines.Scan(); {
		word := tcpServing
		if s.control.refuses() {
			word = tcpRefusing
		}
		fmt.Fprintln(conn, word, s.node) // if this fails, so does the next read
	}
}
