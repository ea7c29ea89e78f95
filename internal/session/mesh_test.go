package session

import (
	"maps"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

func TestAnAnswerTellsAReplicaOnlyIfItsNodeHasOne(t *testing.T) {
	on := func(node, ip string) *corev1.Pod {
		return &corev1.Pod{Spec: corev1.PodSpec{NodeName: node}, Status: corev1.PodStatus{PodIP: ip}}
	}
	replicas := []*corev1.Pod{on("east", "10.0.1.2"), on("west", "10.0.2.2"), on("west", "10.0.2.3")}
	for _, test := range []struct{ nodes, want []string }{
		{[]string{"east"}, []string{"10.0.1.2"}},
		{[]string{"east", "west"}, nil},
		{nil, nil},
	} {
		if got := slices.Sorted(maps.Keys(answeringReplicas(test.nodes, replicas))); !slices.Equal(got, test.want) {
			t.Errorf("answers from %v: %v, want %v", test.nodes, got, test.want)
		}
	}
}
