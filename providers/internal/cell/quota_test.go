package cell

import (
	"testing"

	"vlab/internal/judge"
	"vlab/internal/record"
	"vlab/schema"
)

func TestQuotaLeft(t *testing.T) {
	here, elsewhere := schema.Addr{Type: "kube_vip", Name: "a"}, schema.Addr{Type: "kube_vip", Name: "b"}
	own := &record.Run{Environment: here}
	kinds := map[rune]judge.Run{
		'w': {Record: own, Warmup: true}, 'r': {Record: own}, 'v': {Record: own, Void: "why"},
		'u': {Record: own, Unrecovered: "why"}, 'e': {Record: &record.Run{Environment: elsewhere}},
	}
	for done, want := range map[string][2]int{
		"":        {1, 3},
		"eee":     {1, 3},
		"wr":      {0, 2},
		"wrrr":    {0, 0},
		"wrrrrr":  {0, 0},
		"rrr":     {0, 0}, // a warm-up that nothing would follow
		"wvvv":    {0, 3},
		"wvvvv":   {0, 2},
		"wrvvvvv": {0, 0},
		"wu":      {0, 0},
	} {
		var runs []judge.Run
		for _, kind := range done {
			runs = append(runs, kinds[kind])
		}
		if left := (quota{here, 1, 3}).left(runs); [2]int{left.warmups, left.judged} != want {
			t.Errorf("after %q: %d warm-ups and %d runs are left, want %v", done, left.warmups, left.judged, want)
		}
	}
}
