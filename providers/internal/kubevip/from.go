package kubevip

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"vlab/internal/helm"
	"vlab/internal/images"
	"vlab/internal/kube"
	"vlab/plan"
	"vlab/providers/internal/attr"
	"vlab/providers/internal/peering"
	"vlab/providers/internal/userpath"
	"vlab/schema"
)

// input is what from leads to. It is empty without one.
type input struct {
	name string
	helm.Rendering
	// chart has no Release unless the objects are its own.
	chart attr.Chart
}

// inlinePath puts a path's objects in its place, and so the plan, the state and the cells' inputs all follow the content.
func (p Provider) inlinePath(args *schema.Values) (in input, err error) {
	in.name = from.Get(args).Text
	if in.Objects, err = userpath.Read(p.Host.Files, p.Host.Redactor, in.name); err != nil {
		return in, err
	}
	var text strings.Builder
	for _, d := range in.Objects {
		if err := json.NewEncoder(&text).Encode(d.Object); err != nil {
			return in, err
		}
	}
	from.Set(args, schema.Choice{Text: text.String()})
	return in, nil
}

// read returns a fresh copy of the objects as the user wrote them.
func (p Provider) read(r *plan.Resource, lab *plan.Lab) (in input, err error) {
	switch choice, isSet := from.Lookup(r.Args); {
	case userpath.IsPath(choice.Text):
		return p.inlinePath(r.Args)
	case !choice.Ref.IsZero():
		in.name = choice.Ref.String()
		if in.chart, err = attr.ChartOf(choice.Ref, lab); err == nil {
			in.Rendering, err = in.chart.RenderFor(r, lab, p.Host.Redactor)
		}
	case !isSet:
	case choice.Text == "":
		err = errors.New("it is empty")
	default:
		in.name = from.Name()
		in.Objects, err = kube.ParseYAML(in.name, choice.Text)
		in.Objects.AddSecrets(p.Host.Redactor)
	}
	return in, err
}

func (in input) isSensitive(args *schema.Values) bool {
	return args.Sensitive(from) || in.chart.Sensitive
}

// source finds kube-vip in the input.
func (in input) source(args *schema.Values) (*source, error) {
	if !from.IsSet(args) {
		return builtinSource(peering.In(args))
	}
	mode, docs := "", in.Objects
	if args.Given(vipMode) {
		mode = vipMode.Get(args)
	}
	var before, after kube.Documents
	if in.chart.Release != nil {
		before, docs, after = helm.Phases(docs)
	}
	s, err := findSource(in.name, docs, mode)
	if err != nil {
		return nil, err
	}
	s.crds, s.preInstall, s.postInstall = in.CRDs, before, after
	if in.isSensitive(args) {
		s.markSensitive()
	}
	return s, nil
}

// complete fills in the arguments that the block does not give, as the image's release of kube-vip would read the source.
func (s *source) complete(r *plan.Resource, in *plan.Lab) error {
	if err := s.completeImage(r.Args); err != nil {
		return err
	}
	img := imageOf(r, in)
	attr.ImageSource.Set(r.Computed, img.Source)
	release, guessed, err := chooseRelease(r.Args, img, s.container.Image)
	if err != nil {
		return err
	}
	s.settings.release = release
	releaseName.Set(r.Computed, release.Version)
	if !s.builtin {
		if err := s.settings.checkSupported(); err != nil {
			return err
		}
	}
	if err := s.settings.checkMedium(peering.In(r.Args)); err != nil {
		return err
	}
	if spec := s.set.Spec.Template.Spec; s.doc.Is("Pod") && spec.ServiceAccountName != "" && !s.hasKubeconfig() {
		return errors.New("it uses a service account, so it is one ordinary pod and no static pod on each node. Nothing could take its VIP over")
	}
	if name := s.settings.get(nodeName); !s.doc.Is("Pod") && name.isSet() && !slices.Contains(distinctFields(), name.field) {
		return cmp.Or(name.unfilled(nodeName),
			errors.New(nodeName+" is the same on every node, so all its pods would lead at once. Take it from spec.nodeName, or remove it"))
	}
	if err := s.completeMode(r.Args); err != nil {
		return err
	}
	if err := cmp.Or(s.checkFamily(r), s.completeTimers(r.Args, guessed)); err != nil || !peering.In(r.Args) {
		return err
	}
	return s.completeSession(r, guessed)
}

// readFromSource credits an argument of a block in args to the user's objects, if there are any and the block leaves it out.
func readFromSource(args, block *schema.Values, f schema.Field) {
	switch choice, isSet := from.Lookup(args); {
	case !choice.Ref.IsZero():
		block.SetOrigin(f, attr.FromChart)
	case isSet:
		block.SetOrigin(f, attr.FromManifest)
	}
}

// distinctFields returns those in which the pods of a DaemonSet differ.
func distinctFields() []string {
	return []string{"spec.nodeName", "metadata.name", "metadata.uid", "status.hostIP", "status.hostIPs", "status.podIP", "status.podIPs"}
}

func (s *source) completeImage(args *schema.Values) error {
	if image.IsSet(args) {
		return nil
	}
	what, ref := "its image", s.container.Image
	if readFromSource(args, args, image); !from.IsSet(args) {
		what = "VLAB_KUBE_VIP_IMAGE"
		ref = attr.FromEnvironment(args, image, what, defaultImage)
	}
	image.Set(args, schema.Choice{Text: ref})
	if ref == defaultImage {
		return nil
	}
	if err := images.CheckRef(ref); err != nil {
		return cmp.Or(setting{text: ref, sensitive: s.sensitive}.unfilled(what), fmt.Errorf("%s is not valid: %w", what, err))
	}
	return nil
}

func (s *source) completeMode(args *schema.Values) error {
	if from.IsSet(args) && !args.Given(vipMode) {
		readFromSource(args, args, vipMode)
		switch api, services := s.settings.on(apiEnable), s.settings.on(servicesEnable); {
		case api && services:
			vipMode.Set(args, bothModes)
		case api:
			vipMode.Set(args, controlPlaneMode)
		case !services:
			return errors.New("neither svc_enable nor cp_enable is true, so it would do nothing")
		}
	}
	release := s.settings.release
	ignored := peering.In(args) && !release.ElectsPerService
	if s.settings.on(servicesElection) && !args.Given(election) && servesServices(args) && !ignored {
		election.Set(args, perServiceElection)
		readFromSource(args, args, election)
	}
	switch {
	case election.Get(args) != perServiceElection:
	case !release.Reads(servicesElection):
		return fmt.Errorf("the release %s has no election for each Service", release.Version)
	case ignored:
		return fmt.Errorf("under BGP, the release %s has no election for each Service. That came with v1.0.1", release.Version)
	}
	return nil
}
