package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

type CloneMode string

// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
type VSphereDatacenterConfig struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Spec              VSphereDatacenterConfigSpec   `json:"spec,omitempty"`
	Status            VSphereDatacenterConfigStatus `json:"status,omitempty"`
}

// +kubebuilder:object:root=true
type VSphereDatacenterConfigList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []VSphereDatacenterConfig `json:"items"`
}

type VSphereDatacenterConfigSpec struct {
	Datacenter     string                 `json:"datacenter"`
	Network        string                 `json:"network"`
	Server         string                 `json:"server"`
	Thumbprint     string                 `json:"thumbprint,omitempty"`
	Insecure       bool                   `json:"insecure,omitempty"`
	FailureDomains []VSphereFailureDomain `json:"failureDomains,omitempty"`
}

type VSphereDatacenterConfigStatus struct {
	SpecValid          bool    `json:"specValid,omitempty"`
	ObservedGeneration int64   `json:"observedGeneration,omitempty"`
	FailureMessage     *string `json:"failureMessage,omitempty"`
}

// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
type VSphereMachineConfig struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Spec              VSphereMachineConfigSpec   `json:"spec,omitempty"`
	Status            VSphereMachineConfigStatus `json:"status,omitempty"`
}

// +kubebuilder:object:root=true
type VSphereMachineConfigList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []VSphereMachineConfig `json:"items"`
}

type VSphereMachineConfigSpec struct {
	DiskGiB             int                  `json:"diskGiB,omitempty"`
	Datastore           string               `json:"datastore,omitempty"`
	Folder              string               `json:"folder,omitempty"`
	NumCPUs             int                  `json:"numCPUs,omitempty"`
	MemoryMiB           int                  `json:"memoryMiB,omitempty"`
	OSFamily            OSFamily             `json:"osFamily,omitempty"`
	ResourcePool        string               `json:"resourcePool,omitempty"`
	StoragePolicyName   string               `json:"storagePolicyName,omitempty"`
	Template            string               `json:"template,omitempty"`
	Users               []UserConfiguration  `json:"users,omitempty"`
	TagIDs              []string             `json:"tags,omitempty"`
	CloneMode           CloneMode            `json:"cloneMode,omitempty"`
	HostOSConfiguration *HostOSConfiguration `json:"hostOSConfiguration,omitempty"`
	Networks            []string             `json:"networks,omitempty"`
}

type VSphereMachineConfigStatus struct {
}

type VSphereFailureDomain struct {
	Name           string `json:"name"`
	ComputeCluster string `json:"computeCluster,omitempty"`
	ResourcePool   string `json:"resourcePool,omitempty"`
	Datastore      string `json:"datastore,omitempty"`
	Folder         string `json:"folder,omitempty"`
	Network        string `json:"network"`
}
