package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

type Flux struct {
	Github Github `json:"github,omitempty"`
}

// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
type FluxConfig struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Spec              FluxConfigSpec `json:"spec,omitempty"`
	Status            GitOpsStatus   `json:"status,omitempty"`
}

// +kubebuilder:object:root=true
type FluxConfigList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []FluxConfig `json:"items"`
}

type FluxConfigSpec struct {
	SystemNamespace   string                `json:"systemNamespace,omitempty"`
	ClusterConfigPath string                `json:"clusterConfigPath,omitempty"`
	Branch            string                `json:"branch,omitempty"`
	Github            *GithubProviderConfig `json:"github,omitempty"`
	Git               *GitProviderConfig    `json:"git,omitempty"`
}

// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
type GitOpsConfig struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Spec              GitOpsConfigSpec `json:"spec,omitempty"`
	Status            GitOpsStatus     `json:"status,omitempty"`
}

// +kubebuilder:object:root=true
type GitOpsConfigList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []GitOpsConfig `json:"items"`
}

type GitOpsConfigSpec struct {
	Flux Flux `json:"flux,omitempty"`
}

type GitProviderConfig struct {
	RepositoryURL   string `json:"repositoryUrl"`
	SSHKeyAlgorithm string `json:"sshKeyAlgorithm,omitempty"`
}

type Github struct {
	Owner               string `json:"owner"`
	Repository          string `json:"repository"`
	FluxSystemNamespace string `json:"fluxSystemNamespace,omitempty"`
	Branch              string `json:"branch,omitempty"`
	ClusterConfigPath   string `json:"clusterConfigPath,omitempty"`
	Personal            bool   `json:"personal,omitempty"`
}

type GithubProviderConfig struct {
	Owner      string `json:"owner"`
	Repository string `json:"repository"`
	Personal   bool   `json:"personal,omitempty"`
}

type GitOpsStatus struct {
	ObservedGeneration    int64              `json:"observedGeneration,omitempty"`
	Sync                  string             `json:"sync,omitempty"`
	LastAttemptedRevision string             `json:"lastAttemptedRevision,omitempty"`
	LastAppliedRevision   string             `json:"lastAppliedRevision,omitempty"`
	Conditions            []metav1.Condition `json:"conditions,omitempty"`
}
