package metallb

import (
	"cmp"
	"encoding/json"
	"errors"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"vlab/internal/balancer/metallb"
	"vlab/internal/kube"
	"vlab/plan"
	"vlab/providers/internal/attr"
	"vlab/providers/internal/install"
	"vlab/providers/internal/userpath"
	"vlab/schema"
)

const (
	nativeBGP = "native"
	// memberlistFolder may have memberlistFile, which replaces all of memberlist's settings.
	memberlistFolder, memberlistFile = "/etc/metallb/memberlist", "config.json"
)

func (p Provider) block() install.Block {
	return install.Block{
		Host: p.Host, Texts: []install.Text{from, config}, Digest: rendered, Read: p.read,
		Chart:    func(args *schema.Values) schema.Addr { return from.Get(args).Ref },
		IsConfig: func(d kube.Document) bool { return d.GroupVersionKind().Group == apiGroup },
	}
}

// read returns the objects that are not a chart's.
func (p Provider) read(args *schema.Values) (all kube.Documents, err error) {
	for _, source := range [][2]string{{from.Name(), from.Get(args).Text}, {config.Name(), config.Get(args)}} {
		var docs kube.Documents
		if name, text := source[0], source[1]; userpath.IsPath(text) {
			docs, err = userpath.ReadAll(p.Host.Files, p.Host.Redactor, text)
		} else {
			docs, err = kube.ParseAll(name, text)
		}
		if err != nil {
			return nil, err
		}
		all = append(all, docs...)
	}
	return all, nil
}

// written is what the user's objects say of MetalLB.
type written struct {
	// doc and set are the speakers' DaemonSet.
	doc       kube.Document
	set       appsv1.DaemonSet
	container corev1.Container

	bgpType    string
	gossips    bool
	memberlist metallb.Memberlist
	config     []object
}

func (p Provider) written(r *plan.Resource, in *plan.Lab) (written, error) {
	s, err := p.block().Load(r, in)
	if err != nil {
		return written{}, err
	}
	return readWritten(s)
}

func readWritten(s install.Source) (w written, err error) {
	if w, err = findSpeaker(s.Objects); err != nil {
		return w, err
	}
	w.bgpType = cmp.Or(w.variable("METALLB_BGP_TYPE"), nativeBGP)
	w.gossips = w.setting("ml-bindaddr", "METALLB_ML_BIND_ADDR") != "" && w.setting("ml-labels", "METALLB_ML_LABELS") != ""
	if w.memberlist, err = w.readMemberlist(s.Objects); err != nil {
		return w, err
	}
	w.config, err = readConfig(s.Config)
	return w, err
}

func findSpeaker(docs kube.Documents) (written, error) {
	var found []written
	for _, d := range docs {
		w := written{doc: d}
		if !d.Is("DaemonSet") {
			continue
		}
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(d.Object, &w.set); err != nil {
			return w, d.Errorf("%w", err)
		}
		w.set.Namespace = cmp.Or(w.set.Namespace, install.Namespace)
		for _, w.container = range w.set.Spec.Template.Spec.Containers {
			if w.variable("METALLB_NODE_NAME") != "" || w.container.Name == metallb.Program {
				found = append(found, w)
			}
		}
	}
	switch len(found) {
	case 0:
		return written{}, errors.New("no DaemonSet has a container named speaker, or one with METALLB_NODE_NAME. Give from all of MetalLB, and not only its pools")
	case 1:
		return found[0], nil
	}
	return written{}, found[1].doc.Errorf("%s runs a speaker too, and vlab can follow one. Keep the other out of from", found[0].doc)
}

// variable returns one of the speaker's. One whose value only the cluster knows has its name.
func (w written) variable(name string) (value string) {
	for _, v := range w.container.Env {
		if v.Name == name {
			if value = v.Value; v.ValueFrom != nil {
				value = "$(" + name + ")"
			}
		}
	}
	return value
}

// setting returns a flag of the speaker's, or else its variable.
func (w written) setting(flag, variable string) string {
	value, args := w.variable(variable), slices.Concat(w.container.Command, w.container.Args)
	for i, arg := range args {
		switch name, text, joined := strings.Cut(strings.TrimLeft(arg, "-"), "="); {
		case name != flag || !strings.HasPrefix(arg, "-"):
		case joined:
			value = text
		case i+1 < len(args) && !strings.HasPrefix(args[i+1], "-"):
			value = args[i+1]
		default:
			value = "true"
		}
	}
	return value
}

func (w written) enabled(flag string) bool {
	on, _ := strconv.ParseBool(w.setting(flag, "")) // the speaker would not start
	return on
}

// readMemberlist returns the settings in force: those of a ConfigMap that the speaker mounts, or else its defaults.
func (w written) readMemberlist(docs kube.Documents) (metallb.Memberlist, error) {
	if !w.gossips {
		return metallb.Memberlist{}, nil
	}
	for _, d := range docs {
		text, has := d.Data()[memberlistFile]
		if !has || !d.Is("ConfigMap") || d.GetName() != w.configMapAt(memberlistFolder) || cmp.Or(d.GetNamespace(), install.Namespace) != w.set.Namespace {
			continue
		}
		settings, err := metallb.ParseMemberlist(text)
		if err != nil {
			err = d.Errorf("%s: %w", memberlistFile, err)
		}
		return settings, err
	}
	if w.enabled("ml-wan-config") {
		return metallb.WAN(), nil
	}
	return metallb.LAN(), nil
}

func (w written) configMapAt(folder string) string {
	for _, mount := range w.container.VolumeMounts {
		for _, volume := range w.set.Spec.Template.Spec.Volumes {
			if path.Clean(mount.MountPath) == folder && volume.Name == mount.Name && volume.ConfigMap != nil {
				return volume.ConfigMap.Name
			}
		}
	}
	return ""
}

// liveness returns the time from the first probe that a speaker does not answer until it is killed, with Kubernetes' defaults.
func (w written) liveness() time.Duration {
	probe := w.container.LivenessProbe
	if probe == nil {
		return 0
	}
	failing := (cmp.Or(probe.FailureThreshold, 3)-1)*cmp.Or(probe.PeriodSeconds, 10) + cmp.Or(probe.TimeoutSeconds, 1)
	grace := cmp.Or(probe.TerminationGracePeriodSeconds, w.set.Spec.Template.Spec.TerminationGracePeriodSeconds, new(int64(corev1.DefaultTerminationGracePeriodSeconds)))
	return time.Duration(int64(failing)+*grace) * time.Second
}

// store keeps what the cells need, since the state has no YAML.
func (w written) store(computed *schema.Values) {
	settings, _ := json.Marshal(w.memberlist) // it has only numbers
	memberlist.Set(computed, string(settings))
	liveness.Set(computed, w.liveness())
	namespace.Set(computed, w.set.Namespace)
	daemonSet.Set(computed, w.set.Name)
	attr.Class.Set(computed, w.setting("lb-class", ""))
}
