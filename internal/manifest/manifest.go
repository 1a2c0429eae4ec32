// Package manifest gives rendered objects their identity, and decodes those that mean machines.
package manifest

import (
	"cmp"

	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/json"

	baremetal "github.com/metalsync/metalsync/api/baremetal/v1beta1"
	metalsync "github.com/metalsync/metalsync/api/metalsync/v1alpha1"
	"github.com/metalsync/metalsync/render"
)

// The kinds that get special treatment.
var (
	HostKind      = schema.GroupKind{Group: metal3.GroupVersion.Group, Kind: "BareMetalHost"}
	SetKind       = schema.GroupKind{Group: baremetal.GroupVersion.Group, Kind: baremetal.OpenStackBaremetalSetKind}
	ServerKind    = schema.GroupKind{Group: baremetal.GroupVersion.Group, Kind: "OpenStackProvisionServer"}
	SyncKind      = schema.GroupKind{Group: metalsync.GroupVersion.Group, Kind: "GitSync"}
	SecretKind    = schema.GroupKind{Kind: "Secret"}
	ConfigMapKind = schema.GroupKind{Kind: "ConfigMap"}
	NamespaceKind = schema.GroupKind{Kind: "Namespace"}
	CRDKind       = schema.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}
)

// ID identifies an object whatever its API version and its file.
type ID struct {
	schema.GroupKind
	types.NamespacedName
}

// IDOf returns the identity of the named object of a kind.
func IDOf(kind schema.GroupKind, key types.NamespacedName) ID {
	return ID{GroupKind: kind, NamespacedName: key}
}

func (id ID) String() string {
	if id.Namespace == "" {
		return id.Kind + " " + id.Name
	}
	return id.Kind + " " + id.Namespace + "/" + id.Name
}

// Compare orders identities by kind, then namespace, then name.
func (id ID) Compare(other ID) int {
	return cmp.Or(cmp.Compare(id.Kind, other.Kind), cmp.Compare(id.Group, other.Group),
		cmp.Compare(id.Namespace, other.Namespace), cmp.Compare(id.Name, other.Name))
}

// Object is one rendered object. It is immutable, and stays the same pointer
// from commit to commit while its content does, so results can be kept by pointer.
type Object struct {
	ID      ID
	Version string
	Source  *render.Object

	// Host is set for a BareMetalHost that decodes.
	Host *metal3.BareMetalHost
	// Declared is fleet.Declared of a host.
	Declared []string
	// Set is set for an OpenStackBaremetalSet that decodes.
	Set *baremetal.OpenStackBaremetalSet
}

// Fields returns a fresh decoded copy of the object.
func (o *Object) Fields() map[string]any {
	var fields map[string]any
	_ = json.Unmarshal(o.Source.JSON, &fields) // The renderer wrote it.
	return fields
}

// Problem returns a problem at the object's place in the repository.
func (o *Object) Problem(message, remedy string) render.Problem {
	return render.Problem{File: o.Source.File, Line: o.Source.Line, Message: o.ID.String() + ": " + message, Remedy: remedy}
}

// Manifests is everything that one folder of one commit asks for.
type Manifests struct {
	// Objects is in the renderer's order.
	Objects []*Object
	ByID    map[ID]*Object
	// Hosts and Sets are the objects whose Host or Set is present.
	Hosts, Sets []*Object
}

// Get returns the named object, or nil. Nil Manifests have no objects.
func (m *Manifests) Get(kind schema.GroupKind, key types.NamespacedName) *Object {
	if m == nil {
		return nil
	}
	return m.ByID[IDOf(kind, key)]
}
