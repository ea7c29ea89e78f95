package protocol

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"time"

	"vlab/internal/agent"
	"vlab/internal/agent/client"
	"vlab/internal/agent/wire"
)

func tcpRules() Rules {
	return Rules{
		Name: agent.TCP, Reuses: pooledOrHeld(), Takes: []Argument{TLS, Send, Receive}, check: checkTCP,
		client: tcpClient, explain: explainOwn, serve: Server.serveLines,
	}
}

func checkTCP(load agent.Load) *Misuse {
	switch {
	case HandshakeOnly(load) && load.Reuse != "":
		return misuse(Connection, "Nothing to send on a kept connection",
			`With your Service, a request in tcp is the handshake alone. Set send and receive, connection = "new", or another protocol.`)
	case !load.OwnServer && load.Send != "" && load.Receive == "":
		return misuse(Send, "An answer would have no end", "TCP does not tell where an answer ends. Set receive to a text that each one has once.")
	}
	return checkMessage(load)
}

// HandshakeOnly reports whether a request is no more than a connection, because the server's language is unknown.
func HandshakeOnly(load agent.Load) bool {
	return load.Protocol == agent.TCP && !load.OwnServer && load.Send == ""
}

func tcpClient(load agent.Load) client.Protocol {
	switch {
	case load.OwnServer:
		return dialogue{request: "\n", read: readLine(readStatus)}.protocol()
	case HandshakeOnly(load):
		return dialogue{read: func(*bufio.Reader) (client.Answer, error) { return client.Answer{OK: true}, nil }}.protocol()
	default:
		return dialogue{request: load.Send, openEnded: true, read: func(r *bufio.Reader) (client.Answer, error) {
			return client.Answer{OK: true}, skipPast(r, []byte(load.Receive))
		}}.protocol()
	}
}

// dialogue is a protocol that is no more than a request and an answer on a stream of bytes.
type dialogue struct {
	request string
	read    func(*bufio.Reader) (client.Answer, error)
	// openEnded is set if read may leave some of an answer unread, or pass over a whole one.
	openEnded bool
}

func (d dialogue) protocol() client.Protocol { return client.Protocol{Open: d.open, Hold: d.hold} }

func readLine(parse func(string) client.Answer) func(*bufio.Reader) (client.Answer, error) {
	return func(r *bufio.Reader) (client.Answer, error) {
		line, err := r.ReadSlice('\n')
		return parse(string(line)), err
	}
}

// skipPast reads to the end of the first occurrence of a text. It keeps no more than that could begin in.
func skipPast(r *bufio.Reader, text []byte) error {
	for seen := []byte(nil); ; seen = seen[max(len(seen)-len(text), 0):] {
		if _, err := r.Peek(1); err != nil {
			return err
		}
		chunk, _ := r.Peek(r.Buffered())
		seen = append(seen, chunk...)
		if _, rest, found := bytes.Cut(seen, text); found {
			_, err := r.Discard(len(chunk) - len(rest))
			return err
		}
		_, _ = r.Discard(len(chunk))
	}
}

type tcpConn struct {
	dialogue
	conn    *wire.Conn
	answers *bufio.Reader
}

func (d dialogue) open(ctx context.Context, w *wire.Wire) (client.Conn, error) {
	conn, err := w.Dial(ctx, "")
	if err != nil {
		return nil, err
	}
	return tcpConn{d, conn, bufio.NewReader(conn)}, nil
}

// Reserve looks whether the server has closed the connection or spoken unasked, as real pools do.
func (c tcpConn) Reserve() bool {
	if c.openEnded && !c.skipRest() {
		return false
	}
	return c.answers.Buffered() == 0 && c.conn.Silent()
}

// skipRest discards what has come of the last answer, and reports whether the connection is still open.
func (c tcpConn) skipRest() bool {
	const mostReads, patience = 64, 10 * time.Millisecond // a record of TLS may be incomplete
	for range mostReads {
		if _, _ = c.answers.Discard(c.answers.Buffered()); c.conn.Silent() {
			break
		}
		_ = c.conn.SetReadDeadline(time.Now().Add(patience))
		if _, err := c.answers.Peek(1); err != nil && !errors.Is(err, os.ErrDeadlineExceeded) {
			return false
		}
	}
	return true
}

func (c tcpConn) Close() { _ = c.conn.Close() }

func (c tcpConn) Ask(ctx context.Context) (client.Answer, error) {
	if c.request != "" {
		deadline, _ := ctx.Deadline()
		if err := c.conn.SetDeadline(deadline); err != nil {
			return client.Answer{}, err
		}
		if _, err := io.WriteString(c.conn, c.request); err != nil {
			return client.Answer{}, err
		}
	}
	return c.read(c.answers)
}

func (d dialogue) hold(ctx context.Context, w *wire.Wire, watcher client.Watcher) (client.Link, error) {
	if d.request == "" {
		return nil, errors.New("there is nothing to send on a held connection")
	}
	conn, err := w.Hold(ctx, "")
	if err != nil {
		return nil, err
	}
	p := client.NewPipeline(w, conn, watcher, func(int64) { _, _ = io.WriteString(conn, d.request) })
	answer := p.Answer
	if d.openEnded {
		answer = p.AnswerNewest
	}
	go func() {
		for answers := bufio.NewReader(conn); ; {
			a, err := d.read(answers)
			if err != nil {
				p.Fail(err)
				return
			}
			answer(a)
		}
	}()
	return p, nil
}

func (s Server) serveLines(clients net.Listener) error {
	for {
		conn, err := clients.Accept()
		if err != nil {
			return err
		}
		go s.answerLines(conn)
	}
}

func (s Server) answerLines(conn net.Conn) {
	defer conn.Close()
	for lines := bufio.NewScanner(conn); lines.Scan(); {
		fmt.Fprintln(conn, s.status()) // if this fails, so does the next read
	}
}
