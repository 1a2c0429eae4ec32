// Package v1beta1 holds the baremetal.openstack.org API: sets of machines, and
// the servers that hand them their image. It has the fields of both published
// generations of that API, so files written for either apply unchanged.
//
// +kubebuilder:object:generate=true
// +groupName=baremetal.openstack.org
package v1beta1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is the API group and version of these types.
var GroupVersion = schema.GroupVersion{Group: "baremetal.openstack.org", Version: "v1beta1"}

// AddToScheme registers these types.
func AddToScheme(s *runtime.Scheme) error {
	s.AddKnownTypes(GroupVersion,
		&OpenStackBaremetalSet{}, &OpenStackBaremetalSetList{},
		&OpenStackProvisionServer{}, &OpenStackProvisionServerList{})
	metav1.AddToGroupVersion(s, GroupVersion)
	return nil
}
