package lab

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"vlab/plan"
	"vlab/providers/internal/kube"
	"vlab/schema"
)

// objects is an API server in which nothing changes. Its slices start with one item for each node.
type objects struct {
	nodes  []*corev1.Node
	pods   []*corev1.Pod
	leases []*coordinationv1.Lease
	set    *appsv1.DaemonSet
}

func healthyObjects(containers ...string) *objects {
	o := &objects{set: &appsv1.DaemonSet{ObjectMeta: metav1.ObjectMeta{Name: "agent", UID: "set"}}}
	lease := func(namespace, name string) *coordinationv1.Lease {
		return &coordinationv1.Lease{
			ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
			Spec:       coordinationv1.LeaseSpec{HolderIdentity: &name, LeaseDurationSeconds: new(int32(40)), RenewTime: new(metav1.NewMicroTime(time.Unix(1000, 0)))},
		}
	}
	for _, name := range containers {
		o.nodes = append(o.nodes, &corev1.Node{
			ObjectMeta: metav1.ObjectMeta{Name: name},
			Status:     corev1.NodeStatus{Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}},
		})
		o.pods = append(o.pods, &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Name: "agent-" + name, OwnerReferences: []metav1.OwnerReference{{UID: o.set.UID, Controller: new(true)}}},
			Spec:       corev1.PodSpec{NodeName: name},
			Status:     corev1.PodStatus{Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}},
		})
		o.leases = append(o.leases, lease(corev1.NamespaceNodeLease, name))
	}
	o.leases = append(o.leases, lease(metav1.NamespaceSystem, kube.ControllerManager))
	return o
}

func list[T kube.Object](w http.ResponseWriter, items ...T) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(map[string][]T{"items": items}) // the client reports a broken answer
}

func (o *objects) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch query, resource := r.URL.Query(), path.Base(r.URL.Path); {
	case query.Has("sendInitialEvents"):
		http.Error(w, "list first", http.StatusBadRequest)
	case query.Has("watch"):
		<-r.Context().Done()
	case resource == "nodes":
		list(w, o.nodes...)
	case resource == "pods":
		list(w, o.pods...)
	case resource == "leases":
		list(w, o.leases...)
	case resource == "daemonsets":
		list(w, o.set)
	default:
		list[kube.Object](w)
	}
}

func (o *objects) view(t *testing.T) *kube.View {
	t.Helper()
	server := httptest.NewServer(o)
	t.Cleanup(server.Close)
	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
	text := fmt.Appendf(nil, "current-context: c\ncontexts: [{name: c, context: {cluster: c}}]\nclusters: [{name: c, cluster: {server: %q}}]\n", server.URL)
	if err := os.WriteFile(kubeconfig, text, 0o600); err != nil {
		t.Fatal(err)
	}
	client, err := kube.New(kubeconfig)
	if err != nil {
		t.Fatal(err)
	}
	view, err := client.Watch(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return view
}

func TestHealthy(t *testing.T) {
	c := Cluster{Resource: &plan.Resource{Computed: schema.Block{Attrs: []schema.Field{Nodes, Containers}}.Defaults()}}
	Nodes.Set(c.Computed, []string{ControlPlane, "west"})
	Containers.Set(c.Computed, map[string]string{ControlPlane: "k-control-plane", "west": "k-worker"})
	evicting := []corev1.Taint{{Key: "gpu", Effect: corev1.TaintEffectNoExecute}}
	for title, tc := range map[string]struct {
		edit func(*objects)
		want string
	}{
		"all is well":      {func(*objects) {}, ""},
		"a deleted node":   {func(o *objects) { o.nodes = o.nodes[:1] }, `the node "west" is not Ready`},
		"a silent node":    {func(o *objects) { o.nodes[1].Status.Conditions[0].Status = corev1.ConditionUnknown }, `the node "west" is not Ready`},
		"a dead kubelet":   {func(o *objects) { o.leases[1].Spec.RenewTime.Time = time.Unix(980, 0) }, `the node "west" is Ready, but its heartbeat has stopped`},
		"a missing daemon": {func(o *objects) { o.pods = o.pods[:1] }, `on the node "west", the DaemonSet agent has 0 pods`},
		"a stray daemon":   {func(o *objects) { o.nodes[1].Spec.Taints = evicting }, `on the node "west", the DaemonSet agent has a pod that does not belong there`},
		"a barred node":    {func(o *objects) { o.nodes[1].Spec.Taints, o.pods = evicting, o.pods[:1] }, ""},
	} {
		t.Run(title, func(t *testing.T) {
			o := healthyObjects(c.Containers(c.Nodes())...)
			tc.edit(o)
			var got string
			if err := (&Conn{Cluster: c, View: o.view(t)}).Healthy(); err != nil {
				got = err.Error()
			}
			if got != tc.want {
				t.Errorf("got %q, want %q", got, tc.want)
			}
		})
	}
}
