package manifest

import (
	"encoding/base64"
	"fmt"
	"maps"
	"slices"

	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/json"

	baremetal "github.com/metalsync/metalsync/api/baremetal/v1beta1"
	"github.com/metalsync/metalsync/internal/fleet"
	"github.com/metalsync/metalsync/render"
)

// Decoder remembers the objects of its last two calls, so that a commit costs
// only what it changed. It is not safe for concurrent use.
type Decoder struct {
	last, beforeLast map[*render.Object]*Object
}

// Decode returns the manifests, and the problems for which they must not be applied.
func (d *Decoder) Decode(rendered []*render.Object) (*Manifests, []render.Problem) {
	m := &Manifests{Objects: make([]*Object, 0, len(rendered)), ByID: make(map[ID]*Object, len(rendered))}
	seen := make(map[*render.Object]*Object, len(rendered))
	var problems []render.Problem
	for _, source := range rendered {
		o := d.last[source]
		if o == nil {
			o = d.beforeLast[source]
		}
		if o == nil {
			o = decode(source)
		}
		seen[source] = o
		problems = append(problems, o.problems...)
		if first := m.ByID[o.ID]; first != nil {
			problems = append(problems, o.Problem(
				fmt.Sprintf("is also defined at %s:%d", first.Source.File, first.Source.Line), "remove or rename one of them"))
			continue
		}
		m.add(o)
	}
	d.last, d.beforeLast = seen, d.last
	return m, problems
}

func (m *Manifests) add(o *Object) {
	m.Objects = append(m.Objects, o)
	m.ByID[o.ID] = o
	if o.Host != nil {
		m.Hosts = append(m.Hosts, o)
	}
	if o.Set != nil {
		m.Sets = append(m.Sets, o)
	}
}

func decode(source *render.Object) *Object {
	gvk := schema.FromAPIVersionAndKind(source.APIVersion, source.Kind)
	o := &Object{
		ID:      IDOf(gvk.GroupKind(), types.NamespacedName{Namespace: source.Namespace, Name: source.Name}),
		Version: gvk.Version,
		Source:  source,
	}
	// Only the cluster knows the scope of other kinds; apply settles those.
	switch o.ID.GroupKind {
	case NamespaceKind, CRDKind:
		o.ID.Namespace = ""
	case HostKind, SetKind, ServerKind, SyncKind, SecretKind, ConfigMapKind:
		if o.ID.Namespace == "" {
			o.ID.Namespace = metav1.NamespaceDefault
		}
	}
	switch o.ID.GroupKind {
	case HostKind:
		if host := new(metal3.BareMetalHost); o.decodeInto(host) {
			o.Host, o.Declared = host, fleet.Declared(o.Fields())
		}
	case SetKind:
		if set := new(baremetal.OpenStackBaremetalSet); o.decodeInto(set) {
			o.Set = set
		}
	case SecretKind:
		o.problems = unreadableSecretValues(o)
	}
	return o
}

func (o *Object) decodeInto(typed metav1.Object) bool {
	if err := json.Unmarshal(o.Source.JSON, typed); err != nil {
		o.problems = append(o.problems, o.Problem(err.Error(), "give the field a value of the type that its kind's reference shows"))
		return false
	}
	typed.SetNamespace(o.ID.Namespace)
	if len(typed.GetOwnerReferences()) > 0 {
		o.problems = append(o.problems, o.Problem(
			"has ownerReferences, so Kubernetes would delete it, and wipe its disks, whenever that owner is missing",
			"remove metadata.ownerReferences"))
	}
	return true
}

// unreadableSecretValues finds what the API server would refuse by quoting the value.
func unreadableSecretValues(o *Object) []render.Problem {
	fields := o.Fields()
	if _, encrypted := fields["sops"]; encrypted {
		return []render.Problem{o.Problem("is encrypted with SOPS, which metalsync cannot decrypt",
			"create this Secret outside Git")}
	}
	var problems []render.Problem
	for _, section := range []string{"data", "stringData"} {
		values, ok := fields[section].(map[string]any)
		if !ok && fields[section] != nil {
			problems = append(problems, o.Problem(section+" is not a mapping", "write one `key: value` line per value"))
		}
		for _, key := range slices.Sorted(maps.Keys(values)) {
			text, isText := values[key].(string)
			if !isText && values[key] != nil {
				problems = append(problems, o.Problem(section+"."+key+" is not a string", "put the value in quotes"))
			} else if _, err := base64.StdEncoding.DecodeString(text); err != nil && section == "data" {
				problems = append(problems, o.Problem("data."+key+" is not base64", "encode it, or move it to stringData"))
			}
		}
	}
	return problems
}
