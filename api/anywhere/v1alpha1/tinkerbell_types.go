package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

type HardwareSelector map[string]string

// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
type TinkerbellDatacenterConfig struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Spec              TinkerbellDatacenterConfigSpec   `json:"spec,omitempty"`
	Status            TinkerbellDatacenterConfigStatus `json:"status,omitempty"`
}

// +kubebuilder:object:root=true
type TinkerbellDatacenterConfigList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []TinkerbellDatacenterConfig `json:"items"`
}

type TinkerbellDatacenterConfigSpec struct {
	TinkerbellIP               string `json:"tinkerbellIP"`
	OSImageURL                 string `json:"osImageURL,omitempty"`
	HookImagesURLPath          string `json:"hookImagesURLPath,omitempty"`
	SkipLoadBalancerDeployment bool   `json:"skipLoadBalancerDeployment,omitempty"`
	LoadBalancerInterface      string `json:"loadBalancerInterface,omitempty"`
	ISOBoot                    bool   `json:"isoBoot,omitempty"`
	HookISOURL                 string `json:"hookIsoURL,omitempty"`

	// MetadataPort is the port of Tinkerbell's metadata service, for the default workflow. Default: 7172.
	// Stacks from before EKS Anywhere v0.25 use 50061. A change reinstalls the machines.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65535
	// +optional
	MetadataPort int32 `json:"metadataPort,omitempty"`
}

type TinkerbellDatacenterConfigStatus struct {
}

// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
type TinkerbellMachineConfig struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Spec              TinkerbellMachineConfigSpec   `json:"spec,omitempty"`
	Status            TinkerbellMachineConfigStatus `json:"status,omitempty"`
}

// +kubebuilder:object:root=true
type TinkerbellMachineConfigList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []TinkerbellMachineConfig `json:"items"`
}

type TinkerbellMachineConfigSpec struct {
	HardwareSelector    HardwareSelector     `json:"hardwareSelector,omitempty"`
	TemplateRef         Ref                  `json:"templateRef,omitempty"`
	OSFamily            OSFamily             `json:"osFamily,omitempty"`
	OSImageURL          string               `json:"osImageURL,omitempty"`
	Users               []UserConfiguration  `json:"users,omitempty"`
	HostOSConfiguration *HostOSConfiguration `json:"hostOSConfiguration,omitempty"`
	HardwareAffinity    *HardwareAffinity    `json:"hardwareAffinity,omitempty"`
}

type TinkerbellMachineConfigStatus struct {
}

// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
type TinkerbellTemplateConfig struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Spec              TinkerbellTemplateConfigSpec   `json:"spec,omitempty"`
	Status            TinkerbellTemplateConfigStatus `json:"status,omitempty"`
}

// +kubebuilder:object:root=true
type TinkerbellTemplateConfigList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []TinkerbellTemplateConfig `json:"items"`
}

type TinkerbellTemplateConfigSpec struct {
	Template TinkerbellWorkflow `json:"template"`
}

type TinkerbellTemplateConfigStatus struct {
}

type HardwareAffinity struct {
	Required  []HardwareAffinityTerm         `json:"required,omitempty"`
	Preferred []WeightedHardwareAffinityTerm `json:"preferred,omitempty"`
}

type HardwareAffinityTerm struct {
	LabelSelector metav1.LabelSelector `json:"labelSelector"`
}

type WeightedHardwareAffinityTerm struct {
	Weight               int32                `json:"weight"`
	HardwareAffinityTerm HardwareAffinityTerm `json:"hardwareAffinityTerm"`
}

type TinkerbellWorkflow struct {
	Version       string           `json:"version"`
	Name          string           `json:"name"`
	ID            string           `json:"id,omitempty"`
	GlobalTimeout int              `json:"global_timeout,omitempty"`
	Tasks         []TinkerbellTask `json:"tasks"`
}

type TinkerbellTask struct {
	Name        string             `json:"name"`
	Worker      string             `json:"worker"`
	Actions     []TinkerbellAction `json:"actions"`
	Volumes     []string           `json:"volumes,omitempty"`
	Environment map[string]string  `json:"environment,omitempty"`
}

type TinkerbellAction struct {
	Name        string            `json:"name"`
	Image       string            `json:"image"`
	Timeout     int64             `json:"timeout,omitempty"`
	Command     []string          `json:"command,omitempty"`
	OnTimeout   []string          `json:"on-timeout,omitempty"`
	OnFailure   []string          `json:"on-failure,omitempty"`
	Volumes     []string          `json:"volumes,omitempty"`
	Environment map[string]string `json:"environment,omitempty"`
	PID         string            `json:"pid,omitempty"`
}
