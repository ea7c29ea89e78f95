package session

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"vlab/internal/agent"
	"vlab/internal/experiment"
	"vlab/internal/images"
	"vlab/internal/kube"
	"vlab/internal/wait"
	"vlab/internal/workload"
)

const clientContainer = "vlab-client"

// podClients returns those that have a pod.
func podClients(e experiment.Experiment) []experiment.Client {
	return slices.DeleteFunc(e.EachClient(), func(c experiment.Client) bool { return !c.Group.InPods() })
}

// clientPod returns the pod of one of so many clients. It stays on its node whatever becomes of that, and meets the pod
// security standard "restricted". Its user is none that a mesh exempts from its rules.
func clientPod(e experiment.Experiment, c experiment.Client, clients int) *corev1.Pod {
	const user, volume = 65532, "vlab"
	pods, name := c.Group.Pods, strings.NewReplacer(".", "-", "_", "-").Replace(c.Name)
	labels := map[string]string{kube.ClientLabel: c.Name}
	maps.Copy(labels, pods.Labels)
	// The request is the weight that keeps a client on schedule. However many there are, they must fit on a small node.
	cpu := resource.NewMilliQuantity(int64(min(100, 500*len(c.Group.Nodes)/clients)), resource.DecimalSI)
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{GenerateName: "vlab-" + name + "-", Namespace: pods.Namespace, Labels: labels, Annotations: pods.Annotations},
		Spec: corev1.PodSpec{
			NodeName: e.Cluster.Container(c.Node), Tolerations: []corev1.Toleration{{Operator: corev1.TolerationOpExists}},
			ServiceAccountName: pods.ServiceAccount, EnableServiceLinks: new(false), TerminationGracePeriodSeconds: new(int64(1)),
			SecurityContext: &corev1.PodSecurityContext{SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault}},
			Volumes:         []corev1.Volume{{Name: volume, VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}}},
			Containers: []corev1.Container{{
				Name: clientContainer, Image: images.Agent().Tag(), ImagePullPolicy: corev1.PullNever, Args: []string{agent.PodRole},
				VolumeMounts: []corev1.VolumeMount{{Name: volume, MountPath: agent.SocketDir}},
				Resources:    corev1.ResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceCPU: *cpu}},
				SecurityContext: &corev1.SecurityContext{
					RunAsUser: new(int64(user)), RunAsGroup: new(int64(user)), RunAsNonRoot: new(true), AllowPrivilegeEscalation: new(false),
					Capabilities: &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
				},
			}},
		},
	}
}

// createClients makes the clients' pods, and does not wait for them to start.
func (s *session) createClients(ctx context.Context) error {
	s.clients = []*corev1.Pod{}
	clients := podClients(s.e)
	for i, c := range clients {
		wanted := clientPod(s.e, c, len(clients))
		if i == 0 || c.Group.Name != clients[i-1].Group.Name {
			if err := s.awaitAdmission(ctx, c.Group.Pods, wanted); err != nil {
				return err
			}
		}
		pod, err := s.conn.Client.Core.Pods(c.Group.Pods.Namespace).Create(ctx, wanted, metav1.CreateOptions{})
		if err != nil {
			return fmt.Errorf("cannot create a client's pod: %w", err)
		}
		s.clients = append(s.clients, pod)
	}
	return nil
}

// awaitAdmission returns when the API server would take a client's pod, and give it its sidecar.
func (s *session) awaitAdmission(ctx context.Context, pods *experiment.Pods, wanted *corev1.Pod) error {
	if pods.Namespace == workload.Namespace {
		if err := s.conn.Client.EnsureNamespace(ctx, pods.Namespace); err != nil {
			return err
		}
	}
	api := s.conn.Client.Core.Pods(pods.Namespace)
	// A new namespace lacks its service account for a moment, and a new injector takes one to be in force.
	return wait.Poll(ctx, 20*time.Second, "a client's pod to be admitted", func() error {
		pod, err := api.Create(ctx, wanted, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		switch {
		case kube.Missing(err):
			return wait.Hopeless(fmt.Errorf("%s has no namespace %s for the clients: make it with a manifest block", s.e.Cluster.Addr, pods.Namespace))
		case apierrors.IsInvalid(err):
			return wait.Hopeless(fmt.Errorf("a client's pod is refused: %w", err))
		case err != nil:
			return err
		}
		return hasSidecar(pod, "it", pods.Sidecar)
	})
}

// enterClients waits for the clients' pods, and hands them to the fleet. The workload must be deployed.
func (s *session) enterClients(ctx context.Context) error {
	ids, clients := make([]string, len(s.clients)), podClients(s.e)
	var awaited *corev1.Pod
	err := wait.Until(ctx, 2*time.Minute, "the clients' pods", func() error {
		for i, created := range s.clients {
			if awaited = s.conn.View.Pods.Current(created); awaited == nil {
				awaited = created
			}
			running := kube.ContainerIDs(awaited, clientContainer)
			switch err := s.checkClient(awaited, clients[i].Group.Pods.Sidecar); {
			case err != nil:
				return wait.Hopeless(err)
			case !kube.PodReady(awaited) || len(running) == 0:
				return errors.New("one is not ready")
			}
			s.clients[i], ids[i] = awaited, running[0]
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("%w%s", err, s.conn.Client.Describe(ctx, s.conn.View, []*corev1.Pod{awaited}))
	}
	return s.agents.EnterPods(ctx, ids)
}

func (s *session) checkClient(pod *corev1.Pod, sidecar string) error {
	switch {
	case s.workload.IsReplica(pod):
		return fmt.Errorf("the Service %s selects the clients' pods too: give them other labels", s.workload.Name())
	case kube.Broken(pod) || kube.Finished(pod):
		return errors.New("a client's pod does not run")
	}
	return hasSidecar(pod, "a client's pod", sidecar)
}

// renewClients replaces the clients' pods if a container in one has restarted, which clears the kubelet's back-off.
func (s *session) renewClients(ctx context.Context) error {
	restarted := func(pod *corev1.Pod) bool {
		current := s.conn.View.Pods.Current(pod)
		return current == nil || kube.Restarts(current) > kube.Restarts(pod)
	}
	if !slices.ContainsFunc(s.clients, restarted) {
		return nil
	}
	if err := s.agents.LeavePods(ctx); err != nil {
		return err
	}
	err := s.conn.Replace(ctx, restLimit, s.clients...)
	if err == nil {
		err = s.createClients(ctx)
	}
	if err == nil {
		err = s.enterClients(ctx)
	}
	if err != nil {
		// No later run would have clients, so a time-out must not pass for a void run.
		return errors.New("cannot replace the clients' pods: " + err.Error())
	}
	began := s.monitor.Now()
	if err := s.agents.Load(ctx, s.addresses, s.load); err != nil {
		return err
	}
	// Until the new clients have reported, the old ones' successes would pass for rest.
	return wait.Until(ctx, restLimit, "rest", func() error {
		_, err := s.monitor.Steady(began, time.Second)
		return err
	})
}
