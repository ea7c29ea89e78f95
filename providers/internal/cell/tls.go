package cell

import (
	"crypto/x509"
	"errors"
	"net/netip"

	"github.com/hashicorp/hcl/v2"

	"vlab/internal/agent"
	"vlab/internal/agent/protocol"
	"vlab/internal/redact"
	"vlab/schema"
)

var (
	useTLS = schema.Bool("tls", "Whether `grpc`, `websocket`, `tcp` or `redis` run over TLS. "+
		"The default is true if `server_name`, `ca` or `insecure` is set.")

	serverName = schema.String("server_name", "The name that clients send in the TLS handshake, and expect in the certificate. "+
		"The default is the header `Host` if there is one, and otherwise the name or address that they connect to.").Check(checkServerName)
	ca = schema.String("ca", "The certificates that clients trust, in PEM, such as `file(\"ca.crt\")`. The default is the public authorities.").
		Secret().Check(checkCA)
	insecure = schema.Bool("insecure", "Whether clients accept any certificate.")
)

func checkServerName(s string) error {
	if _, err := netip.ParseAddr(s); err == nil {
		return nil
	}
	return checkDomain(s)
}

// checkCA keeps a key out of the state and the records, where arguments go.
func checkCA(text string) error {
	switch {
	case redact.HasPrivateKey(text):
		return errors.New("it has a private key, which vlab must not store. Give it only the certificates")
	case !x509.NewCertPool().AppendCertsFromPEM([]byte(text)):
		return errors.New(`it must have a certificate in PEM, which starts with "-----BEGIN CERTIFICATE-----". To read one from a file, write file("ca.crt")`)
	}
	return nil
}

// tlsDetail returns the first argument that is set of those that say how to use TLS, or nil.
func tlsDetail(block *schema.Values) argument {
	switch {
	case serverName.IsSet(block):
		return serverName
	case ca.IsSet(block):
		return ca
	case insecure.IsSet(block):
		return insecure
	}
	return nil
}

// tlsOf returns nil for plain text.
func tlsOf(block *schema.Values, rules protocol.Rules, to server) *agent.TLS {
	if !rules.AlwaysTLS && !useTLS.Get(block) && tlsDetail(block) == nil {
		return nil
	}
	return &agent.TLS{CA: ca.Get(block), ServerName: serverName.Get(block), Insecure: insecure.Get(block) || to == ownServer}
}

func checkTLS(block *schema.Values, rules protocol.Rules, to server) hcl.Diagnostics {
	refuse := func(a argument, summary, format string, args ...any) hcl.Diagnostics {
		return hcl.Diagnostics{block.Errorf(a, summary, format, args...)}
	}
	const unverifiable = "Each replica of vlab's own server makes its own certificate, which clients accept. Remove %s, or set service in workload."
	switch detail, off := tlsDetail(block), useTLS.IsSet(block) && !useTLS.Get(block); {
	case off && rules.AlwaysTLS:
		return refuse(useTLS, "HTTPS is always over TLS", "Remove tls, or use http or h2c.")
	case off && detail != nil:
		return refuse(detail, "TLS is off", "Remove %s, or tls.", detail.Name())
	case to == apiServer && detail != nil:
		return refuse(detail, "The API server is checked with the cluster's CA", "Remove %s.", detail.Name())
	case to == redisServer && tlsOf(block, rules, to) != nil:
		return refuse(speaks, "These Redis servers have no TLS", "Remove the arguments for TLS, or set service in workload.")
	case to == ownServer && ca.IsSet(block):
		return refuse(ca, "No certificate to verify", unverifiable, ca.Name())
	case to == ownServer && insecure.IsSet(block) && !insecure.Get(block):
		return refuse(insecure, "No certificate to verify", unverifiable, insecure.Name())
	case insecure.Get(block) && ca.IsSet(block):
		return refuse(ca, "Nothing would be verified", "insecure accepts any certificate. Remove it, or ca.")
	}
	return nil
}
