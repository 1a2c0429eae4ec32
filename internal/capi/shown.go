package capi

import (
	"cmp"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/metalsync/metalsync/internal/redact"
)

// Shown returns copies of all objects, fit to be printed. Secrets have no data, and
// what the input holds by way of credentials, in a URL or under a telling name, is masked.
func (o *Objects) Shown() (shown []*unstructured.Unstructured) {
	all := []*unstructured.Unstructured{o.Cluster, o.Infrastructure}
	for _, g := range o.Groups {
		all = append(all, g.Owner, g.MachineTemplate, g.BootstrapTemplate, g.HealthCheck)
	}
	for _, object := range slices.Concat(all, o.Others) {
		if object != nil {
			object = object.DeepCopy()
			masked(object.Object)
			shown = append(shown, object)
		}
	}
	for _, secret := range o.Secrets {
		object := &unstructured.Unstructured{Object: map[string]any{"type": cmp.Or(secret.Type, string(corev1.SecretTypeOpaque))}}
		object.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("Secret"))
		object.SetNamespace(o.Cluster.GetNamespace())
		object.SetName(secret.Name)
		shown = append(shown, object)
	}
	return shown
}

const credentialName = `(?i)[\w.-]*(?:passw(?:or)?d|secret|token|(?:access|api)[_-]?key)`

var (
	credentialFlag = regexp.MustCompile(`^` + credentialName + `$`)
	credentialLine = regexp.MustCompile(`(?m)^(\s*` + credentialName + `: )[^|>\n].*`)
)

func masked(value any) any {
	switch value := value.(type) {
	case string:
		return credentialLine.ReplaceAllString(redact.URLs(value), "${1}'"+redact.Mask+"'")
	case []any:
		for i := range value {
			value[i] = masked(value[i])
		}
	case map[string]any:
		for key := range value {
			value[key] = masked(value[key])
		}
		if name, _ := value["name"].(string); value["value"] != nil && credentialFlag.MatchString(name) {
			value["value"] = redact.Mask
		}
	}
	return value
}
