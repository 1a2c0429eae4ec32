package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
type AWSDatacenterConfig struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Spec              AWSDatacenterConfigSpec   `json:"spec,omitempty"`
	Status            AWSDatacenterConfigStatus `json:"status,omitempty"`
}

// +kubebuilder:object:root=true
type AWSDatacenterConfigList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []AWSDatacenterConfig `json:"items"`
}

type AWSDatacenterConfigSpec struct {
	Region string `json:"region"`
	AMIID  string `json:"amiID"`
}

type AWSDatacenterConfigStatus struct {
}

// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
type DockerDatacenterConfig struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Spec              DockerDatacenterConfigSpec   `json:"spec,omitempty"`
	Status            DockerDatacenterConfigStatus `json:"status,omitempty"`
}

// +kubebuilder:object:root=true
type DockerDatacenterConfigList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []DockerDatacenterConfig `json:"items"`
}

type DockerDatacenterConfigSpec struct {
}

type DockerDatacenterConfigStatus struct {
}
