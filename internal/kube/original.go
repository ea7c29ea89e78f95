package kube

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	core "k8s.io/client-go/applyconfigurations/core/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
)

// original is an object as it was before vlab adopted it. It is kept in a Secret in the cluster, for
// it may be a Secret itself, and is of no use once the cluster is gone.
type original struct {
	Live
	// whole is false if version 0.1.0 adopted the object, which kept nothing. Only its name is known.
	whole bool
}

const (
	// adopterLabel is on the Secret, and has the [Bundle.Owner].
	adopterLabel       = "vlab/adopter"
	pathKey, objectKey = "path", "object.json.gz"

	noOriginal = "vlab 0.1.0 took this object over and kept no copy of it. Make the cluster anew with vlab apply -replace"
)

func secretName(l Live) string { return "vlab-original-" + Digest(l.key())[:20] }

// adopt returns the original of an object that is about to be applied, or nil if vlab is its creator.
// It keeps the original before anything is written. An object without a UID is one that is missing.
func (c *Client) adopt(ctx context.Context, live Live, owner string) (o *original, err error) {
	if live.GetUID() != "" && !Applied(live) && live.Owner() != owner {
		o = &original{live, true}
	} else if o, err = c.originalOf(ctx, live); err != nil || o == nil || !o.whole {
		return o, err
	}
	var packed bytes.Buffer // a Secret holds no more than a ConfigMap, which grows as JSON
	zip := gzip.NewWriter(&packed)
	if err := errors.Join(json.NewEncoder(zip).Encode(o.Object), zip.Close()); err != nil {
		return nil, err
	}
	secret := core.Secret(secretName(live), metav1.NamespaceSystem).WithLabels(map[string]string{adopterLabel: owner}).
		WithData(map[string][]byte{pathKey: []byte(o.Path), objectKey: packed.Bytes()})
	if _, err := c.Core.Secrets(metav1.NamespaceSystem).Apply(ctx, secret, Apply()); err != nil {
		return nil, fmt.Errorf("cannot keep a copy of it: %w", err)
	}
	return o, nil
}

// originalOf returns nil for an object that vlab created.
func (c *Client) originalOf(ctx context.Context, live Live) (*original, error) {
	if live.GetAnnotations()[createdAnnotation] != "" {
		return nil, nil
	}
	secret, err := c.Core.Secrets(metav1.NamespaceSystem).Get(ctx, secretName(live), metav1.GetOptions{})
	switch {
	case err == nil:
		return readOriginal(secret)
	case !Missing(err):
		return nil, err
	case Applied(live) && live.predatesApply():
		name := live.only(fieldpath.NewSet())
		name.SetUID(live.GetUID())
		return &original{Live: name}, nil
	}
	return nil, nil
}

// originals returns those that are kept for an owner.
func (c *Client) originals(ctx context.Context, owner string) (all []*original, err error) {
	secrets, err := c.Core.Secrets(metav1.NamespaceSystem).List(ctx, metav1.ListOptions{LabelSelector: adopterLabel + "=" + owner})
	if err != nil {
		return nil, err
	}
	for i := range secrets.Items {
		o, err := readOriginal(&secrets.Items[i])
		if err != nil {
			return nil, err
		}
		all = append(all, o)
	}
	return all, nil
}

func readOriginal(secret *corev1.Secret) (*original, error) {
	o := &original{Live{&unstructured.Unstructured{}, string(secret.Data[pathKey])}, true}
	zip, err := gzip.NewReader(bytes.NewReader(secret.Data[objectKey]))
	if err == nil {
		err = json.NewDecoder(zip).Decode(o.Unstructured)
	}
	if err != nil {
		return nil, fmt.Errorf("the copy of an adopted object in the Secret %s/%s is damaged. Make the cluster anew with vlab apply -replace", secret.Namespace, secret.Name)
	}
	return o, nil
}

func (c *Client) forget(ctx context.Context, o *original) error {
	return Delete(ctx, c.Core.Secrets(metav1.NamespaceSystem), secretName(o.Live))
}
