// Package v1alpha1 holds the metalsync.io API.
//
// +kubebuilder:object:generate=true
// +groupName=metalsync.io
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is the API group and version of these types.
var GroupVersion = schema.GroupVersion{Group: "metalsync.io", Version: "v1alpha1"}

// AddToScheme registers these types.
func AddToScheme(s *runtime.Scheme) error {
	s.AddKnownTypes(GroupVersion, &GitSync{}, &GitSyncList{}, &VersionCatalog{}, &VersionCatalogList{},
		&Metal3DatacenterConfig{}, &Metal3DatacenterConfigList{}, &Metal3MachineConfig{}, &Metal3MachineConfigList{})
	metav1.AddToGroupVersion(s, GroupVersion)
	return nil
}
