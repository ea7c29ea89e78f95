package kube

import (
	"bytes"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/value"
)

const (
	// ownerLabel says which resource an object was applied for.
	ownerLabel = "vlab/owner"
	// createdAnnotation says that there was no such object before vlab applied it.
	createdAnnotation = "vlab/created"
	// caretaker is the field manager of writes to objects that are not vlab's.
	caretaker = "vlab-caretaker"
)

// Owner returns the [Bundle.Owner] that the object was applied for, if any.
func (l Live) Owner() string { return l.GetLabels()[ownerLabel] }

func (l Live) markCreated() {
	Document{Unstructured: l.Unstructured}.Put("true", "metadata", "annotations", createdAnnotation)
}

// Applied reports whether vlab applied an object, and not someone who made it again in its place.
func Applied(object metav1.Object) bool {
	return slices.ContainsFunc(object.GetManagedFields(), isApply)
}

// isApply leaves out vlab's plain updates, such as those to a node's labels.
func isApply(entry metav1.ManagedFieldsEntry) bool {
	return entry.Manager == manager && entry.Operation == metav1.ManagedFieldsOperationApply
}

func (l Live) applyEntry() (entry metav1.ManagedFieldsEntry) {
	entries := l.GetManagedFields()
	if i := slices.IndexFunc(entries, isApply); i >= 0 {
		entry = entries[i]
	}
	return entry
}

// AppliedAt returns when an apply last changed the object, in whole seconds of the cluster's clock.
func (l Live) AppliedAt() (at time.Time) {
	if entry := l.applyEntry(); entry.Time != nil {
		at = entry.Time.Time
	}
	return at
}

func fieldsOf(entry metav1.ManagedFieldsEntry) *fieldpath.Set {
	fields := fieldpath.NewSet()
	if entry.FieldsV1 != nil {
		_ = fields.FromJSON(bytes.NewReader(entry.FieldsV1.GetRawBytes())) // the API server wrote it
	}
	return fields
}

// releases reports whether an apply, of which there is a preview, gives up a field that vlab has set.
func releases(live, preview Live) bool {
	before, after := live.applyEntry(), preview.applyEntry()
	return before.APIVersion != after.APIVersion || !fieldsOf(before).Difference(fieldsOf(after)).Empty()
}

// predatesApply tells from its managers whether someone else made an object that bears no mark of
// that, as in a cluster from version 0.1.0.
func (l Live) predatesApply() bool {
	// A request's managers are stamped a moment before its object is.
	created := l.GetCreationTimestamp().Time
	return slices.ContainsFunc(l.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
		switch {
		case isApply(entry) || entry.Subresource != "":
			return false
		// vlab's own objects have a label from the start.
		case entry.Manager == "before-first-apply" || fieldsOf(entry).Has(fieldpath.MakePathOrDie("metadata", "labels")):
			return true
		default:
			return entry.Time != nil && !entry.Time.After(created) && l.AppliedAt().After(created)
		}
	})
}

// applied returns the object with only the fields that vlab has set.
func (l Live) applied() Live { return l.only(fieldsOf(l.applyEntry())) }

// only returns a copy of the object with its name and those of the fields that it has.
func (l Live) only(fields *fieldpath.Set) Live {
	picked, _ := pick(l.DeepCopy().Object, fields).(map[string]any)
	part := Live{&unstructured.Unstructured{Object: picked}, l.Path}
	part.SetGroupVersionKind(l.GroupVersionKind())
	part.SetNamespace(l.GetNamespace())
	part.SetName(l.GetName())
	return part
}

// pick needs no schema, and so suits custom resources: a set of fields names the keys of its lists.
func pick(from any, fields *fieldpath.Set) any {
	part := func(step fieldpath.PathElement, whole any) (any, bool) {
		if inner, ok := fields.Children.Get(step); ok {
			return pick(whole, inner), true
		}
		return whole, fields.Members.Has(step)
	}
	switch from := from.(type) {
	case map[string]any:
		picked := map[string]any{}
		for name, field := range from {
			if kept, ok := part(fieldpath.FieldNameElement(name), field); ok {
				picked[name] = kept
			}
		}
		return picked
	case []any:
		picked := []any{}
		steps := slices.AppendSeq(slices.Collect(fields.Members.All()), fields.Children.All())
		for _, item := range from {
			i := slices.IndexFunc(steps, func(step fieldpath.PathElement) bool { return selects(step, item) })
			if i < 0 {
				continue
			}
			kept, _ := part(steps[i], item)
			if entry, ok := kept.(map[string]any); ok && steps[i].Key != nil {
				for _, key := range *steps[i].Key {
					entry[key.Name] = key.Value.Unstructured()
				}
			}
			picked = append(picked, kept)
		}
		return picked
	}
	return from
}

// selects reports whether a step into a list leads to an item.
func selects(step fieldpath.PathElement, item any) bool {
	if step.Value != nil {
		return value.Equals(*step.Value, value.NewValueInterface(item))
	}
	entry, _ := item.(map[string]any)
	return step.Key != nil && !slices.ContainsFunc(*step.Key, func(key value.Field) bool {
		return !value.Equals(key.Value, value.NewValueInterface(entry[key.Name]))
	})
}
