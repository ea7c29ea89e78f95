package protocol

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"vlab/internal/agent"
	"vlab/internal/agent/wire"
)

// aboutTLS returns nil unless TLS, or the lack of it, is why a request failed.
func (a attempt) aboutTLS(ctx context.Context) *misfit {
	switch {
	case !a.Connected:
		return nil
	case a.load.TLS == nil:
		return a.withoutTLS(ctx)
	case a.CertificateWanted && a.Secured && (alertOf(a.err) != "" || a.answer.Status == "400" && a.saysCertificate()), // as nginx does
		a.CertificateWanted && !a.Secured && alertOf(a.err) != "":
		return &misfit{"the server wants a client certificate, and vlab's clients have none: use a port that needs none", certain}
	case errors.Is(a.err, wire.ErrNoHTTP2), inHTTP2(a.load) && alertOf(a.err) == noApplicationProtocol:
		advice := `set http_version = "1.1"`
		if a.load.Protocol == agent.GRPC {
			advice = "turn HTTP/2 on in the server, or use another port"
		}
		return &misfit{"the server does not offer HTTP/2 (h2) in its TLS handshake: " + advice, certain}
	case alertOf(a.err) == noApplicationProtocol:
		return &misfit{`the server does not offer HTTP/1.1 in its TLS handshake: set protocol = "https" with http_version = "2", or protocol = "grpc"`, certain}
	case !a.Secured:
		return a.failedHandshake(ctx)
	}
	return nil
}

func (a attempt) saysCertificate() bool {
	return inHTTP2(a.load) || strings.Contains(strings.ToLower(string(a.Heard)), "certificate")
}

const noApplicationProtocol = "no application protocol"

// alertOf returns the name of the alert with which a server ended TLS, if it did.
func alertOf(err error) string {
	if err == nil {
		return ""
	}
	// crypto/tls does not export the type.
	_, alert, _ := strings.Cut(err.Error(), "remote error: tls: ")
	if end := strings.IndexAny(alert, "\"\\\n"); end >= 0 {
		return alert[:end]
	}
	return alert
}

func (a attempt) withoutTLS(ctx context.Context) *misfit {
	// Any other status is from a server that understood, even if it also speaks TLS.
	if a.hasStatus() && a.answer.Status != "400" {
		return nil
	}
	if look := a.instead(ctx, agent.TCP, true); !look.Secured && alertOf(look.err) == "" {
		return nil
	}
	advice := "set tls = true"
	switch a.load.Protocol {
	case agent.HTTP:
		advice = `set protocol = "https"`
	case agent.H2C:
		advice = `set protocol = "https" and http_version = "2"`
	}
	return &misfit{"the server speaks TLS, and the clients do not: " + advice, certain}
}

func (a attempt) failedHandshake(ctx context.Context) *misfit {
	if failure, unverified := errors.AsType[*tls.CertificateVerificationError](a.err); unverified {
		return &misfit{a.aboutCertificate(failure.UnverifiedCertificates[0], failure.Err), certain}
	}
	if alert := alertOf(a.err); alert != "" {
		// A proxy says the same until it has loaded its certificates.
		return &misfit{fmt.Sprintf("the server ends the TLS handshake with the alert %q: check server_name, and that the server has a certificate for it", alert), wrongRequest}
	}
	if _, garbled := errors.AsType[tls.RecordHeaderError](a.err); !garbled && !a.answersInPlainText(ctx) {
		return nil
	}
	advice := "remove tls and what goes with it"
	if a.load.Protocol == agent.HTTPS {
		advice = `set protocol = "http" or "h2c"`
	}
	return &misfit{"the clients speak TLS, and the server does not: " + advice + ", or use another port", certain}
}

// answersInPlainText is for a server that says nothing to a handshake. One in TLS may answer plain HTTP too, but with 400.
func (a attempt) answersInPlainText(ctx context.Context) bool {
	name := a.load.Protocol
	if name == agent.HTTPS || name == agent.TCP || name == agent.WebSocket {
		name = agent.HTTP
	}
	const alertRecord = 21
	look := a.instead(ctx, name, false)
	return len(look.Heard) > 0 && look.Heard[0] != alertRecord && look.answer.Status != "400"
}

func (a attempt) aboutCertificate(c *x509.Certificate, err error) string {
	_, wrongName := errors.AsType[x509.HostnameError](err)
	_, untrusted := errors.AsType[x509.UnknownAuthorityError](err)
	problem, advice := "is not valid", "set ca to its issuer's certificate"
	switch now := time.Now(); {
	case now.After(c.NotAfter):
		problem, advice = "has expired", "renew it"
	case now.Before(c.NotBefore):
		problem, advice = "is not valid before "+c.NotBefore.UTC().Format(time.DateTime), "check the clock"
	case wrongName && len(c.DNSNames)+len(c.IPAddresses) == 0:
		problem, advice = "has no subject alternative name", "issue one that has"
	case wrongName && a.load.TLS.ServerName == "" && wire.HostHeader(a.load) != "":
		problem, advice = "is not for the name in the Host header", "set server_name to one of its names"
	case wrongName:
		problem, advice = fmt.Sprintf("is not for %q", wire.ServerName(a.load)), "set server_name to one of its names"
	case untrusted && a.load.TLS.CA == "":
		problem = "is not from a public authority"
	case untrusted:
		problem = "is not from an authority in ca"
	}
	issuer := cmp.Or(c.Issuer.CommonName, c.Issuer.String())
	return fmt.Sprintf("the server's certificate (for %s, issued by %s, valid until %s) %s: %s, or set insecure = true",
		a.namesOf(c), quote(withoutHost(issuer, a.load)), c.NotAfter.UTC().Format(time.DateOnly), problem, advice)
}

func (a attempt) namesOf(c *x509.Certificate) string {
	const mostNames = 5
	names := slices.Clone(c.DNSNames)
	for _, ip := range c.IPAddresses {
		names = append(names, ip.String())
	}
	for i, name := range names {
		names[i] = quote(withoutHost(name, a.load))
	}
	if len(names) > mostNames {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:mostNames], ", "), len(names)-mostNames)
	}
	return cmp.Or(strings.Join(names, ", "), "no name")
}
