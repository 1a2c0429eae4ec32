package baremetalset

import (
	"cmp"
	"strings"

	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	baremetal "github.com/metalsync/metalsync/api/baremetal/v1beta1"
	"github.com/metalsync/metalsync/internal/cloudinit"
)

// dataKind is one of the two cloud-init documents, and the key that holds it in a Secret.
type dataKind string

const (
	userData    dataKind = "userData"
	networkData dataKind = "networkData"
)

var dataKinds = []dataKind{userData, networkData}

// prefix is followed by the hostname or, in the first generation of the API, by the host's name.
func (k dataKind) prefix(set *baremetal.OpenStackBaremetalSet) string {
	return set.Name + "-cloudinit-" + strings.ToLower(string(k)) + "-"
}

// own returns the user's Secret that replaces the generated one, or nil.
func (k dataKind) own(set *baremetal.OpenStackBaremetalSet, hostname string) *corev1.SecretReference {
	if k == userData {
		return set.EffectiveEntry(hostname).UserData
	}
	return set.EffectiveEntry(hostname).NetworkData
}

// secretFor returns the name of the Secret that a host claimed now would get.
func (k dataKind) secretFor(set *baremetal.OpenStackBaremetalSet, hostname string) string {
	if ref := k.own(set, hostname); ref != nil {
		return ref.Name
	}
	return k.prefix(set) + hostname
}

// secretOn returns the Secret that a host has. The name is empty if it has none.
func (k dataKind) secretOn(host *metal3.BareMetalHost) types.NamespacedName {
	ref := host.Spec.NetworkData
	if k == userData {
		ref = host.Spec.UserData
	}
	if ref == nil {
		return types.NamespacedName{}
	}
	return types.NamespacedName{Namespace: cmp.Or(ref.Namespace, host.Namespace), Name: ref.Name}
}

// generated reports whether both the entry and its host go by a generated Secret.
func (k dataKind) generated(set *baremetal.OpenStackBaremetalSet, c *claim) bool {
	name := k.secretOn(c.host).Name
	return k.own(set, c.hostname) == nil && (name == k.prefix(set)+c.hostname || name == k.prefix(set)+c.host.Name)
}

func (k dataKind) document(set *baremetal.OpenStackBaremetalSet, hostname string, login cloudinit.Login) cloudinit.Document {
	if k == userData {
		return cloudinit.UserData(set, hostname, login)
	}
	return cloudinit.NetworkData(set, hostname)
}

func (k dataKind) labels() map[string]string {
	labels := map[string]string{
		"backup.openstack.org/backup":        "true",
		"backup.openstack.org/restore":       "true",
		"backup.openstack.org/category":      "dataplane",
		"backup.openstack.org/restore-order": "10",
	}
	if k == networkData {
		labels["baremetal.openstack.org/must-gather-secret"] = "yes"
	}
	return labels
}
