package cell

import (
	"context"

	"vlab/internal/images"
	"vlab/internal/lab"
	"vlab/internal/observe"
	"vlab/internal/record"
	"vlab/plan"
)

const redisRole = "redis"

// imagesOf returns the images of an experiment whose loads are done.
func (p Provider) imagesOf(ctx context.Context, e observe.Experiment) ([]record.Image, error) {
	used := []record.Image{{Role: "node", Source: lab.NodeImage.Get(e.Cluster.Args), Content: lab.NodeContent.Get(e.Cluster.Computed)}}
	if e.VIP != nil {
		used = append(used, record.Image{Role: lab.VIPName, Source: lab.ImageSource.Get(e.VIP.Computed), Content: lab.Content.Get(e.VIP.Computed)})
	}
	if e.Workload.Redis == "" {
		return used, nil
	}
	content, err := p.Host.Images.Content(ctx, images.Image{Kind: images.Ref, Source: e.Workload.Redis})
	return append(used, record.Image{Role: redisRole, Source: e.Workload.Redis, Content: content}), err
}

// redisMoved says why the name of a series' Redis image may no longer stand for what was measured, or
// returns "". The other images belong to resources, whose changes are among the inputs.
func (p Provider) redisMoved(ctx context.Context, series *record.Series) (string, error) {
	used := redisOf(series)
	if used.Source == "" {
		return "", nil
	}
	switch now, err := p.Host.Images.Content(ctx, images.Image{Kind: images.Ref, Source: used.Source}); {
	case err != nil:
		return "", err
	case used.Content == "":
		return "the content of " + used.Source + " was not recorded", nil
	case now != "" && now != used.Content: // a pruned image changes nothing
		return used.Source + " has other content", nil
	}
	return "", nil
}

// Redis returns the Redis image that a cell was measured with, or the zero Image.
func (p Provider) Redis(r *plan.Resource) (record.Image, error) {
	series, err := p.dir(r).Series()
	if err != nil {
		return record.Image{}, err
	}
	return redisOf(series), nil
}

func redisOf(series *record.Series) record.Image {
	for _, used := range series.Images {
		if used.Role == redisRole {
			return used
		}
	}
	return record.Image{}
}
