package doctor

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"

	"vlab/internal/cluster"
	"vlab/internal/docker"
	"vlab/internal/host"
	"vlab/internal/images"
)

// lastForCgroupV1 is the newest image of vlab's kind, v0.33.0, whose kubelet starts on cgroup v1 by default.
const lastForCgroupV1 = "kindest/node:v1.34.11"

// Upgrade is a cluster that will get the kubelet of another node image.
type Upgrade struct {
	Cluster cluster.Cluster
	To      string
}

// kubelet is one that a cluster will run.
type kubelet struct {
	cluster cluster.Cluster
	// image has it, and is named by the argument.
	image, argument string
	// minor is its version, unless unknown says why that cannot be told.
	minor   int
	unknown error
}

func kubeletsOf(ctx context.Context, h *host.Host, plans Plans) (all []kubelet) {
	for _, c := range plans.Coming {
		all = append(all, kubelet{cluster: c, image: c.NodeImage, argument: "node_image"})
	}
	for _, u := range plans.Upgrades {
		all = append(all, kubelet{cluster: u.Cluster, image: u.To, argument: "the upgrade's to"})
	}
	for i, k := range all {
		if first := slices.IndexFunc(all, func(other kubelet) bool { return other.image == k.image }); first < i {
			all[i].minor, all[i].unknown = all[first].minor, all[first].unknown
		} else {
			all[i].minor, all[i].unknown = minorOf(ctx, h, k.image)
		}
	}
	return all
}

// minorOf looks into an image whose tag does not tell, at the file that kind reads too.
func minorOf(ctx context.Context, h *host.Host, image string) (int, error) {
	if minor, known := cluster.MinorOf(image); known {
		return minor, nil
	}
	if _, err := h.Images.Resolve(ctx, images.Image{Kind: images.Ref, Source: image}); err != nil {
		return 0, err
	}
	var out strings.Builder
	if err := h.Docker.Script(ctx, image, h.OwnerLabel(), &out, "cat /kind/version"); err != nil {
		return 0, err
	}
	v, err := version.ParseGeneric(strings.TrimSpace(out.String()))
	if err != nil {
		return 0, err
	}
	return int(v.Minor()), nil
}

func cgroups(info docker.Info, kubelets []kubelet) Finding {
	const boot = "Boot with systemd.unified_cgroup_hierarchy=1."
	switch {
	case info.CgroupVersion == "2":
		return Finding{"cgroups", OK, "version 2", ""}
	case strings.Contains(strings.Join(info.SecurityOptions, " "), "name=rootless"):
		return Finding{"cgroups", Failed, "version 1, on which kind cannot use rootless Docker", boot}
	}
	f := Finding{"cgroups", Warning, "version 1, which Kubernetes refuses from 1.35 on", "For such a node image: " + boot}
	if len(kubelets) > 0 {
		f.Text += ". This lab's nodes can start on it"
	}
	for _, k := range kubelets {
		if k.unknown != nil {
			f.Text = fmt.Sprintf("version 1, which Kubernetes refuses from 1.35 on, and vlab cannot tell the version in %s: %s", k.image, k.unknown)
			continue
		}
		refuses, unsure := k.cluster.RefusesCgroupV1(k.minor)
		if !refuses {
			continue
		}
		f.Text = fmt.Sprintf("version 1, on which the kubelet of Kubernetes 1.%d does not start in %s", k.minor, k.cluster.Addr)
		f.Fix = boot + ` Or add "{kind: KubeletConfiguration, failCgroupV1: false}" to kubeadm_patches.`
		if k.minor >= cluster.CgroupV2Since {
			f.Fix += fmt.Sprintf(" Or set %s to %s.", k.argument, lastForCgroupV1)
		}
		if unsure == nil {
			f.Status = Failed
			return f
		}
		f.Text += " unless a patch allows it: " + unsure.Error()
	}
	return f
}
