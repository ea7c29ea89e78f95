package cell

import (
	"context"
	"maps"
	"slices"

	"vlab/internal/experiment"
	"vlab/internal/fault"
	"vlab/internal/images"
	"vlab/internal/record"
	"vlab/plan"
	"vlab/providers/internal/attr"
	"vlab/providers/internal/imageplan"
	"vlab/schema"
)

// The roles of the images that a cell names by a ref. The others belong to resources, whose changes are among the inputs.
const redisRole, updateRole = "redis", "update"

// imageBlocks returns the image block that each fault names, or the zero address.
func imageBlocks(args *schema.Values) (blocks []schema.Addr) {
	for _, block := range faultBlock.All(args) {
		blocks = append(blocks, fault.Image.Get(block).Ref)
	}
	return blocks
}

// injectedBlocks returns the image blocks that a cluster's nodes have for containers which admission adds.
func injectedBlocks(cluster schema.Addr, in *plan.Lab) (blocks []*plan.Resource) {
	for _, addr := range slices.Compact(slices.SortedFunc(maps.Values(attr.InjectedIn(cluster, in)), schema.Addr.Compare)) {
		blocks = append(blocks, in.Get(addr))
	}
	return blocks
}

// Loads returns the steps of a change that give the nodes the images of a cell's experiment. Some may be nil.
func (p Provider) Loads(ctx context.Context, c *plan.Change, cell *plan.Resource, e experiment.Experiment) (loads []*plan.Step, err error) {
	load := func(image images.Image, block schema.Addr) {
		if err == nil {
			var step *plan.Step
			step, err = imageplan.Load(ctx, p.host, c, image, block, e.Cluster)
			loads = append(loads, step)
		}
	}
	if image, needed := e.Workload.Image(); needed {
		load(image, schema.Addr{})
	}
	if e.Clients.Any(experiment.Group.InPods) && !e.Workload.OwnServer() {
		load(images.Agent(), schema.Addr{})
	}
	for i, block := range imageBlocks(cell.Args) {
		if image := e.Scenario[i].Image; image.Kind != "" {
			load(image, block)
		}
	}
	return loads, err
}

// imagesOf returns the images of a cell whose loads are done.
func (p Provider) imagesOf(ctx context.Context, args *schema.Values, e experiment.Experiment, in *plan.Lab) ([]record.Image, error) {
	used := []record.Image{{Role: "node", Source: e.Cluster.NodeImage, Content: attr.NodeContent.Get(home(e.Environment, in).Computed)}}
	if computed := in.Get(e.Environment).Computed; e.VIP != nil && e.Environment.Type != attr.VIPType {
		used = append(used, record.Image{Role: e.VIP.Program, Source: attr.ImageSource.Get(computed), Content: attr.Content.Get(computed)})
	}
	if e.Workload.Redis != "" {
		used = append(used, record.Image{Role: redisRole, Source: e.Workload.Redis})
	}
	for i, block := range imageBlocks(args) {
		switch image := e.Scenario[i].Image; {
		case !block.IsZero():
			used = append(used, record.Image{Role: block.String(), Source: image.Source, Content: image.Content})
		case image.Kind != "":
			used = append(used, record.Image{Role: updateRole, Source: image.Source})
		}
	}
	for _, block := range injectedBlocks(e.Cluster.Addr, in) {
		image := attr.ImageOf(block)
		used = append(used, record.Image{Role: block.Addr.String(), Source: image.Source, Content: image.Content})
	}
	for i, image := range used {
		if !byRef(image) {
			continue
		}
		var err error
		if used[i].Content, err = p.contentOf(ctx, image); err != nil {
			return nil, err
		}
	}
	return used, nil
}

func byRef(image record.Image) bool { return image.Role == redisRole || image.Role == updateRole }

func (p Provider) contentOf(ctx context.Context, image record.Image) (string, error) {
	return p.host.Images.Content(ctx, images.Image{Kind: images.Ref, Source: image.Source})
}

func refsOf(series *record.Series) []record.Image {
	return slices.DeleteFunc(slices.Clone(series.Images), func(image record.Image) bool { return !byRef(image) })
}

// RefMoved says why a ref may no longer stand for what a series measured, or returns "".
func (p Provider) RefMoved(ctx context.Context, series *record.Series) (string, error) {
	for _, used := range refsOf(series) {
		switch now, err := p.contentOf(ctx, used); {
		case err != nil:
			return "", err
		case used.Content == "":
			return "the content of " + used.Source + " was not recorded", nil
		case now != "" && now != used.Content: // a pruned image changes nothing
			return used.Source + " has other content", nil
		}
	}
	return "", nil
}

// Refs returns the images that a cell names by a ref, as it was measured with them.
func (p Provider) Refs(r *plan.Resource) ([]record.Image, error) {
	series, err := p.Dir(r).Series()
	if err != nil {
		return nil, err
	}
	return refsOf(series), nil
}
