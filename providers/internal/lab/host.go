// Package lab is what the block types know of each other and of the host: nodes, timers, images
// and the label move. Attributes that one block type reads from another are declared here.
package lab

import (
	"path/filepath"

	"github.com/hashicorp/go-hclog"

	"vlab/providers/internal/docker"
	"vlab/providers/internal/images"
)

// The names of the block types that others refer to.
const (
	ClusterType = "cluster"
	ImageType   = "image"
	KubeVIPType = "kube_vip"
)

// Host is the machine that a lab runs on.
type Host struct {
	// Dir is the lab's folder, as an absolute path.
	Dir    string
	Log    hclog.Logger
	Docker *docker.Client
	Images *images.Store
}

// NewHost returns the host for the lab in dir, which is absolute. It touches nothing.
func NewHost(dir string, log hclog.Logger) *Host {
	client := docker.New(log)
	return &Host{Dir: dir, Log: log, Docker: client, Images: images.NewStore(client, dir)}
}

// Data returns a path inside the folder where vlab keeps its own files.
func (h *Host) Data(elem ...string) string {
	return filepath.Join(append([]string{h.Dir, ".vlab"}, elem...)...)
}
