//go:build linux

package main

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/sync/errgroup"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
)

// fakeAPI serves one Lease and one Service.
type fakeAPI struct {
	coordinationclient.LeaseInterface

	mu       sync.Mutex
	lease    *coordinationv1.Lease
	service  *corev1.Service
	silent   bool // requests time out
	conflict bool // the next update conflicts
}

func (f *fakeAPI) Leases(string) coordinationclient.LeaseInterface { return f }

func (f *fakeAPI) Services(string) coreclient.ServiceInterface { return fakeServices{api: f} }

func (f *fakeAPI) with(change func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	change()
}

func (f *fakeAPI) request(ctx context.Context, write *coordinationv1.Lease) (lease *coordinationv1.Lease, err error) {
	var silent bool
	f.with(func() {
		switch silent = f.silent; {
		case silent:
		case write != nil && f.conflict:
			f.conflict, err = false, apierrors.NewConflict(coordinationv1.Resource("leases"), write.Name, nil)
		case write != nil:
			f.lease = write.DeepCopy()
		case f.lease == nil:
			err = apierrors.NewNotFound(coordinationv1.Resource("leases"), "")
		}
		lease = f.lease.DeepCopy()
	})
	if silent {
		ctx, cancel := context.WithTimeout(ctx, requestTimeout)
		defer cancel()
		<-ctx.Done()
		return nil, ctx.Err()
	}
	return lease, err
}

func (f *fakeAPI) Get(ctx context.Context, _ string, _ metav1.GetOptions) (*coordinationv1.Lease, error) {
	return f.request(ctx, nil)
}

func (f *fakeAPI) Create(ctx context.Context, l *coordinationv1.Lease, _ metav1.CreateOptions) (*coordinationv1.Lease, error) {
	return f.request(ctx, l)
}

func (f *fakeAPI) Update(ctx context.Context, l *coordinationv1.Lease, _ metav1.UpdateOptions) (*coordinationv1.Lease, error) {
	return f.request(ctx, l)
}

type fakeServices struct {
	coreclient.ServiceInterface

	api *fakeAPI
}

func (f fakeServices) Get(context.Context, string, metav1.GetOptions) (s *corev1.Service, _ error) {
	f.api.with(func() { s = f.api.service })
	return s, nil
}

func (f fakeServices) UpdateStatus(_ context.Context, s *corev1.Service, _ metav1.UpdateOptions) (*corev1.Service, error) {
	f.api.with(func() { f.api.service = s })
	return s, nil
}

// bench is a manager on the node "west", with kube-vip's default timers.
type bench struct {
	*manager

	t      *testing.T
	server *fakeAPI
	nic    *fakeLink
}

func newBench(t *testing.T, defect sabotage) bench {
	t.Helper()
	cfg := defaults()
	cfg.sabotage = defect
	server, nic := &fakeAPI{service: newFixture().service}, &fakeLink{start: time.Now()}
	return bench{newManager(cfg, clients{leases: server, services: server}, nic), t, server, nic}
}

// after lets time pass, and checks the Lease, as namespace/name=holder, and the addresses on the link.
func (b bench) after(d time.Duration, when, lease string, addresses ...string) {
	b.t.Helper()
	time.Sleep(d)
	synctest.Wait()
	got := ""
	b.server.with(func() {
		if l := b.server.lease; l != nil {
			got = l.Namespace + "/" + l.Name + "=" + *l.Spec.HolderIdentity
		}
	})
	b.vips.mu.Lock()
	defer b.vips.mu.Unlock()
	if got != lease || !slices.Equal(b.nic.addresses, addrs(addresses...)) {
		b.t.Fatalf("%s: got %q and %v, want %q and %v", when, got, b.nic.addresses, lease, addresses)
	}
}

// runControlPlane starts the manager. The channel is closed when it has exited.
func (b bench) runControlPlane(ctx context.Context) <-chan struct{} {
	b.cfg.services, b.cfg.controlPlane = false, addrs(vip)[0]
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		if err := b.run(ctx); err != nil {
			b.t.Error(err)
		}
	}()
	return exited
}

