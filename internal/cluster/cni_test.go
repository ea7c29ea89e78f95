package cluster

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
)

func TestNeedsNoCNI(t *testing.T) {
	all := []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
	evicted := []corev1.Toleration{{Key: corev1.TaintNodeNotReady, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute}}
	for title, c := range map[string]struct {
		pod  corev1.PodSpec
		want bool
	}{
		"a CNI's":                 {corev1.PodSpec{HostNetwork: true, Tolerations: all}, true},
		"past the scheduler":      {corev1.PodSpec{HostNetwork: true, NodeName: "a"}, true},
		"on the pod network":      {corev1.PodSpec{Tolerations: all}, false},
		"only kept, never placed": {corev1.PodSpec{HostNetwork: true, Tolerations: evicted}, false},
	} {
		if got := NeedsNoCNI(c.pod); got != c.want {
			t.Errorf("%s: got %t", title, got)
		}
	}
}

func TestOnlyALiveKubeletLacksACNI(t *testing.T) {
	const noCNI = "container runtime network not ready: NetworkReady=false reason:NetworkPluginNotReady message:Network plugin returns error"
	for condition, want := range map[corev1.NodeCondition]bool{
		{Type: corev1.NodeReady, Status: corev1.ConditionFalse, Message: noCNI}:                                    true,
		{Type: corev1.NodeReady, Status: corev1.ConditionFalse, Message: "container runtime is down"}:              false,
		{Type: corev1.NodeReady, Status: corev1.ConditionUnknown, Message: "Kubelet stopped posting node status."}: false,
	} {
		if got := lacksCNI(&corev1.Node{Status: corev1.NodeStatus{Conditions: []corev1.NodeCondition{condition}}}); got != want {
			t.Errorf("%s: got %t", condition.Message, got)
		}
	}
}
