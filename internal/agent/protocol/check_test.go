package protocol

import (
	"context"
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/coder/websocket"
	"golang.org/x/net/dns/dnsmessage"
	health "google.golang.org/grpc/health/grpc_health_v1"

	"vlab/internal/agent"
	"vlab/internal/agent/wire"
)

func TestExamineSaysWhatItSaw(t *testing.T) {
	ok := withStatus(http.StatusOK)
	mutual := func(version uint16) net.Addr {
		config := selfSigned(t, wire.HTTP2, wire.HTTP1)
		config.ClientAuth, config.MaxVersion = tls.RequireAnyClientCert, version
		return web(t, config, ok).Addr()
	}
	var (
		plain      = web(t, nil, ok).Addr()
		secure     = web(t, selfSigned(t, wire.HTTP1), ok).Addr()
		noALPN     = web(t, selfSigned(t), ok).Addr()
		bare, _    = rpc(t, nil)
		noWatch, _ = rpc(t, health.UnimplementedHealthServer{})
		echo       = scripted(t, func(conn net.Conn) { _, _ = io.Copy(conn, conn) }).Addr()
		mute       = scripted(t, func(net.Conn) {}).Addr()
		rude       = scripted(t, func(conn net.Conn) { _ = conn.Close() }).Addr()
		redirect   = web(t, nil, func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, "https://me:pw@"+r.Host+"/login/"+r.Header.Get("Token")+"?session=abc", http.StatusMovedPermanently)
		}).Addr()
		chatty = webSockets(t, func(socket *websocket.Conn) {
			for _, message, err := socket.Read(t.Context()); err == nil; _, message, err = socket.Read(t.Context()) {
				_ = socket.Write(t.Context(), websocket.MessageText, append([]byte("what is "), message...))
			}
		}).Addr()
		insecure = &agent.TLS{Insecure: true}
		secret   = map[string]string{"Token": "hunter2hunter2", "Host": "private.example"}
	)
	type load = agent.Load
	for name, c := range map[string]struct {
		server   net.Addr
		load     load
		want     string
		patience time.Duration
	}{
		"http to TLS":               {secure, load{Protocol: agent.HTTP}, `speaks TLS, and the clients do not: set protocol = "https"`, certain},
		"h2c to TLS":                {secure, load{Protocol: agent.H2C}, "speaks TLS, and the clients do not", certain},
		"grpc to TLS":               {secure, load{Protocol: agent.GRPC}, "speaks TLS, and the clients do not: set tls = true", certain},
		"redis to TLS":              {secure, load{Protocol: agent.Redis}, "speaks TLS, and the clients do not", certain},
		"websocket to TLS":          {secure, load{Protocol: agent.WebSocket}, "speaks TLS, and the clients do not", certain},
		"https to plain":            {plain, load{Protocol: agent.HTTPS, TLS: insecure}, "the clients speak TLS, and the server does not", certain},
		"grpc+tls to plain":         {bare.Addr(), load{Protocol: agent.GRPC, TLS: insecure}, "the clients speak TLS, and the server does not", certain},
		"wrong name":                {secure, load{Protocol: agent.HTTPS, TLS: &agent.TLS{ServerName: "shop"}}, `certificate (for "vlab", issued by "vlab", valid until 2`, certain},
		"wrong Host":                {secure, load{Protocol: agent.HTTPS, TLS: &agent.TLS{}, Headers: secret}, "is not for the name in the Host header", certain},
		"unknown issuer":            {mutual(0), load{Protocol: agent.GRPC, TLS: &agent.TLS{ServerName: "vlab"}}, "is not from a public authority: set ca", certain},
		"client certificate in 1.2": {mutual(tls.VersionTLS12), load{Protocol: agent.HTTPS, TLS: insecure}, "wants a client certificate", certain},
		"client certificate in 1.3": {mutual(0), load{Protocol: agent.HTTPS, TLS: insecure, Reuse: agent.Held}, "wants a client certificate", certain},
		"h2 refused":                {secure, load{Protocol: agent.HTTPS, HTTP2: true, TLS: insecure}, "does not offer HTTP/2", certain},
		"h2 ignored":                {noALPN, load{Protocol: agent.HTTPS, HTTP2: true, TLS: insecure}, "does not offer HTTP/2", certain},
		"http to gRPC":              {bare.Addr(), load{Protocol: agent.HTTP}, `speaks HTTP/2, and the clients do not: set protocol = "h2c" or "grpc"`, wrongWords},
		"h2c to gRPC":               {bare.Addr(), load{Protocol: agent.H2C}, `415 Unsupported Media Type: if it speaks gRPC`, wrongRequest},
		"h2c to http":               {plain, load{Protocol: agent.H2C}, `speaks HTTP/1.1, and the clients do not: set protocol = "http"`, wrongWords},
		"grpc to http":              {plain, load{Protocol: agent.GRPC, Reuse: agent.Held}, "speaks HTTP/1.1", wrongWords},
		"redis to http":             {plain, load{Protocol: agent.Redis}, "speaks HTTP/1.1", wrongWords},
		"grpc to h2c":               {web(t, nil, withStatus(404), withH2C).Addr(), load{Protocol: agent.GRPC}, "with the HTTP status 404, and not in gRPC", wrongRequest},
		"grpc to 502":               {web(t, nil, withStatus(502), withH2C).Addr(), load{Protocol: agent.GRPC, Reuse: agent.Held}, "HTTP status 502", warming},
		"no health":                 {bare.Addr(), load{Protocol: agent.GRPC}, "answers Unimplemented: it needs the service", wrongRequest},
		"no Watch":                  {noWatch.Addr(), load{Protocol: agent.GRPC, Reuse: agent.Held}, "with Watch for a held connection", wrongRequest},
		"404":                       {web(t, nil, withStatus(404)).Addr(), load{Protocol: agent.HTTP}, "answers 404 Not Found: check path", wrongRequest},
		"401":                       {web(t, nil, withStatus(401)).Addr(), load{Protocol: agent.HTTP, Reuse: agent.Held}, "put credentials into headers", wrongRequest},
		"503":                       {web(t, nil, withStatus(503)).Addr(), load{Protocol: agent.HTTP}, "keeps answering 503", warming},
		"301":                       {redirect, load{Protocol: agent.HTTP, Headers: secret}, `301 Moved Permanently, which leads to "https://***/login/***":`, wrongRequest},
		"no upgrade":                {plain, load{Protocol: agent.WebSocket}, "200 OK to the WebSocket upgrade", wrongRequest},
		"NOAUTH":                    {saying(t, "-NOAUTH Authentication required.\r\n").Addr(), load{Protocol: agent.Redis}, `"-NOAUTH": vlab's clients have no password`, wrongRequest},
		"LOADING":                   {saying(t, "-LOADING\r\n").Addr(), load{Protocol: agent.Redis}, "-LOADING", warming},
		"NXDOMAIN":                  {nameServerWith(t, dnsmessage.RCodeNameError), load{Protocol: agent.DNS}, "NXDOMAIN to A kubernetes.default", wrongRequest},
		"SERVFAIL":                  {nameServerWith(t, dnsmessage.RCodeServerFailure), load{Protocol: agent.DNS}, "SERVFAIL", warming},
		"other words":               {saying(t, "SSH-2.0-x\x1b\r\n").Addr(), load{Protocol: agent.HTTP}, `says "SSH-2.0-x\x1b\r\n", which is no answer in http`, wrongWords},
		"echoed headers":            {echo, load{Protocol: agent.HTTP, Headers: secret}, `Host: ***\r\n`, wrongWords},
		"echoed message":            {echo, load{Protocol: agent.TCP, Send: "AUTH hunter2\n", Receive: "OK", Timeout: time.Second}, `answers "***", without the text of receive`, wrongWords},
		"other message":             {chatty, load{Protocol: agent.WebSocket, Send: "hunter2", Receive: "OK", Timeout: time.Second}, `answers "what is ***", without`, wrongWords},
		"other datagram":            {datagrams(t, func([]byte) []byte { return []byte("no") }), load{Protocol: agent.UDP, Send: "hunter2", Receive: "OK", Timeout: time.Second}, `answers "no", without`, wrongWords},
		"silence":                   {mute, load{Protocol: agent.HTTPS, TLS: insecure, Timeout: time.Second}, "does not answer within 1s", silence},
		"a slow path": {web(t, nil, func(_ http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/slow" {
				<-r.Context().Done()
			}
		}, withH2C).Addr(), load{Protocol: agent.HTTP, Path: "/slow", Timeout: time.Second}, "does not answer within 1s", silence},
		"no keep-alive": {web(t, nil, ok, func(s *http.Server) { s.SetKeepAlivesEnabled(false) }).Addr(),
			load{Protocol: agent.HTTP, Reuse: agent.Held}, "none can be held", wrongRequest},
		"a FIN after each answer": {scripted(t, func(conn net.Conn) { _, _ = io.CopyN(conn, conn, 3); _ = conn.Close() }).Addr(),
			load{Protocol: agent.TCP, Send: "hi\n", Receive: "hi", Reuse: agent.Held}, "none can be held", wrongRequest},
		"only a greeting": {scripted(t, func(conn net.Conn) { _, _ = conn.Read(make([]byte, 3)); _, _ = io.WriteString(conn, "220 ready\r\n") }).Addr(),
			load{Protocol: agent.TCP, Send: "hi\n", Receive: "\n", Reuse: agent.Held, Timeout: time.Second}, "only the first request", silence},
		"hanging up":        {rude, load{Protocol: agent.HTTP}, "without an answer", warming},
		"hanging up on TLS": {rude, load{Protocol: agent.HTTPS, TLS: insecure}, "without an answer", warming},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if c.load.Address = c.server.String(); c.load.Timeout == 0 {
				c.load.Timeout = longEnough
			}
			// A look that a busy machine cuts short finds less, and a check then looks again.
			var m *misfit
			for range 5 {
				var fits bool
				if fits, m = examine(t.Context(), c.load); fits {
					t.Fatal("it fits")
				}
				if m != nil && (strings.Contains(m.text, "hunter") || strings.Contains(m.text, "private") || strings.Contains(m.text, "\n")) {
					t.Fatalf("it tells too much: %s", m.text)
				}
				if m != nil && strings.Contains(m.text, c.want) && m.patience == c.patience {
					return
				}
			}
			t.Errorf("%+v, want %q after %s", m, c.want, c.patience)
		})
	}
}

