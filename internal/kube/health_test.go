package kube

import (
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func complaint(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}

func TestHeartbeat(t *testing.T) {
	// The nodes' clock is years from the host's.
	now := time.Date(2001, 2, 3, 4, 5, 6, 0, time.UTC)
	lease := func(namespace, name string, age time.Duration) *coordinationv1.Lease {
		return &coordinationv1.Lease{
			ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
			Spec:       coordinationv1.LeaseSpec{HolderIdentity: &name, LeaseDurationSeconds: new(int32(40)), RenewTime: new(metav1.NewMicroTime(now.Add(-age)))},
		}
	}
	const none, stolen, stopped = "it has no heartbeat", "its heartbeat's Lease has another holder", "its heartbeat has stopped"
	for title, tc := range map[string]struct {
		age  time.Duration
		edit func(own, controller *coordinationv1.Lease)
		want string
	}{
		"just before a renewal":    {age: 10400 * time.Millisecond},
		"newer than the reference": {age: -2 * time.Second},
		"one renewal is missing":   {age: 14 * time.Second, want: stopped},
		"a longer Lease":           {age: 14 * time.Second, edit: func(own, _ *coordinationv1.Lease) { *own.Spec.LeaseDurationSeconds = 60 }},
		"no time to compare with":  {age: time.Hour, edit: func(_, controller *coordinationv1.Lease) { controller.Spec.RenewTime = nil }},
		"only another node's":      {edit: func(own, _ *coordinationv1.Lease) { own.Name = "east" }, want: none},
		"in another namespace":     {edit: func(own, _ *coordinationv1.Lease) { own.Namespace = "default" }, want: none},
		"never renewed":            {edit: func(own, _ *coordinationv1.Lease) { own.Spec.RenewTime = nil }, want: none},
		"without a duration":       {edit: func(own, _ *coordinationv1.Lease) { own.Spec.LeaseDurationSeconds = nil }, want: none},
		"another holder":           {edit: func(own, _ *coordinationv1.Lease) { own.Spec.HolderIdentity = new("east") }, want: stolen},
		"no holder":                {edit: func(own, _ *coordinationv1.Lease) { own.Spec.HolderIdentity = nil }, want: stolen},
	} {
		own, controller := lease(corev1.NamespaceNodeLease, "west", tc.age), lease(metav1.NamespaceSystem, ControllerManager, 0)
		if tc.edit != nil {
			tc.edit(own, controller)
		}
		if got := complaint(Heartbeat("west", []*coordinationv1.Lease{controller, own})); got != tc.want {
			t.Errorf("%s: got %q, want %q", title, got, tc.want)
		}
	}
}

func TestDaemon(t *testing.T) {
	type edit = func(template *corev1.PodSpec, node *corev1.Node, pod *corev1.Pod)
	asIs := func(*corev1.PodSpec, *corev1.Node, *corev1.Pod) {}
	template := func(f func(*corev1.PodSpec)) edit {
		return func(spec *corev1.PodSpec, _ *corev1.Node, _ *corev1.Pod) { f(spec) }
	}
	pod := func(f func(*corev1.Pod)) edit { return func(_ *corev1.PodSpec, _ *corev1.Node, p *corev1.Pod) { f(p) } }
	taint := func(key string, effect corev1.TaintEffect, tolerations ...corev1.Toleration) edit {
		return func(spec *corev1.PodSpec, node *corev1.Node, _ *corev1.Pod) {
			node.Spec.Taints, spec.Tolerations = []corev1.Taint{{Key: key, Value: "yes", Effect: effect}}, tolerations
		}
	}
	inZone := func(zone string) edit {
		return template(func(spec *corev1.PodSpec) {
			spec.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{
				NodeSelectorTerms: []corev1.NodeSelectorTerm{{
					MatchExpressions: []corev1.NodeSelectorRequirement{{Key: "zone", Operator: corev1.NodeSelectorOpIn, Values: []string{zone}}},
				}},
			}}}
		})
	}
	const missing, doubled, stray, unready = "has 0 pods", "has 2 pods", "has a pod that does not belong there", "has no ready pod"
	eligible, barred := [3]string{missing, "", doubled}, [3]string{"", stray, stray}
	for title, tc := range map[string]struct {
		edit edit
		// want has the complaint about no pod, one pod and two.
		want [3]string
	}{
		"any node":          {asIs, eligible},
		"selected":          {template(func(s *corev1.PodSpec) { s.NodeSelector = map[string]string{"zone": "a"} }), eligible},
		"not selected":      {template(func(s *corev1.PodSpec) { s.NodeSelector = map[string]string{"zone": "b"} }), barred},
		"by affinity":       {inZone("a"), eligible},
		"against affinity":  {inZone("b"), barred},
		"named":             {template(func(s *corev1.PodSpec) { s.NodeName = "west" }), eligible},
		"another is named":  {template(func(s *corev1.PodSpec) { s.NodeName = "east" }), barred},
		"NoExecute":         {taint("gpu", corev1.TaintEffectNoExecute), barred},
		"NoSchedule":        {taint("gpu", corev1.TaintEffectNoSchedule), [3]string{"", "", doubled}},
		"PreferNoSchedule":  {taint("gpu", corev1.TaintEffectPreferNoSchedule), eligible},
		"cordoned":          {taint(corev1.TaintNodeUnschedulable, corev1.TaintEffectNoSchedule), eligible},
		"tolerated":         {taint("gpu", corev1.TaintEffectNoExecute, corev1.Toleration{Key: "gpu", Value: "yes"}), eligible},
		"all are tolerated": {taint("gpu", corev1.TaintEffectNoSchedule, corev1.Toleration{Operator: corev1.TolerationOpExists}), eligible},
		"another value is":  {taint("gpu", corev1.TaintEffectNoExecute, corev1.Toleration{Key: "gpu", Value: "no"}), barred},
		"not ready":         {pod(func(p *corev1.Pod) { p.Status.Conditions[0].Status = corev1.ConditionFalse }), [3]string{missing, unready, doubled}},
		"stopping":          {pod(func(p *corev1.Pod) { p.DeletionTimestamp = &metav1.Time{} }), [3]string{missing, unready, doubled}},
		"an old image":      {pod(func(p *corev1.Pod) { p.Spec.Containers[0].Image = "agent:1" }), [3]string{missing, "has a pod of another image", doubled}},
		"an injected sidecar": {pod(func(p *corev1.Pod) {
			p.Spec.Containers = append([]corev1.Container{{Name: "mesh", Image: "mesh:1"}}, p.Spec.Containers...)
		}), eligible},
		"on another node":  {pod(func(p *corev1.Pod) { p.Spec.NodeName = "east" }), [3]string{missing, missing, missing}},
		"of another owner": {pod(func(p *corev1.Pod) { p.OwnerReferences[0].UID = "old" }), [3]string{missing, missing, missing}},
	} {
		set := &appsv1.DaemonSet{ObjectMeta: metav1.ObjectMeta{UID: "set"}}
		set.Spec.Template.Spec.Containers = []corev1.Container{{Name: "agent", Image: "agent:2"}}
		node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "west", Labels: map[string]string{"zone": "a"}}}
		own := &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{OwnerReferences: []metav1.OwnerReference{{UID: set.UID, Controller: new(true)}}},
			Spec:       *set.Spec.Template.Spec.DeepCopy(),
			Status:     corev1.PodStatus{Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}},
		}
		own.Spec.NodeName = node.Name
		tc.edit(&set.Spec.Template.Spec, node, own)
		for n, want := range tc.want {
			if got := complaint(Daemon(set, node, []*corev1.Pod{own, own}[:n])); got != want {
				t.Errorf("%s, with %d pods: got %q, want %q", title, n, got, want)
			}
		}
	}
}
