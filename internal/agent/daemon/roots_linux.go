package daemon

import (
	"crypto/x509"
	"sync"

	"golang.org/x/crypto/x509roots/fallback/bundle"

	"vlab/internal/agent"
)

// provideRoots gives a load the public authorities if it needs them, for the image has none. Importing the package fallback
// would parse them at the start of every agent and server.
func provideRoots(load agent.Load) {
	if load.TLS != nil && load.TLS.CA == "" && !load.TLS.Insecure {
		setFallbackRoots()
	}
}

var setFallbackRoots = sync.OnceFunc(func() { x509.SetFallbackRoots(publicRoots()) })

func publicRoots() *x509.CertPool {
	pool := x509.NewCertPool()
	for root := range bundle.Roots() {
		if certificate, err := x509.ParseCertificate(root.Certificate); err == nil {
			pool.AddCertWithConstraint(certificate, root.Constraint)
		}
	}
	return pool
}
