package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

type IPPool struct {
	IPStart string `json:"ipStart"`
	IPEnd   string `json:"ipEnd"`
	Subnet  string `json:"subnet"`
	Gateway string `json:"gateway"`
}

type PhysicalNetworkConnectorType string

// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
type SnowDatacenterConfig struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Spec              SnowDatacenterConfigSpec   `json:"spec,omitempty"`
	Status            SnowDatacenterConfigStatus `json:"status,omitempty"`
}

// +kubebuilder:object:root=true
type SnowDatacenterConfigList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []SnowDatacenterConfig `json:"items"`
}

type SnowDatacenterConfigSpec struct {
	IdentityRef Ref `json:"identityRef,omitempty"`
}

type SnowDatacenterConfigStatus struct {
}

type SnowDirectNetworkInterface struct {
	Index     int    `json:"index,omitempty"`
	VlanID    *int32 `json:"vlanID,omitempty"`
	DHCP      bool   `json:"dhcp,omitempty"`
	IPPoolRef *Ref   `json:"ipPoolRef,omitempty"`
	Primary   bool   `json:"primary,omitempty"`
}

// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
type SnowIPPool struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Spec              SnowIPPoolSpec   `json:"spec,omitempty"`
	Status            SnowIPPoolStatus `json:"status,omitempty"`
}

// +kubebuilder:object:root=true
type SnowIPPoolList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []SnowIPPool `json:"items"`
}

type SnowIPPoolSpec struct {
	Pools []IPPool `json:"pools,omitempty"`
}

type SnowIPPoolStatus struct {
}

// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
type SnowMachineConfig struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Spec              SnowMachineConfigSpec   `json:"spec,omitempty"`
	Status            SnowMachineConfigStatus `json:"status,omitempty"`
}

// +kubebuilder:object:root=true
type SnowMachineConfigList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []SnowMachineConfig `json:"items"`
}

type SnowMachineConfigSpec struct {
	AMIID                    string                       `json:"amiID,omitempty"`
	InstanceType             string                       `json:"instanceType,omitempty"`
	PhysicalNetworkConnector PhysicalNetworkConnectorType `json:"physicalNetworkConnector,omitempty"`
	SSHKeyName               string                       `json:"sshKeyName,omitempty"`
	Devices                  []string                     `json:"devices,omitempty"`
	ContainersVolume         *SnowVolume                  `json:"containersVolume,omitempty"`
	NonRootVolumes           []SnowVolume                 `json:"nonRootVolumes,omitempty"`
	OSFamily                 OSFamily                     `json:"osFamily,omitempty"`
	Network                  SnowNetwork                  `json:"network,omitempty"`
	HostOSConfiguration      *HostOSConfiguration         `json:"hostOSConfiguration,omitempty"`
}

type SnowMachineConfigStatus struct {
	SpecValid      bool    `json:"specValid,omitempty"`
	FailureMessage *string `json:"failureMessage,omitempty"`
}

type SnowNetwork struct {
	DirectNetworkInterfaces []SnowDirectNetworkInterface `json:"directNetworkInterfaces,omitempty"`
}

type SnowVolume struct {
	DeviceName string `json:"deviceName,omitempty"`
	Size       int64  `json:"size"`
	Type       string `json:"type,omitempty"`
}
