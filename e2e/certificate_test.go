//go:build e2e

package e2e

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"encoding/pem"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// certificates is a folder with ca.crt, and with the tls.crt and tls.key of a server that it has signed.
type certificates struct {
	dir string
	// ca and key are the texts of ca.crt and tls.key.
	ca, key string
}

func newCertificates(t *testing.T, serverName string) certificates {
	dir := t.TempDir()
	write := func(name, kind string, der []byte, err error) string {
		check(t, err)
		text := pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der})
		check(t, os.WriteFile(filepath.Join(dir, name), text, 0o600))
		return string(text)
	}
	newKey := func() *ecdsa.PrivateKey {
		key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
		check(t, err)
		return key
	}
	caKey, serverKey := newKey(), newKey()
	from, to := time.Now().Add(-time.Hour), time.Now().Add(24*time.Hour)
	authority := &x509.Certificate{
		Subject: pkix.Name{CommonName: "A test's authority"}, NotBefore: from, NotAfter: to,
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}
	server := &x509.Certificate{Subject: pkix.Name{CommonName: serverName}, DNSNames: []string{serverName}, NotBefore: from, NotAfter: to}

	der, err := x509.CreateCertificate(rand.Reader, authority, authority, caKey.Public(), caKey)
	ca := write("ca.crt", "CERTIFICATE", der, err)
	der, err = x509.CreateCertificate(rand.Reader, server, authority, serverKey.Public(), caKey)
	write("tls.crt", "CERTIFICATE", der, err)
	der, err = x509.MarshalPKCS8PrivateKey(serverKey)
	return certificates{dir, ca, write("tls.key", "PRIVATE KEY", der, err)}
}

// showsKey reports whether a text has a line of the server's key, or a part of the key as a Secret spells it.
func (c certificates) showsKey(text string) bool {
	lines := strings.Split(strings.TrimSpace(c.key), "\n")
	encoded := base64.StdEncoding.EncodeToString([]byte(c.key))
	// The first and the last line are the same in every key.
	for _, part := range append(lines[1:len(lines)-1], encoded[len(encoded)/3:len(encoded)/2]) {
		if strings.Contains(text, part) {
			return true
		}
	}
	return false
}
