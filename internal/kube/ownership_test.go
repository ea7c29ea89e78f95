package kube

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
)

func liveFrom(t *testing.T, text string) Live {
	t.Helper()
	var fields map[string]any
	if err := utilyaml.Unmarshal([]byte(text), &fields); err != nil {
		t.Fatal(err)
	}
	return Live{Unstructured: &unstructured.Unstructured{Object: fields}}
}

func withFields(t *testing.T, fields string) Live {
	t.Helper()
	return liveFrom(t, `metadata: {managedFields: [{manager: vlab, operation: Apply, fieldsV1: `+fields+`}]}`)
}

func TestEarlierValuesOfAppliedFields(t *testing.T) {
	before := liveFrom(t, `
apiVersion: shop.example/v1
kind: Widget
metadata: {name: w, namespace: shop, uid: "1", labels: {kept: a, overwritten: b}, finalizers: [kept, shared]}
spec:
  replicas: 2
  args: [one, two]
  ports:
    - {port: 53, protocol: UDP, name: udp}
    - {port: 53, protocol: TCP, name: tcp, targetPort: 5353}`)
	applied := withFields(t, `{
		"f:metadata": {"f:labels": {"f:overwritten": {}, "f:added": {}}, "f:finalizers": {"v:\"shared\"": {}, "v:\"added\"": {}}},
		"f:spec": {"f:args": {}, "f:added": {}, "f:ports": {
			"k:{\"port\":53,\"protocol\":\"TCP\"}": {".": {}, "f:targetPort": {}},
			"k:{\"port\":80,\"protocol\":\"TCP\"}": {".": {}, "f:port": {}}}}}`)
	want := liveFrom(t, `
apiVersion: shop.example/v1
kind: Widget
metadata: {name: w, namespace: shop, labels: {overwritten: b}, finalizers: [shared]}
spec: {args: [one, two], ports: [{port: 53, protocol: TCP, targetPort: 5353}]}`)
	if got := before.only(fieldsOf(applied.applyEntry())); got.Fingerprint() != want.Fingerprint() || Digest(got.Object) != Digest(want.Object) {
		t.Error(cmp.Diff(want.Object, got.Object))
	}
}

func TestReleases(t *testing.T) {
	one, two := withFields(t, `{"f:data": {"f:a": {}}}`), withFields(t, `{"f:data": {"f:a": {}, "f:b": {}}}`)
	if !releases(two, one) || releases(one, two) || releases(one, one) {
		t.Error("only a field that leaves is released")
	}
}

func TestObjectsAdoptedWithoutAMark(t *testing.T) {
	const (
		made, later, last = `"2026-01-01T00:00:00Z"`, `"2026-01-01T00:01:00Z"`, `"2026-01-01T00:02:00Z"`
		data              = `fieldsV1: {"f:data": {"f:a": {}}}`
	)
	for name, c := range map[string]struct {
		applied, other string
		want           bool
	}{
		"made by kubeadm":          {later, `manager: kubeadm, time: ` + made + `, ` + data, true},
		"made and changed again":   {later, `manager: kubelet, time: ` + last + `, fieldsV1: {"f:metadata": {"f:labels": {".": {}, "f:a": {}}}}`, true},
		"made without a manager":   {later, `manager: before-first-apply, ` + data, true},
		"made by vlab and edited":  {last, `manager: kubectl-edit, time: ` + later + `, ` + data, false},
		"made by vlab and filled":  {made, `manager: operator, time: ` + made + `, ` + data, false},
		"made by vlab and running": {later, `manager: kube-controller-manager, subresource: status, time: ` + made, false},
	} {
		live := liveFrom(t, `metadata: {creationTimestamp: `+made+`, managedFields: [
			{manager: vlab, operation: Apply, time: `+c.applied+`}, {operation: Update, `+c.other+`}]}`)
		if got := live.predatesApply(); got != c.want {
			t.Errorf("%s: adopted is %t", name, got)
		}
	}
}

func TestALabelledNodeIsNotApplied(t *testing.T) {
	if Applied(liveFrom(t, `metadata: {managedFields: [{manager: vlab, operation: Update}]}`)) {
		t.Error("a manifest that names the node would delete it")
	}
}