func nameServerWith(t *testing.T, code dnsmessage.RCode) net.Addr {
	return datagrams(t, func(query []byte) []byte {
		query[2], query[3] = query[2]|0x80, byte(code)
		return query
	})
}

func TestOwnServerFits(t *testing.T) {
	each(t, append(streamKinds(), datagramKinds()...), func(t *testing.T, r *replica) {
		for _, reuse := range []agent.Reuse{"", agent.Held} {
			load := r.load(reuse)
			load.Ports = agent.SharePorts(0, 1)
			r.refuses.Store(true)
			if fits, m := examine(t.Context(), r.load(reuse)); fits || m == nil || m.patience != warming {
				t.Errorf("while it refuses: %t, %+v", fits, m)
			}
			r.refuses.Store(false)
			if fits, m := examine(t.Context(), r.load(reuse)); !fits {
				t.Errorf("%+v", m)
			}
			if check(t, CheckFit(t.Context(), load)); len(load.Ports.Latest()) > 0 {
				t.Error("the check used the client's ports")
			}
		}
	})
}

func TestExamineHasNothingToSayWithoutAServer(t *testing.T) {
	closed := listen(t)
	check(t, closed.Close())
	for _, load := range []agent.Load{
		{Protocol: agent.HTTPS, TLS: &agent.TLS{}, Address: closed.Addr().String()},
		{Protocol: agent.GRPC, Address: closed.Addr().String()},
		{Protocol: agent.DNS, Address: datagrams(t, func([]byte) []byte { return nil }).String()},
	} {
		load.Timeout = shortTimeout
		if fits, m := examine(t.Context(), load); fits || m != nil {
			t.Errorf("%s: %t, %+v", load.Protocol, fits, m)
		}
	}
}

