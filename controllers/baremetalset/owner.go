package baremetalset

import (
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	baremetal "github.com/metalsync/metalsync/api/baremetal/v1beta1"
	"github.com/metalsync/metalsync/internal/fleet"
)

// Each prefix is followed by name, namespace and uid.
const (
	ownerPrefix = "openstackbaremetalset.openstack.org/"
	// remoteOwnerPrefix stands in for an owner reference across namespaces.
	remoteOwnerPrefix = "openstackbaremetalset.baremetal.openstack.org/"
)

func ownerLabels(prefix string, set *baremetal.OpenStackBaremetalSet) map[string]string {
	return map[string]string{prefix + "name": set.Name, prefix + "namespace": set.Namespace, prefix + "uid": string(set.UID)}
}

// ownerSelector leaves out the UID, which changes when a set is restored.
func ownerSelector(set *baremetal.OpenStackBaremetalSet) client.MatchingLabels {
	return client.MatchingLabels{ownerPrefix + "name": set.Name, ownerPrefix + "namespace": set.Namespace}
}

// ownerOf returns the set that generated an object.
func ownerOf(o metav1.Object) (types.NamespacedName, bool) {
	if ref := metav1.GetControllerOfNoCopy(o); ref != nil {
		return types.NamespacedName{Namespace: o.GetNamespace(), Name: ref.Name}, ref.Kind == baremetal.OpenStackBaremetalSetKind
	}
	for _, prefix := range []string{ownerPrefix, remoteOwnerPrefix} {
		if name := o.GetLabels()[prefix+"name"]; name != "" {
			return types.NamespacedName{Namespace: o.GetLabels()[prefix+"namespace"], Name: name}, true
		}
	}
	return types.NamespacedName{}, false
}

// generatedBy also holds for what an earlier set of the same name generated.
func generatedBy(set *baremetal.OpenStackBaremetalSet, o metav1.Object) bool {
	owner, ok := ownerOf(o)
	return ok && owner == fleet.KeyOf(set)
}

// adopted reports whether own has nothing left to do.
func adopted(set *baremetal.OpenStackBaremetalSet, o metav1.Object) bool {
	return o.GetLabels()[ownerPrefix+"uid"] == string(set.UID) && (o.GetNamespace() != set.Namespace || metav1.IsControlledBy(o, set))
}

func own(set *baremetal.OpenStackBaremetalSet, o metav1.Object) {
	addLabels(o, ownerLabels(ownerPrefix, set))
	if o.GetNamespace() != set.Namespace {
		addLabels(o, ownerLabels(remoteOwnerPrefix, set))
		return
	}
	refs := slices.DeleteFunc(o.GetOwnerReferences(), func(ref metav1.OwnerReference) bool {
		return ref.Kind == baremetal.OpenStackBaremetalSetKind && ref.Name == set.Name
	})
	o.SetOwnerReferences(append(refs, *metav1.NewControllerRef(set, baremetal.GroupVersion.WithKind(baremetal.OpenStackBaremetalSetKind))))
}

func addLabels(o metav1.Object, labels map[string]string) {
	merged := map[string]string{}
	maps.Copy(merged, o.GetLabels())
	maps.Copy(merged, labels)
	o.SetLabels(merged)
}
