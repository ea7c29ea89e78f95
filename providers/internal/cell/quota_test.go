package cell

import (
	"testing"

	"vlab/providers/internal/cell/record"
	"vlab/schema"
)

func TestQuotaLeft(t *testing.T) {
	here, elsewhere := schema.Addr{Type: "kube_vip", Name: "a"}, schema.Addr{Type: "kube_vip", Name: "b"}
	kinds := map[rune]record.Run{
		'w': {Environment: here, Warmup: true}, 'r': {Environment: here}, 'v': {Environment: here, Void: "why"},
		'u': {Environment: here, Unrecovered: true}, 'e': {Environment: elsewhere},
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
		var runs []*record.Run
		for _, kind := range done {
			runs = append(runs, new(kinds[kind]))
		}
		if left := (quota{here, 1, 3}).left(runs); [2]int{left.warmups, left.judged} != want {
			t.Errorf("after %q: %d warm-ups and %d runs are left, want %v", done, left.warmups, left.judged, want)
		}
	}
}
