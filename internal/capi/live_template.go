package capi

import (
	"reflect"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// NextName returns the name of the template that follows the named one.
func NextName(name string) string {
	stem := strings.TrimRight(name, "0123456789")
	number, err := strconv.ParseUint(name[len(stem):], 10, 63)
	if err != nil {
		return name + "-1"
	}
	return stem + strconv.FormatUint(number+1, 10)
}

// SealedTemplate returns a copy of a wanted template under a name. Its seal leaves out the nodes' labels and taints.
func SealedTemplate(want *unstructured.Unstructured, name string) *unstructured.Unstructured {
	sealed := want.DeepCopy()
	sealed.SetName(name)
	Annotate(sealed, contentAnnotation, liveDigest(withoutNodeMarks(want).Object["spec"], want.GetAnnotations()))
	return sealed
}

// IsSealed reports whether metalsync wrote the object.
func IsSealed(live *unstructured.Unstructured) bool {
	return live.GetAnnotations()[contentAnnotation] != ""
}

// SameSeal reports whether a live template was made from what a sealed one holds. It may have been edited since.
func SameSeal(live, sealed *unstructured.Unstructured) bool {
	return live.GetAnnotations()[contentAnnotation] == sealed.GetAnnotations()[contentAnnotation]
}

// SameTemplate reports whether a live template makes the machines that a sealed one does, labels and taints aside.
func SameTemplate(live, sealed *unstructured.Unstructured) bool {
	have, want := withoutNodeMarks(live), withoutNodeMarks(sealed)
	if IsSealed(live) {
		return SameSeal(live, sealed) && liveCovers(have.Object["spec"], want.Object["spec"])
	}
	Annotate(want, contentAnnotation, "")
	return reflect.DeepEqual(have.Object["spec"], want.Object["spec"]) &&
		liveCovers(liveField(have, "metadata", "annotations"), liveField(want, "metadata", "annotations"))
}

func joinRegistration(field string) []string {
	return []string{"spec", "template", "spec", "joinConfiguration", "nodeRegistration", field}
}

// CopyNodeMarks gives a KubeadmConfigTemplate the node labels and taints of another, and nothing else of it.
func CopyNodeMarks(to, from *unstructured.Unstructured) {
	liveSet(to, liveField(from, joinRegistration("taints")...), joinRegistration("taints")...)
	isLabels := func(item any) bool {
		arg, _ := item.(map[string]any)
		return arg["name"] == "node-labels"
	}
	path := joinRegistration("kubeletExtraArgs")
	args, _ := liveField(to, path...).([]any)
	wanted, _ := liveField(from, path...).([]any)
	at, source := slices.IndexFunc(args, isLabels), slices.IndexFunc(wanted, isLabels)
	switch {
	case at >= 0 && source >= 0:
		args[at] = wanted[source]
	case source >= 0:
		args = slices.Insert(args, min(source, len(args)), wanted[source])
	case at >= 0:
		args = slices.Delete(args, at, at+1)
	}
	liveSet(to, nil, path...)
	if len(args) > 0 {
		liveSet(to, args, path...)
	}
	// Cluster API's schema refuses an empty object.
	for depth := len(path) - 1; depth > 3; depth-- {
		if fields, ok := liveField(to, path[:depth]...).(map[string]any); ok && len(fields) == 0 {
			liveSet(to, nil, path[:depth]...)
		}
	}
}

func withoutNodeMarks(template *unstructured.Unstructured) *unstructured.Unstructured {
	bare := template.DeepCopy()
	CopyNodeMarks(bare, &unstructured.Unstructured{})
	return bare
}
