// Package v1alpha1 holds the anywhere.eks.amazonaws.com API: Kubernetes clusters,
// and the datacenters, machines, identity providers and repositories that they name.
//
// +kubebuilder:object:generate=true
// +groupName=anywhere.eks.amazonaws.com
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is the API group and version of these types.
var GroupVersion = schema.GroupVersion{Group: "anywhere.eks.amazonaws.com", Version: "v1alpha1"}

// AddToScheme registers these types.
func AddToScheme(s *runtime.Scheme) error {
	s.AddKnownTypes(GroupVersion,
		&AWSDatacenterConfig{}, &AWSDatacenterConfigList{},
		&AWSIamConfig{}, &AWSIamConfigList{},
		&CloudStackDatacenterConfig{}, &CloudStackDatacenterConfigList{},
		&CloudStackMachineConfig{}, &CloudStackMachineConfigList{},
		&Cluster{}, &ClusterList{},
		&ControlPlaneUpgrade{}, &ControlPlaneUpgradeList{},
		&DockerDatacenterConfig{}, &DockerDatacenterConfigList{},
		&FluxConfig{}, &FluxConfigList{},
		&GitOpsConfig{}, &GitOpsConfigList{},
		&MachineDeploymentUpgrade{}, &MachineDeploymentUpgradeList{},
		&NodeUpgrade{}, &NodeUpgradeList{},
		&NutanixDatacenterConfig{}, &NutanixDatacenterConfigList{},
		&NutanixMachineConfig{}, &NutanixMachineConfigList{},
		&OIDCConfig{}, &OIDCConfigList{},
		&SnowDatacenterConfig{}, &SnowDatacenterConfigList{},
		&SnowIPPool{}, &SnowIPPoolList{},
		&SnowMachineConfig{}, &SnowMachineConfigList{},
		&TinkerbellDatacenterConfig{}, &TinkerbellDatacenterConfigList{},
		&TinkerbellMachineConfig{}, &TinkerbellMachineConfigList{},
		&TinkerbellTemplateConfig{}, &TinkerbellTemplateConfigList{},
		&VSphereDatacenterConfig{}, &VSphereDatacenterConfigList{},
		&VSphereMachineConfig{}, &VSphereMachineConfigList{},
	)
	metav1.AddToGroupVersion(s, GroupVersion)
	return nil
}
