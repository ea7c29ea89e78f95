package protocol

import (
	"bufio"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"

	"github.com/coder/websocket"

	"vlab/internal/agent"
	"vlab/internal/agent/client"
	"vlab/internal/agent/wire"
)

func webSocketRules() Rules {
	return Rules{
		Name: agent.WebSocket, Reuses: []agent.Reuse{agent.Held}, Takes: []Argument{Path, Headers, TLS, Send, Receive}, check: checkMessage,
		client: always(client.Protocol{Hold: holdWebSocket}), explain: explainUpgrade, serve: Server.serveWebSockets, alpn: []string{wire.HTTP1},
	}
}

// webSocket gives its library no context that ends, for that would close the connection.
type webSocket struct {
	*client.Pipeline
	wire   *wire.Wire
	conn   *wire.Conn
	socket *websocket.Conn
}

func holdWebSocket(ctx context.Context, w *wire.Wire, watcher client.Watcher) (client.Link, error) {
	conn, err := w.Hold(ctx, wire.HTTP1)
	if err != nil {
		return nil, err
	}
	s := &webSocket{wire: w, conn: conn}
	s.Pipeline = client.NewPipeline(w, conn, watcher, s.send)
	if err := s.upgrade(ctx); err != nil {
		s.Close()
		return nil, err
	}
	w.Transcript.Message(nil)
	go s.read()
	return s, nil
}

func (s *webSocket) upgrade(ctx context.Context) error {
	get, err := newGet(ctx, s.wire.Load)
	if err != nil {
		return err
	}
	speaker, err := speakHTTP(ctx, s.wire, s.conn)
	if err != nil {
		return err
	}
	socket, resp, err := websocket.Dial(ctx, urlOf(s.wire.Load), &websocket.DialOptions{ //nolint:bodyclose // the library does
		HTTPClient: &http.Client{Transport: speaker.conn, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }},
		HTTPHeader: get.Header, Host: get.Host, Subprotocols: subprotocols(get.Header), OnPongReceived: s.pong,
	})
	switch {
	case err == nil:
		s.socket = socket
		socket.SetReadLimit(-1) // no message is kept whole
		return nil
	case resp != nil && resp.StatusCode != http.StatusSwitchingProtocols:
		return client.Refusal{Answer: answerOf(resp, http.StatusSwitchingProtocols)}
	default:
		return s.wire.Explain(err)
	}
}

// subprotocols returns those that the headers offer. The library accepts no other from the server.
func subprotocols(h http.Header) []string {
	return strings.FieldsFunc(h.Get("Sec-WebSocket-Protocol"), func(r rune) bool { return r == ',' || r == ' ' })
}

func (s *webSocket) pings() bool { return !s.wire.Load.OwnServer && s.wire.Load.Send == "" }

// send leaves errors to the reader.
func (s *webSocket) send(n int64) {
	if s.pings() {
		_, _ = s.conn.Write(pingFrame(n))
	} else {
		_ = s.socket.Write(context.Background(), websocket.MessageText, []byte(cmp.Or(s.wire.Load.Send, "vlab")))
	}
}

// pingFrame is a ping that carries its number. The library's own waits for the pong, and closes the connection if that wait is
// cancelled at the wrong moment. In a client that pings, the library writes only whole frames, so this cannot split one.
func pingFrame(n int64) []byte {
	const finalPing, masked, length = 0x89, 0x80, 8
	mask := make([]byte, 4)
	_, _ = rand.Read(mask) // it never fails
	payload := binary.BigEndian.AppendUint64(nil, uint64(n))
	for i := range payload {
		payload[i] ^= mask[i%len(mask)]
	}
	return slices.Concat([]byte{finalPing, masked | length}, mask, payload)
}

// pong answers the earlier pings too, for RFC 6455 lets a server answer only the latest.
func (s *webSocket) pong(_ context.Context, payload []byte) {
	if s.pings() && len(payload) == 8 {
		s.AnswerThrough(int64(binary.BigEndian.Uint64(payload)), client.Answer{OK: true})
	}
}

func (s *webSocket) read() {
	var err error
	for message := bufio.NewReader(nil); err == nil; {
		var r io.Reader
		if _, r, err = s.socket.Reader(context.Background()); err == nil {
			message.Reset(r)
			err = s.receive(message)
		}
	}
	switch websocket.CloseStatus(err) {
	case websocket.StatusNormalClosure, websocket.StatusGoingAway, websocket.StatusServiceRestart, websocket.StatusNoStatusRcvd:
		s.End(agent.OK, errors.Join(err, io.EOF))
	case -1: // there was no close frame
		cause := s.wire.Explain(err)
		s.End(wire.Outcome(cause), cause)
	default:
		s.End(agent.BadStatus, errors.Join(err, io.EOF))
	}
	_ = s.socket.CloseNow()
}

// receive reads a message to its end.
func (s *webSocket) receive(message *bufio.Reader) error {
	start, err := message.Peek(message.Size())
	if err != nil && err != io.EOF { // a wrapped one is the end of the connection, not of the message
		return err
	}
	load, a, counts := s.wire.Load, client.Answer{OK: true}, !s.pings()
	if counts {
		s.wire.Transcript.Message(start)
	}
	switch {
	case load.OwnServer:
		a = readStatus(string(start))
	case load.Receive != "":
		err := skipPast(message, []byte(load.Receive))
		if counts = err == nil; !counts && err != io.EOF { //nolint:errorlint // as above
			return err
		}
	}
	if _, err := io.Copy(io.Discard, message); err != nil {
		return err
	}
	if counts && load.OwnServer {
		s.Answer(a)
	} else if counts {
		s.AnswerNewest(a)
	}
	return nil
}

func explainUpgrade(a attempt) *misfit {
	switch {
	case a.load.OwnServer && a.hasStatus():
		return notReady(a.answer.Status)
	case a.hasStatus():
		return explainStatus(a, " to the WebSocket upgrade", "check path and headers, and that each proxy on the way passes upgrades on")
	case a.Framed && a.load.Send == "" && wire.Outcome(a.err) == agent.Timeout:
		return &misfit{"the server accepts the WebSocket, and answers no ping: set send to a message that it answers", silence}
	case a.Framed && errors.As(a.err, new(websocket.CloseError)):
		return &misfit{fmt.Sprintf("the server accepts the WebSocket, and closes it with the status %d: check headers and send", websocket.CloseStatus(a.err)), silence}
	}
	return nil
}

func (s Server) serveWebSockets(clients net.Listener) error {
	return ServeHTTP(clients, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		socket, err := websocket.Accept(w, r, &websocket.AcceptOptions{InsecureSkipVerify: true}) // from any Origin
		if err != nil {
			return
		}
		for ctx := context.Background(); err == nil; {
			var message []byte
			if _, message, err = socket.Read(ctx); err == nil {
				err = socket.Write(ctx, websocket.MessageText, s.echo(message))
			}
		}
		_ = socket.CloseNow()
	}))
}
