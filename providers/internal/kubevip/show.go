package kubevip

import (
	"slices"
	"strconv"
	"strings"

	"vlab/internal/images"
	"vlab/plan"
	"vlab/providers/internal/attr"
	"vlab/schema"
)

// compareObjects notices another rendering of a chart, and shows what differs in from as far as that is known.
func (p Provider) compareObjects(c *plan.Change) {
	if fields, known := attr.ChangedFields(c, p.Host.Redactor); known && len(fields) > 0 {
		c.Diffs = slices.DeleteFunc(c.Diffs, func(d schema.Difference) bool {
			return d.Old.In(from.Name()) && d.Old.Digest != "" && d.New.Digest != ""
		})
		c.Update("its objects changed", fields...)
	} else if now := attr.Rendered.Get(c.Planned.Computed); !c.New() && now != "" && now != attr.Rendered.Get(c.Prior.Computed) {
		side := func(digest string) schema.Setting {
			return schema.Setting{Path: attr.Rendered.Name(), Text: images.Short(digest)}
		}
		c.Update("its chart renders other objects", schema.Difference{Old: side(attr.Rendered.Get(c.Prior.Computed)), New: side(now)})
	}
	// The text is withheld, but a short digest tells one version from another.
	for i := range c.Diffs {
		for _, side := range []*schema.Setting{&c.Diffs[i].Old, &c.Diffs[i].New} {
			if side.In(from.Name()) && side.Digest != "" {
				side.Text = "YAML " + images.Short(strings.TrimPrefix(side.Digest, "sha256:"))
			}
		}
	}
}

// showOverrides lists what the lab installs otherwise than from says.
func (p Provider) showOverrides(c *plan.Change, img images.Image) error {
	if !from.IsSet(c.Planned.Args) {
		attr.Overrides.Set(c.Planned.Computed, map[string]string{})
		return nil
	}
	given, err := p.read(c.Planned, c.Lab)
	if err != nil {
		return err
	}
	in, err := given.fitted(resourceIn(c.Planned, c.Lab), img)
	if err != nil {
		return err
	}
	lines := in.summary(c.Planned.Args, img)
	for _, o := range in.overrides {
		lines = append(lines, attr.Override(o.what, o.old, o.now))
	}
	attr.Describe(c, p.Host.Redactor, lines, c.Prior != nil && !from.IsSet(c.Prior.Args))
	return nil
}

// summary says what the install is made of.
func (in *install) summary(args *schema.Values, img images.Image) []attr.Line {
	kind := strings.Replace(in.doc.GetKind(), "Pod", "static Pod", 1) + " of kube-vip " + in.settings.release.Version
	if named, _ := namedVersion(args, img); named == "" { // Check has seen the error
		kind += ", by a guess: set version if it is another"
	}
	lines := []attr.Line{{Path: "runs as", Installed: kind}}
	for _, d := range slices.Concat(in.crds, in.preInstall, in.others, in.postInstall) {
		lines = append(lines, attr.Line{Path: "installs " + d.GetKind(), Installed: strconv.Quote(d.GetName())})
	}
	return lines
}
