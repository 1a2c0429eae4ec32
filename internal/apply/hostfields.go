package apply

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/metalsync/metalsync/internal/fleet"
)

// claimFields are the spec fields that a host's consumer decides.
var claimFields = []string{"online", "image", "customDeploy", "userData", "metaData", "networkData", "automatedCleaningMode"}

// prepareHost drops our own marks, which must not come from Git, and records
// the manifest's requests and declared fields.
func prepareHost(fields map[string]any) {
	annotations, _, _ := unstructured.NestedStringMap(fields, "metadata", "annotations")
	for _, mark := range []string{
		fleet.TokenAnnotation, fleet.ConsentAnnotation, fleet.RetiringAnnotation, fleet.ReleasingAnnotation,
		fleet.GuardedAnnotation, fleet.AddressAnnotation, fleet.CleaningAnnotation, fleet.FormerMACsAnnotation, fleet.PowerAnnotation, fleet.PowerAutoAnnotation, fleet.CommandsAnnotation,
	} {
		setAnnotation(fields, mark, "")
	}
	var requests []string
	for key, value := range annotations {
		if fleet.IsRequest(key, value) {
			requests = append(requests, fleet.RequestID(key, value))
		}
	}
	slices.Sort(requests)
	setAnnotation(fields, fleet.RequestsAnnotation, strings.Join(requests, ","))
	declare(fields)
}

// hostFields returns the manifest, less what is not Git's to decide now.
func (t *target) hostFields(live *record) string {
	if !live.claimed && !live.overridden && t.fields == live.fields {
		return t.fields
	}
	fields, managed := decode(t.fields), decode(live.fields)
	// keep leaves a field as it is. Omitting one that we still manage would remove it.
	keep := func(path ...string) {
		if value, ok, _ := unstructured.NestedFieldNoCopy(managed, path...); ok {
			_ = unstructured.SetNestedField(fields, value, path...)
		} else {
			unstructured.RemoveNestedField(fields, path...)
		}
	}

	keep("metadata", "annotations", fleet.TokenAnnotation)
	passedOn, _, _ := unstructured.NestedString(managed, "metadata", "annotations", fleet.RequestsAnnotation)
	for key, value := range t.Host.Annotations {
		if fleet.IsRequest(key, value) && strings.Contains(passedOn, fleet.RequestID(key, value)) {
			keep("metadata", "annotations", key)
		}
	}

	claimIsOurs := slices.Contains(fleet.Declared(managed), "consumerRef")
	if withdrawn := claimIsOurs && t.Host.Spec.ConsumerRef == nil; live.claimed && !withdrawn {
		for _, field := range claimFields {
			keep("spec", field)
		}
		if !claimIsOurs {
			keep("spec", "consumerRef")
		}
		for _, label := range claimLabels(fields, managed) {
			keep("metadata", "labels", label)
		}
		keep("metadata", "annotations", fleet.PowerAutoAnnotation)
	} else if live.overridden {
		keep("spec", "online")
		t.deferPower(fields)
	}
	declare(fields)
	dropEmptyAnnotations(fields)
	return encode(fields)
}

// claimLabels returns the labels in the manifests that bind a host to a set's entry.
func claimLabels(manifests ...map[string]any) []string {
	var keys []string
	for _, fields := range manifests {
		labels, _, _ := unstructured.NestedMap(fields, "metadata", "labels")
		for key := range labels {
			if strings.HasSuffix(key, fleet.HostnameLabel("")) || strings.HasPrefix(key, "openstackbaremetalset.openstack.org/") {
				keys = append(keys, key)
			}
		}
	}
	return keys
}

func declare(fields map[string]any) {
	setAnnotation(fields, fleet.DeclaredAnnotation, strings.Join(fleet.Declared(fields), ","))
}

// setAnnotation sets an annotation, or removes it if the value is empty.
func setAnnotation(fields map[string]any, key, value string) {
	if value == "" {
		unstructured.RemoveNestedField(fields, "metadata", "annotations", key)
	} else {
		_ = unstructured.SetNestedField(fields, value, "metadata", "annotations", key)
	}
}
