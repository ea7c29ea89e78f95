package kube

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
)

// FaultManager is the field manager of what faults change.
const FaultManager = "vlab-fault"

// Controller has the fields that decide how a Deployment, a DaemonSet or a StatefulSet rolls.
type Controller struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	Spec struct {
		Replicas       *int                   `json:"replicas"`
		Paused         bool                   `json:"paused"`
		Selector       *metav1.LabelSelector  `json:"selector"`
		Template       corev1.PodTemplateSpec `json:"template"`
		UpdateStrategy struct {
			Type          string `json:"type"`
			RollingUpdate struct {
				Partition int `json:"partition"`
			} `json:"rollingUpdate"`
		} `json:"updateStrategy"`
	} `json:"spec"`
}

// String names it for a message.
func (c Controller) String() string { return c.Kind + " " + c.Namespace + "/" + c.Name }

func controllerPath(kind string, name Name) string {
	return "/apis/apps/v1/namespaces/" + name.Namespace + "/" + strings.ToLower(kind) + "s/" + name.Name
}

// Controller returns the one of a kind and a name. See [Missing].
func (c *Client) Controller(ctx context.Context, kind string, name Name) (found Controller, err error) {
	live, err := c.Get(ctx, controllerPath(kind, name))
	if err == nil {
		err = runtime.DefaultUnstructuredConverter.FromUnstructured(live.Object, &found)
	}
	return found, err
}

// Revise changes a controller by a strategic merge patch.
func (c *Client) Revise(ctx context.Context, controller Controller, patch string) error {
	return c.patchController(ctx, controller.Kind, Name{Namespace: controller.Namespace, Name: controller.Name}, patch)
}

// Scale sets the number of a Deployment's replicas.
func (c *Client) Scale(ctx context.Context, deployment Name, replicas int) error {
	return c.patchController(ctx, "Deployment", deployment, fmt.Sprintf(`{"spec":{"replicas":%d}}`, replicas))
}

func (c *Client) patchController(ctx context.Context, kind string, name Name, patch string) error {
	return c.request(http.MethodPatch, controllerPath(kind, name)).SetHeader("Content-Type", string(types.StrategicMergePatchType)).
		Param("fieldManager", FaultManager).Body([]byte(patch)).Do(ctx).Error()
}
