package wire

import (
	"cmp"
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"net"
	"net/url"
	"strings"
	"time"

	"vlab/internal/agent"
)

// The names of HTTP's versions in ALPN.
const (
	HTTP1 = "http/1.1"
	HTTP2 = "h2"
)

// ErrNoHTTP2 ends a handshake in which the server did not agree on [HTTP2].
var ErrNoHTTP2 = errors.New("the server did not agree on h2")

// HostHeader returns that of a load, if it has one.
func HostHeader(load agent.Load) string {
	for name, value := range load.Headers {
		if strings.EqualFold(name, "host") {
			return value
		}
	}
	return ""
}

// Authority returns the host that requests name, which may have a port.
func Authority(load agent.Load) string {
	var serverName string
	if load.TLS != nil {
		if serverName = load.TLS.ServerName; strings.Contains(serverName, ":") {
			serverName = "[" + serverName + "]"
		}
	}
	return cmp.Or(HostHeader(load), serverName, load.Address)
}

// ServerName returns the name that the certificate must have. The load must have TLS.
func ServerName(load agent.Load) string {
	return cmp.Or(load.TLS.ServerName, (&url.URL{Host: Authority(load)}).Hostname())
}

// clientConfig has no session cache, so each handshake is a full one.
func clientConfig(load agent.Load) *tls.Config {
	if load.TLS == nil {
		return nil
	}
	config := &tls.Config{ServerName: ServerName(load), InsecureSkipVerify: load.TLS.Insecure}
	if load.OwnServer { // the default adds a post-quantum exchange, whose cost a small host would show as failures
		config.CurvePreferences = []tls.CurveID{tls.X25519}
	}
	if load.TLS.CA != "" {
		config.RootCAs = x509.NewCertPool()
		config.RootCAs.AppendCertsFromPEM([]byte(load.TLS.CA))
	}
	return config
}

func (w *Wire) handshake(ctx context.Context, plain net.Conn, alpn string) (net.Conn, error) {
	config := w.tls.Clone()
	if alpn != "" {
		config.NextProtos = []string{alpn}
	}
	config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
		w.Transcript.update(func(s *Seen) { s.CertificateWanted = true })
		return new(tls.Certificate), nil
	}
	conn := tls.Client(plain, config)
	if err := conn.HandshakeContext(ctx); err != nil {
		return nil, err
	}
	w.Transcript.update(func(s *Seen) { s.Secured = true })
	if alpn == HTTP2 && conn.ConnectionState().NegotiatedProtocol != HTTP2 {
		return nil, ErrNoHTTP2
	}
	return conn, nil
}

// SelfSigned makes a certificate whose key is nowhere but in memory.
func SelfSigned() (tls.Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return tls.Certificate{}, err
	}
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "vlab"}, DNSNames: []string{"vlab"},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().AddDate(1, 0, 0),
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}, err
}
