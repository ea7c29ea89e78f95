// Package e2e tests the vlab on the PATH against real clusters. Its tests have the build tag e2e,
// and make e2e runs them.
package e2e
