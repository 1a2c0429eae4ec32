package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

type CloudStackAvailabilityZone struct {
	Name                  string         `json:"name"`
	CredentialsRef        string         `json:"credentialsRef"`
	Zone                  CloudStackZone `json:"zone"`
	Domain                string         `json:"domain,omitempty"`
	Account               string         `json:"account,omitempty"`
	ManagementAPIEndpoint string         `json:"managementApiEndpoint"`
}

// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
type CloudStackDatacenterConfig struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Spec              CloudStackDatacenterConfigSpec   `json:"spec,omitempty"`
	Status            CloudStackDatacenterConfigStatus `json:"status,omitempty"`
}

// +kubebuilder:object:root=true
type CloudStackDatacenterConfigList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []CloudStackDatacenterConfig `json:"items"`
}

type CloudStackDatacenterConfigSpec struct {
	Domain                string                       `json:"domain,omitempty"`
	Zones                 []CloudStackZone             `json:"zones,omitempty"`
	Account               string                       `json:"account,omitempty"`
	ManagementAPIEndpoint string                       `json:"managementApiEndpoint,omitempty"`
	AvailabilityZones     []CloudStackAvailabilityZone `json:"availabilityZones,omitempty"`
}

type CloudStackDatacenterConfigStatus struct {
	SpecValid          bool    `json:"specValid,omitempty"`
	ObservedGeneration int64   `json:"observedGeneration,omitempty"`
	FailureMessage     *string `json:"failureMessage,omitempty"`
}

// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
type CloudStackMachineConfig struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Spec              CloudStackMachineConfigSpec   `json:"spec,omitempty"`
	Status            CloudStackMachineConfigStatus `json:"status,omitempty"`
}

// +kubebuilder:object:root=true
type CloudStackMachineConfigList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []CloudStackMachineConfig `json:"items"`
}

type CloudStackMachineConfigSpec struct {
	Template          CloudStackResourceIdentifier    `json:"template"`
	ComputeOffering   CloudStackResourceIdentifier    `json:"computeOffering"`
	DiskOffering      *CloudStackResourceDiskOffering `json:"diskOffering,omitempty"`
	Users             []UserConfiguration             `json:"users,omitempty"`
	Affinity          string                          `json:"affinity,omitempty"`
	AffinityGroupIDs  []string                        `json:"affinityGroupIds,omitempty"`
	UserCustomDetails map[string]string               `json:"userCustomDetails,omitempty"`
	Symlinks          SymlinkMaps                     `json:"symlinks,omitempty"`
}

type CloudStackMachineConfigStatus struct {
	SpecValid      bool    `json:"specValid,omitempty"`
	FailureMessage *string `json:"failureMessage,omitempty"`
}

type CloudStackResourceDiskOffering struct {
	CloudStackResourceIdentifier `json:",inline"`
	CustomSize                   int64  `json:"customSizeInGB,omitempty"`
	MountPath                    string `json:"mountPath,omitempty"`
	Device                       string `json:"device,omitempty"`
	Filesystem                   string `json:"filesystem,omitempty"`
	Label                        string `json:"label,omitempty"`
}

type CloudStackResourceIdentifier struct {
	ID   string `json:"id,omitempty"`
	Name string `json:"name,omitempty"`
}

type CloudStackZone struct {
	ID      string                       `json:"id,omitempty"`
	Name    string                       `json:"name,omitempty"`
	Network CloudStackResourceIdentifier `json:"network"`
}

type SymlinkMaps map[string]string
