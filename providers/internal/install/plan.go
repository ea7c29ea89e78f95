package install

import (
	"context"
	"maps"
	"slices"
	"strings"

	"vlab/internal/cluster"
	"vlab/internal/kube"
	"vlab/plan"
	"vlab/providers/internal/attr"
	"vlab/providers/internal/imageplan"
	"vlab/providers/internal/rollout"
	"vlab/schema"
)

// Plan makes the change an update if objects differ, have drifted or lack an image. It returns the loads that
// [Block.Apply] must wait for.
func (b Block) Plan(ctx context.Context, c *plan.Change) (loads []*plan.Step, err error) {
	in := attr.HomeOf(c.Planned, c.Lab)
	s, err := b.render(c.Planned, c.Lab)
	if err != nil {
		return nil, err
	}
	b.compare(c)
	if c.SeeksDrift() {
		if err := b.findDrift(ctx, c, in, s); err != nil {
			return nil, err
		}
	}
	for _, block := range slices.Compact(slices.SortedFunc(maps.Values(Images.Get(c.Planned.Args)), schema.Addr.Compare)) {
		c.DependOn(block)
		if c.Action == plan.Keep && !c.SeeksDrift() {
			continue
		}
		load, err := imageplan.Load(ctx, b.Host, c, attr.ImageOf(c.Lab.Get(block)), block, in)
		if err != nil {
			return nil, err
		}
		if load != nil {
			c.Update(block.String() + " is missing on a node")
			loads = append(loads, load)
		}
	}
	if c.Action != plan.Keep && !b.Chart(c.Planned.Args).IsZero() {
		altered.SetUnknown(c.Planned.Computed)
	}
	return loads, nil
}

// compare shows each object that differs, in place of the text. Under -base it shows their fields.
func (b Block) compare(c *plan.Change) {
	var before map[string]string
	if c.Prior != nil {
		before = objects.Get(c.Prior.Computed)
	}
	after, known := objects.Lookup(c.Planned.Computed)
	if known {
		c.Diffs = slices.DeleteFunc(c.Diffs, func(d schema.Difference) bool {
			return d.Old.Digest+d.New.Digest != "" && slices.ContainsFunc(b.Texts, func(t Text) bool { return d.Setting().In(t.Name()) })
		})
	}
	if b.Digest.Get(c.Planned.Computed) == "" {
		// The digests still lack an image's content.
		for _, key := range slices.Sorted(maps.Keys(after)) {
			c.Diffs = append(c.Diffs, schema.Difference{Old: schema.Setting{Text: before[key]}, New: schema.Setting{Path: key, Text: schema.UnknownText}})
		}
		c.Update("its content is known only after apply")
		return
	}
	if fields, known := attr.ChangedFields(c, b.Host.Redactor); known && !c.New() {
		compareFields(c, before, after, fields)
	} else {
		compareDigests(c, before, after)
	}
	if !b.Chart(c.Planned.Args).IsZero() && !c.New() && b.Digest.Get(c.Prior.Computed) != b.Digest.Get(c.Planned.Computed) {
		c.Update("its chart has another digest")
	}
}

func compareFields(c *plan.Change, before, after map[string]string, fields []schema.Difference) {
	shown := map[string]bool{}
	for _, d := range fields {
		key, _, _ := strings.Cut(d.Setting().Path, ": ")
		shown[key] = true
	}
	for _, key := range slices.Sorted(maps.Keys(after)) {
		if before[key] != after[key] && !shown[key] { // only its stamp differs
			fields = append(fields, schema.Difference{New: schema.Setting{Path: key + ": its pods get the new configuration"}})
		}
	}
	if len(fields) > 0 {
		c.Update("its objects changed", fields...)
	}
}

// compareDigests lists all objects of an install that is made anew, and otherwise those that differ.
func compareDigests(c *plan.Change, before, after map[string]string) {
	keys := slices.Concat(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after)))
	for _, key := range slices.Compact(slices.Sorted(slices.Values(keys))) {
		if before[key] != after[key] {
			c.Update("its objects changed", schema.Difference{Old: schema.Setting{Path: key, Text: before[key]}, New: schema.Setting{Path: key, Text: after[key]}})
		} else if c.New() {
			c.Diffs = append(c.Diffs, schema.Difference{New: schema.Setting{Path: key, Text: after[key]}, Status: schema.Unchanged})
		}
	}
}

func (b Block) findDrift(ctx context.Context, c *plan.Change, in cluster.Cluster, s Source) error {
	client, err := kube.New(b.Host.Kubeconfig(in))
	if err != nil {
		return err
	}
	edit, live, err := findEdit(ctx, client, s, c.Planned)
	if edit != "" {
		c.Update("its " + edit + " outside vlab")
	}
	if edit != "" || err != nil {
		return err
	}
	outdated, err := rollout.FindOutdated(ctx, client, live)
	if outdated != "" {
		// Cells may have measured those pods, and an unknown content starts a new series.
		b.Digest.SetUnknown(c.Planned.Computed)
		c.Update(outdated)
	}
	return err
}
