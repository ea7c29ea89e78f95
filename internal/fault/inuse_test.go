package fault

import (
	"context"
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

func TestAFaultThatLearnsItsReplicasLateMustHitEachGroup(t *testing.T) {
	const hit, other = "10.244.1.2", "10.244.2.2"
	late := Fault{OfReplicas: true, Arm: func(context.Context, Env) (*Injection, error) {
		in := &Injection{Replicas: []*corev1.Pod{}}
		in.Proof = func(context.Context) error {
			in.Replicas = []*corev1.Pod{{Status: corev1.PodStatus{PodIPs: []corev1.PodIP{{IP: hit}}}}}
			return nil
		}
		return in, nil
	}}
	for name, test := range map[string]struct {
		feed map[string]bool
		want string
	}{
		"it uses that replica too": {map[string]bool{hit: true, other: true}, "<nil>"},
		"it may use any":           {nil, "<nil>"},
		"it uses another":          {map[string]bool{other: true}, `no client of "feed"`},
	} {
		in, err := late.Ready(t.Context(), Env{Uses: []Use{{"web", map[string]bool{hit: true}}, {"feed", test.feed}}})
		if err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(in.Proof(t.Context())); !strings.Contains(got, test.want) {
			t.Errorf("%s: %s", name, got)
		}
	}
}
