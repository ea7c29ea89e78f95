package kubevip

import (
	"encoding/json"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"vlab/internal/balancer/kubevip"
)

func TestNonceLeavesUsersTextAlone(t *testing.T) {
	own := `"` + nonceAnnotation + `":"` + kubevip.StaticNonce + `"`
	var pod corev1.Pod
	pod.Annotations, pod.Spec.Hostname = map[string]string{"a": own}, kubevip.StaticNonce
	text, err := template(&pod)
	if err != nil {
		t.Fatal(err)
	}
	placed := strings.ReplaceAll(string(text), kubevip.StaticNonce, "n1")
	var got corev1.Pod
	if err := json.Unmarshal([]byte(placed), &got); err != nil {
		t.Fatal(err)
	}
	if got.Annotations[nonceAnnotation] != "n1" || got.Annotations["a"] != own || got.Spec.Hostname != kubevip.StaticNonce {
		t.Errorf("got %s", placed)
	}
	if !copyOf(string(text), placed) || copyOf(string(text), strings.Replace(placed, "hostname", "subdomain", 1)) {
		t.Error("a copy is not told from an edit")
	}
}
