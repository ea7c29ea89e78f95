package install

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"vlab/internal/helm"
	"vlab/internal/kube"
	"vlab/plan"
	"vlab/providers/internal/attr"
)

// Source is a block's objects, wherever they are from.
type Source struct {
	helm.Rendering
	// Config is taken out of Objects. It configures what they install, and the block fits it to the lab.
	Config kube.Documents
	// Chart has no Release if they are from text or files. Then there are no CRDs apart, and no object is a hook.
	Chart attr.Chart
	// losses tells what dumps have lost, if anything.
	losses string
}

// All returns every object.
func (s Source) All() kube.Documents { return slices.Concat(s.Rendering.All(), s.Config) }

func (s Source) digest() string {
	if s.Chart.Downloaded {
		return kube.Digest([]string{s.All().Digest(), s.Chart.Chart.Digest})
	}
	return s.All().Digest()
}

// Load returns the objects as the user or the chart wrote them.
func (b Block) Load(r *plan.Resource, in *plan.Lab) (s Source, err error) {
	switch s, err = b.read(r); {
	case err != nil:
	case !b.Chart(r.Args).IsZero():
		s, err = b.addChart(s, r, in)
	case len(s.Objects) == 0:
		err = errors.New("it has no objects")
	}
	s.Objects, s.Config = b.split(s.Objects)
	return s, err
}

func (b Block) split(all kube.Documents) (objects, config kube.Documents) {
	for _, d := range all {
		if b.IsConfig != nil && b.IsConfig(d) {
			config = append(config, d)
		} else {
			objects = append(objects, d)
		}
	}
	return objects, config
}

func (b Block) read(r *plan.Resource) (s Source, err error) {
	docs, err := b.Read(r.Args)
	if err != nil {
		return s, err
	}
	s.Objects, s.losses = docs.Portable()
	if len(docs) > 0 && len(s.Objects) == 0 {
		return s, fmt.Errorf("all its objects are left out. %s %s", s.losses, undump)
	}
	s.Objects.AddSecrets(b.Host.Redactor)
	return s, s.Objects.Distinct(Namespace)
}

const undump = "To apply an object as it is written, remove its uid, resourceVersion and creationTimestamp"

func (b Block) addChart(s Source, r *plan.Resource, in *plan.Lab) (_ Source, err error) {
	beside := s.Objects
	if s.Chart, err = attr.ChartOf(b.Chart(r.Args), in); err != nil {
		return s, err
	}
	if s.Rendering, err = s.Chart.RenderFor(r, in, b.Host.Redactor); err != nil {
		return s, err
	}
	if len(s.All()) == 0 {
		return s, errors.New("with these values the chart has no objects")
	}
	s.Objects = append(s.Objects, beside...)
	before, main, after := helm.Phases(s.Objects)
	return s, cmp.Or(before.Distinct(Namespace), main.Distinct(Namespace), after.Distinct(Namespace))
}
