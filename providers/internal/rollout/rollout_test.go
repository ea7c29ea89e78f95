package rollout

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"

	"vlab/internal/kube"
	"vlab/plan"
	"vlab/schema"
)

func parse[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := utilyaml.Unmarshal([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

func object(t *testing.T, text string) kube.Live {
	t.Helper()
	return kube.Live{Unstructured: &unstructured.Unstructured{Object: parse[map[string]any](t, text)}}
}

func TestEveryReferenceMakesAPodStale(t *testing.T) {
	for spec, kind := range map[string]string{
		`volumes: [{configMap: {name: site}}]`:                                    configMap,
		`volumes: [{secret: {secretName: site}}]`:                                 secret,
		`volumes: [{csi: {nodePublishSecretRef: {name: site}}}]`:                  secret,
		`volumes: [{projected: {sources: [{configMap: {name: site}}]}}]`:          configMap,
		`volumes: [{projected: {sources: [{secret: {name: site}}]}}]`:             secret,
		`containers: [{envFrom: [{configMapRef: {name: site, optional: true}}]}]`: configMap,
		`initContainers: [{envFrom: [{secretRef: {name: site}}]}]`:                secret,
		`containers: [{env: [{valueFrom: {configMapKeyRef: {name: site}}}]}]`:     configMap,
		`initContainers: [{env: [{valueFrom: {secretKeyRef: {name: site}}}]}]`:    secret,
		`containers: [{name: site, env: [{name: site}]}]`:                         "",
	} {
		pod := parse[*corev1.Pod](t, `{metadata: {namespace: shop}, spec: {`+spec+`}}`)
		for _, changed := range []string{configMap, secret} {
			for rest, want := range map[string]string{
				`metadata: {name: site, namespace: shop}`:                  stale,
				`metadata: {name: site, namespace: shop}, immutable: true`: cached,
				`metadata: {name: site, namespace: other}`:                 "",
				`metadata: {name: other, namespace: shop}`:                 "",
			} {
				if changed != kind {
					want = ""
				}
				if got := markFor(pod, []kube.Live{object(t, `{apiVersion: v1, kind: `+changed+`, `+rest+`}`)}); got != want {
					t.Errorf("%s, after a change to the %s with %s: marked %q, want %q", spec, changed, rest, got, want)
				}
			}
		}
	}
}

func TestPodsFromBeforeTheLastApply(t *testing.T) {
	site := object(t, `{apiVersion: v1, kind: ConfigMap, metadata: {name: site, managedFields: [
		{manager: vlab, operation: Apply, time: "2026-01-01T00:00:10Z"}, {manager: operator, time: "2026-01-01T00:00:30Z"}]}}`)
	for second, want := range map[string]bool{"09": true, "10": false, "20": false} {
		pod := parse[*corev1.Pod](t, `{metadata: {creationTimestamp: "2026-01-01T00:00:`+second+`Z"}, spec: {volumes: [{configMap: {name: site}}]}}`)
		if got := predates(pod, site); got != want {
			t.Errorf("a pod from second %s: stale is %t", second, got)
		}
	}
}

func TestNoStrategyExcusesOldPods(t *testing.T) {
	const pods = `status: {replicas: 2, availableReplicas: 2, updatedReplicas: 1}`
	for text, wantHeld := range map[string]bool{
		`kind: Deployment, spec: {replicas: 2, paused: true}, ` + pods:                                     true,
		`kind: StatefulSet, spec: {replicas: 2, updateStrategy: {rollingUpdate: {partition: 1}}}, ` + pods: true,
		`kind: StatefulSet, spec: {replicas: 2, updateStrategy: {type: OnDelete}}, ` + pods:                false,
		`kind: DaemonSet, spec: {updateStrategy: {type: OnDelete}}, ` +
			`status: {desiredNumberScheduled: 2, numberAvailable: 2, updatedNumberScheduled: 1}`: false,
	} {
		w, err := readWorkload(object(t, "{"+text+"}"))
		if _, held := w.hold(); err != nil || w.lacks() != "1 of its 2 pods are new" || !w.behind() || held != wantHeld {
			t.Errorf("%s: lacks %q, behind %t, held %t, %v", text, w.lacks(), w.behind(), held, err)
		}
	}
}

func TestABarePodsReferences(t *testing.T) {
	w, err := readWorkload(object(t, `{kind: Pod, spec: {volumes: [{secret: {secretName: login}}]}}`))
	if got := configsOf(w.podSpec()); err != nil || len(got) != 1 || got[0].String() != "Secret login" {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestWhichStepsCanBringAMissingConfig(t *testing.T) {
	web := schema.Addr{Type: "manifest", Name: "web"}
	r := Rollout{task: &plan.Task{Resource: &plan.Resource{Addr: web}}}
	after := func(s *plan.Step) *plan.Step { return &plan.Step{After: []*plan.Step{s}} }
	if !r.independent(after(&plan.Step{Addr: web, Kind: plan.DeleteStep})) {
		t.Error("a step waits for a replacement, although it only follows the deletion")
	}
	if r.independent(after(after(&plan.Step{Addr: web, Kind: plan.CreateStep}))) {
		t.Error("a step that depends on this one could run before its pods are ready")
	}
}
