package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
type AWSIamConfig struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Spec              AWSIamConfigSpec   `json:"spec,omitempty"`
	Status            AWSIamConfigStatus `json:"status,omitempty"`
}

// +kubebuilder:object:root=true
type AWSIamConfigList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []AWSIamConfig `json:"items"`
}

type AWSIamConfigSpec struct {
	AWSRegion   string     `json:"awsRegion"`
	BackendMode []string   `json:"backendMode"`
	MapRoles    []MapRoles `json:"mapRoles,omitempty"`
	MapUsers    []MapUsers `json:"mapUsers,omitempty"`
	Partition   string     `json:"partition,omitempty"`
}

type AWSIamConfigStatus struct {
}

type MapRoles struct {
	RoleARN  string   `json:"roleARN"`
	Username string   `json:"username"`
	Groups   []string `json:"groups,omitempty"`
}

type MapUsers struct {
	UserARN  string   `json:"userARN"`
	Username string   `json:"username"`
	Groups   []string `json:"groups,omitempty"`
}

// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
type OIDCConfig struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Spec              OIDCConfigSpec   `json:"spec,omitempty"`
	Status            OIDCConfigStatus `json:"status,omitempty"`
}

// +kubebuilder:object:root=true
type OIDCConfigList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []OIDCConfig `json:"items"`
}

type OIDCConfigRequiredClaim struct {
	Claim string `json:"claim,omitempty"`
	Value string `json:"value,omitempty"`
}

type OIDCConfigSpec struct {
	ClientID       string                    `json:"clientId,omitempty"`
	GroupsClaim    string                    `json:"groupsClaim,omitempty"`
	GroupsPrefix   string                    `json:"groupsPrefix,omitempty"`
	IssuerURL      string                    `json:"issuerUrl,omitempty"`
	RequiredClaims []OIDCConfigRequiredClaim `json:"requiredClaims,omitempty"`
	UsernameClaim  string                    `json:"usernameClaim,omitempty"`
	UsernamePrefix string                    `json:"usernamePrefix,omitempty"`
}

type OIDCConfigStatus struct {
}