func TestControlPlaneFromStartToLoss(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const lease = "kube-system/plndr-cp-lock="
		b := newBench(t, sound)
		b.nic.addresses = addrs(vip)
		b.server.lease = &coordinationv1.Lease{
			ObjectMeta: metav1.ObjectMeta{Namespace: "kube-system", Name: "plndr-cp-lock"},
			Spec:       coordinationv1.LeaseSpec{HolderIdentity: new("east"), LeaseDurationSeconds: new(int32(15))},
		}
		exited := b.runControlPlane(t.Context())
		b.after(0, "a follower that found a leftover", lease+"east")
		b.after(20*time.Second, "after the expiry", lease+"west", vip)

		b.server.with(func() { b.server.silent = true })
		b.after(19*time.Second, "while the release times out", lease+"west", vip)
		b.after(3*time.Second, "after the loss", lease+"west")
		<-exited
		if first := b.nic.frames[0].at; first < 15*time.Second || first%b.cfg.arpInterval != 0 {
			t.Errorf("the first ARP went out at %s, want a tick after the takeover", first)
		}
	})
}

func TestGracefulStop(t *testing.T) {
	for name, test := range map[string]struct {
		silent, conflict bool
		holder           string
	}{
		"releases":                       {},
		"does not wait for the release":  {silent: true, holder: "west"},
		"does not try the release again": {conflict: true, holder: "west"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				b := newBench(t, sound)
				ctx, stop := context.WithCancel(t.Context())
				exited := b.runControlPlane(ctx)
				b.after(time.Second, "leading", "kube-system/plndr-cp-lock=west", vip)
				b.server.with(func() { b.server.silent, b.server.conflict = test.silent, test.conflict })
				stop()
				b.after(0, "stopped", "kube-system/plndr-cp-lock="+test.holder)
				<-exited
			})
		})
	}
}

func TestElectionPerService(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const lease, moved = "lab/kubevip-web=", "192.0.2.2"
		b := newBench(t, sound)
		web := b.server.service
		races := candidacies{manager: b.manager, group: &errgroup.Group{}}
		races.update(t.Context(), nil)
		b.after(time.Minute, "without an endpoint", "")

		races.update(t.Context(), []claim{{web, addrs(vip)}})
		b.after(0, "with an endpoint", lease+"west", vip)
		if ingress := b.server.service.Status.LoadBalancer.Ingress; len(ingress) != 1 || ingress[0].IP != vip {
			t.Errorf("the status has %v, want %s", ingress, vip)
		}

		b.server.with(func() { b.server.silent = true })
		b.after(23*time.Second, "after the loss", lease+"west")
		b.server.with(func() { b.server.silent = false })
		b.after(15*time.Second, "after the heal", lease+"west", vip)

		races.update(t.Context(), nil)
		races.update(t.Context(), []claim{{web, addrs(vip)}})
		b.after(0, "after the endpoint came back", lease+"west", vip)

		races.update(t.Context(), []claim{{web, addrs(moved)}})
		b.after(0, "with another address", lease+"west", moved)
		races.update(t.Context(), nil)
		b.after(0, "after the Service went", lease)
		if err := races.group.Wait(); err != nil {
			t.Error(err)
		}
	})
}

func TestControlPlaneAsksItsOwnAPIServer(t *testing.T) {
	cfg := defaults()
	cfg.kubeconfig = filepath.Join(t.TempDir(), "admin.conf")
	const text = `{"current-context": "c", "contexts": [{"name": "c", "context": {"cluster": "c"}}],
		"clusters": [{"name": "c", "cluster": {"server": "https://192.0.2.1:6443"}}]}`
	if err := os.WriteFile(cfg.kubeconfig, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"https://192.0.2.1:6443", "https://kubernetes:6443"} {
		if got, err := restConfig(cfg); err != nil || got.Host != want {
			t.Errorf("got %v, %v; want %s", got, err, want)
		}
		cfg.controlPlane = addrs(vip)[0]
	}
}
