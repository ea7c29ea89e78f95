package kube

import (
	"fmt"

	"k8s.io/client-go/tools/clientcmd"
)

// CA returns the certificate, in PEM, that a kubeconfig trusts for its API server. It is no secret.
func CA(kubeconfig string) (string, error) {
	file, err := clientcmd.LoadFromFile(kubeconfig)
	if err != nil {
		return "", fmt.Errorf("cannot read the cluster's kubeconfig: %w", err)
	}
	config, err := clientcmd.NewDefaultClientConfig(*file, nil).ClientConfig()
	if err != nil {
		return "", fmt.Errorf("cannot use %s: %w", kubeconfig, err)
	}
	return string(config.CAData), nil
}