func TestMisfitMustPersist(t *testing.T) {
	for name, c := range map[string]struct {
		at    func(time.Duration) (bool, *misfit)
		fails bool
		took  time.Duration
	}{
		"a success":             {func(time.Duration) (bool, *misfit) { return true, nil }, false, 0},
		"no server":             {func(time.Duration) (bool, *misfit) { return false, nil }, false, agent.CheckLimit},
		"a certificate":         {func(time.Duration) (bool, *misfit) { return false, &misfit{"x", certain} }, true, checkPace},
		"a proxy that warms up": {func(d time.Duration) (bool, *misfit) { return d >= 29*time.Second, &misfit{"x", warming} }, false, 29 * time.Second},
		"503, and then 404": {func(d time.Duration) (bool, *misfit) {
			return false, &misfit{"x", map[bool]time.Duration{true: warming, false: wrongRequest}[d < 10*time.Second]}
		}, true, 10*time.Second + wrongRequest},
	} {
		synctest.Test(t, func(t *testing.T) {
			began := time.Now()
			err := persist(t.Context(), func(context.Context) (bool, *misfit) { return c.at(time.Since(began)) })
			if took := time.Since(began); (err != nil) != c.fails || took != c.took {
				t.Errorf("%s: %v after %s", name, err, took)
			}
		})
	}
}

func TestExcerptHidesPartsOfSecrets(t *testing.T) {
	load := agent.Load{Path: "/?key=opensesame", Send: "AUTH swordfish\r\n", Headers: map[string]string{"Authorization": "Bearer t0ps3cret", "Pin": "42"}}
	for said, want := range map[string]string{
		"-ERR 'auth', with 'SWORDF": `"-ERR '***', with '***"`,
		"t0ps3cret is not 42":       `"*** is not ***"`,
		"no opensesame\x00é":        `"no ***\x00\u00e9"`,
		strings.Repeat("z", 70):     `"` + strings.Repeat("z", 60) + `"...`,
	} {
		if got := excerpt([]byte(said), load); got != want {
			t.Errorf("%s, want %s", got, want)
		}
	}
}
