package v1alpha1

import (
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

type NutanixCategoryIdentifier struct {
	Key   string `json:"key,omitempty"`
	Value string `json:"value,omitempty"`
}

// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
type NutanixDatacenterConfig struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Spec              NutanixDatacenterConfigSpec   `json:"spec,omitempty"`
	Status            NutanixDatacenterConfigStatus `json:"status,omitempty"`
}

// +kubebuilder:object:root=true
type NutanixDatacenterConfigList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []NutanixDatacenterConfig `json:"items"`
}

type NutanixDatacenterConfigSpec struct {
	Endpoint              string                           `json:"endpoint"`
	Port                  int                              `json:"port"`
	AdditionalTrustBundle string                           `json:"additionalTrustBundle,omitempty"`
	Insecure              bool                             `json:"insecure,omitempty"`
	CredentialRef         *Ref                             `json:"credentialRef,omitempty"`
	FailureDomains        []NutanixDatacenterFailureDomain `json:"failureDomains,omitempty"`
	CCMExcludeNodeIPs     []string                         `json:"ccmExcludeNodeIPs,omitempty"`
}

type NutanixDatacenterConfigStatus struct {
}

type NutanixDatacenterFailureDomain struct {
	Name                string                      `json:"name"`
	Cluster             NutanixResourceIdentifier   `json:"cluster,omitempty"`
	Subnets             []NutanixResourceIdentifier `json:"subnets,omitempty"`
	WorkerMachineGroups []string                    `json:"workerMachineGroups,omitempty"`
}

type NutanixGPUIdentifier struct {
	DeviceID *int64                   `json:"deviceID,omitempty"`
	Name     string                   `json:"name,omitempty"`
	Type     NutanixGPUIdentifierType `json:"type"`
}

type NutanixGPUIdentifierType string

type NutanixIdentifierType string

// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
type NutanixMachineConfig struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Spec              NutanixMachineConfigSpec   `json:"spec,omitempty"`
	Status            NutanixMachineConfigStatus `json:"status,omitempty"`
}

// +kubebuilder:object:root=true
type NutanixMachineConfigList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []NutanixMachineConfig `json:"items"`
}

type NutanixMachineConfigSpec struct {
	OSFamily             OSFamily                    `json:"osFamily,omitempty"`
	Users                []UserConfiguration         `json:"users,omitempty"`
	VCPUsPerSocket       int32                       `json:"vcpusPerSocket"`
	VCPUSockets          int32                       `json:"vcpuSockets"`
	MemorySize           resource.Quantity           `json:"memorySize"`
	Image                NutanixResourceIdentifier   `json:"image"`
	Cluster              NutanixResourceIdentifier   `json:"cluster"`
	Subnet               NutanixResourceIdentifier   `json:"subnet"`
	Project              *NutanixResourceIdentifier  `json:"project,omitempty"`
	SystemDiskSize       resource.Quantity           `json:"systemDiskSize"`
	AdditionalCategories []NutanixCategoryIdentifier `json:"additionalCategories,omitempty"`
	GPUs                 []NutanixGPUIdentifier      `json:"gpus,omitempty"`
	BootType             string                      `json:"bootType,omitempty"`
}

type NutanixMachineConfigStatus struct {
}

type NutanixResourceIdentifier struct {
	Type NutanixIdentifierType `json:"type"`
	UUID *string               `json:"uuid,omitempty"`
	Name *string               `json:"name,omitempty"`
}
