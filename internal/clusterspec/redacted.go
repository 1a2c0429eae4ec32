package clusterspec

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	anywhere "github.com/metalsync/metalsync/api/anywhere/v1alpha1"
	"github.com/metalsync/metalsync/internal/redact"
)

// Redacted returns a copy that is fit to be stored. A value that may hold a secret is dropped
// if no machine is built from it, and otherwise ends in a digest, so that a change still shows.
func (s *Spec) Redacted() *Spec {
	h := hider(s.Cluster.Namespace + "/" + s.Cluster.Name)
	clean := &Spec{Cluster: h.object(s.Cluster).(*anywhere.Cluster), Base: maps.Clone(s.Base)}
	for _, config := range s.Configs {
		clean.Configs = append(clean.Configs, h.object(config))
	}
	return clean
}

// hider is the salt of the digests.
type hider string

func (h hider) object(o Object) Object {
	clean := New(KindOf(o))
	utilruntime.Must(runtime.DefaultUnstructuredConverter.FromUnstructured(map[string]any{"spec": h.urls(fieldsOf(o)["spec"])}, clean))
	clean.GetObjectKind().SetGroupVersionKind(o.GetObjectKind().GroupVersionKind())
	clean.SetNamespace(o.GetNamespace())
	clean.SetName(o.GetName())
	annotations := maps.Clone(o.GetAnnotations())
	maps.DeleteFunc(annotations, func(key, _ string) bool { return !strings.HasPrefix(key, anywhere.GroupVersion.Group+"/") })
	if len(annotations) > 0 {
		clean.SetAnnotations(annotations)
	}
	switch clean := clean.(type) {
	case *anywhere.Cluster:
		h.cluster(&clean.Spec)
	case *anywhere.TinkerbellTemplateConfig:
		for _, task := range clean.Spec.Template.Tasks {
			h.values(task.Environment)
			for _, action := range task.Actions {
				h.values(action.Environment)
				for _, words := range [][]string{action.Command, action.OnFailure, action.OnTimeout} {
					for i, word := range words {
						words[i] = h.hide(word, redact.Mask)
					}
				}
			}
		}
	}
	return clean
}

func (h hider) cluster(spec *anywhere.ClusterSpec) {
	spec.LicenseToken, spec.Packages = "", nil
	if cni := spec.ClusterNetwork.CNIConfig; cni != nil && cni.Cilium != nil {
		cni.Cilium.HelmValues = nil
	}
	if proxy := spec.ProxyConfiguration; proxy != nil {
		proxy.HTTPProxy = h.hide(proxy.HTTPProxy, redact.Address(proxy.HTTPProxy))
		proxy.HTTPSProxy = h.hide(proxy.HTTPSProxy, redact.Address(proxy.HTTPSProxy))
	}
	h.values(spec.ControlPlaneConfiguration.APIServerExtraArgs)
}

func (h hider) urls(value any) any {
	switch value := value.(type) {
	case string:
		return h.hide(value, redact.URLs(value))
	case []any:
		for i := range value {
			value[i] = h.urls(value[i])
		}
	case map[string]any:
		for key := range value {
			value[key] = h.urls(value[key])
		}
	}
	return value
}

func (h hider) values(m map[string]string) {
	for key, value := range m {
		m[key] = h.hide(value, redact.Mask)
	}
}

var hidden = regexp.MustCompile(`#redacted-[0-9a-f]{8}$`)

// hide returns what may be shown of a value. Hiding twice is the same as hiding once.
func (h hider) hide(value, shown string) string {
	digest := hidden.FindString(value)
	if digest == "" {
		if shown == value {
			return value
		}
		sum := sha256.Sum256([]byte(string(h) + value))
		digest = fmt.Sprintf("#redacted-%x", sum[:4])
	}
	return hidden.ReplaceAllString(shown, "") + digest
}

func fieldsOf(o Object) map[string]any {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(o)
	utilruntime.Must(err) // Only the kinds of New come here.
	return fields
}
