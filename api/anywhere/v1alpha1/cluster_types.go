package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/metalsync/metalsync/api/condition"
)

type AutoScalingConfiguration struct {
	MinCount int `json:"minCount,omitempty"`
	MaxCount int `json:"maxCount,omitempty"`
}

type BundlesRef struct {
	APIVersion string `json:"apiVersion"`
	Name       string `json:"name"`
	Namespace  string `json:"namespace,omitempty"`
}

// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
type Cluster struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Spec              ClusterSpec   `json:"spec,omitempty"`
	Status            ClusterStatus `json:"status,omitempty"`
}

// +kubebuilder:object:root=true
type ClusterList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Cluster `json:"items"`
}

type ClusterSpec struct {
	KubernetesVersion             KubernetesVersion              `json:"kubernetesVersion,omitempty"`
	ControlPlaneConfiguration     ControlPlaneConfiguration      `json:"controlPlaneConfiguration,omitempty"`
	WorkerNodeGroupConfigurations []WorkerNodeGroupConfiguration `json:"workerNodeGroupConfigurations,omitempty"`
	DatacenterRef                 Ref                            `json:"datacenterRef,omitempty"`
	IdentityProviderRefs          []Ref                          `json:"identityProviderRefs,omitempty"`
	GitOpsRef                     *Ref                           `json:"gitOpsRef,omitempty"`
	ClusterNetwork                ClusterNetwork                 `json:"clusterNetwork,omitempty"`
	ExternalEtcdConfiguration     *ExternalEtcdConfiguration     `json:"externalEtcdConfiguration,omitempty"`
	ProxyConfiguration            *ProxyConfiguration            `json:"proxyConfiguration,omitempty"`
	RegistryMirrorConfiguration   *RegistryMirrorConfiguration   `json:"registryMirrorConfiguration,omitempty"`
	ManagementCluster             ManagementCluster              `json:"managementCluster,omitempty"`
	PodIAMConfig                  *PodIAMConfig                  `json:"podIamConfig,omitempty"`
	Packages                      *PackageConfiguration          `json:"packages,omitempty"`
	BundlesRef                    *BundlesRef                    `json:"bundlesRef,omitempty"`
	EksaVersion                   *EksaVersion                   `json:"eksaVersion,omitempty"`
	MachineHealthCheck            *MachineHealthCheck            `json:"machineHealthCheck,omitempty"`
	EtcdEncryption                []EtcdEncryption               `json:"etcdEncryption,omitempty"`
	LicenseToken                  string                         `json:"licenseToken,omitempty"`
}

type ClusterStatus struct {
	FailureMessage               *string                  `json:"failureMessage,omitempty"`
	FailureReason                *FailureReasonType       `json:"failureReason,omitempty"`
	EksdReleaseRef               *EksdReleaseRef          `json:"eksdReleaseRef,omitempty"`
	Conditions                   condition.Conditions     `json:"conditions,omitempty"`
	ReconciledGeneration         int64                    `json:"reconciledGeneration,omitempty"`
	ChildrenReconciledGeneration int64                    `json:"childrenReconciledGeneration,omitempty"`
	ObservedGeneration           int64                    `json:"observedGeneration,omitempty"`
	ClusterCertificateInfo       []ClusterCertificateInfo `json:"clusterCertificateInfo,omitempty"`
	MachineGroups                []MachineGroupStatus     `json:"machineGroups,omitempty"`
	IgnoredFields                []string                 `json:"ignoredFields,omitempty"`
}

type ControlPlaneConfiguration struct {
	Count                      int                                 `json:"count,omitempty"`
	Endpoint                   *Endpoint                           `json:"endpoint,omitempty"`
	MachineGroupRef            *Ref                                `json:"machineGroupRef,omitempty"`
	Taints                     []corev1.Taint                      `json:"taints,omitempty"`
	Labels                     map[string]string                   `json:"labels,omitempty"`
	UpgradeRolloutStrategy     *ControlPlaneUpgradeRolloutStrategy `json:"upgradeRolloutStrategy,omitempty"`
	SkipLoadBalancerDeployment bool                                `json:"skipLoadBalancerDeployment,omitempty"`
	CertSANs                   []string                            `json:"certSans,omitempty"`
	MachineHealthCheck         *MachineHealthCheck                 `json:"machineHealthCheck,omitempty"`
	APIServerExtraArgs         map[string]string                   `json:"apiServerExtraArgs,omitempty"`
	// +kubebuilder:pruning:PreserveUnknownFields
	KubeletConfiguration            *runtime.RawExtension `json:"kubeletConfiguration,omitempty"`
	AuditPolicyContent              string                `json:"auditPolicyContent,omitempty"`
	SkipAdmissionForSystemResources *bool                 `json:"skipAdmissionForSystemResources,omitempty"`
}

type ControlPlaneRollingUpdateParams struct {
	MaxSurge int `json:"maxSurge"`
}

type ControlPlaneUpgradeRolloutStrategy struct {
	Type          UpgradeRolloutStrategyType       `json:"type,omitempty"`
	RollingUpdate *ControlPlaneRollingUpdateParams `json:"rollingUpdate,omitempty"`
}

type EksaVersion string

type EksdReleaseRef struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Name       string `json:"name"`
	Namespace  string `json:"namespace,omitempty"`
}

type Endpoint struct {
	Host string `json:"host"`
}

type EtcdEncryption struct {
	Providers []EtcdEncryptionProvider `json:"providers"`
	Resources []string                 `json:"resources"`
}

type EtcdEncryptionProvider struct {
	KMS *KMS `json:"kms"`
}

type ExternalEtcdConfiguration struct {
	Count           int  `json:"count,omitempty"`
	MachineGroupRef *Ref `json:"machineGroupRef,omitempty"`
}

type FailureReasonType string

type KMS struct {
	CacheSize           *int32           `json:"cachesize,omitempty"`
	Name                string           `json:"name"`
	SocketListenAddress string           `json:"socketListenAddress"`
	Timeout             *metav1.Duration `json:"timeout,omitempty"`
}

type KubernetesVersion string

type MachineHealthCheck struct {
	NodeStartupTimeout      *metav1.Duration    `json:"nodeStartupTimeout,omitempty"`
	UnhealthyMachineTimeout *metav1.Duration    `json:"unhealthyMachineTimeout,omitempty"`
	MaxUnhealthy            *intstr.IntOrString `json:"maxUnhealthy,omitempty"`
}

type ManagementCluster struct {
	Name string `json:"name,omitempty"`
}

type OCINamespace struct {
	Registry  string `json:"registry"`
	Namespace string `json:"namespace,omitempty"`
}

type PodIAMConfig struct {
	ServiceAccountIssuer string `json:"serviceAccountIssuer"`
}

type ProxyConfiguration struct {
	HTTPProxy  string   `json:"httpProxy,omitempty"`
	HTTPSProxy string   `json:"httpsProxy,omitempty"`
	NoProxy    []string `json:"noProxy,omitempty"`
}

type Ref struct {
	Kind string `json:"kind,omitempty"`
	Name string `json:"name,omitempty"`
}

type RegistryMirrorConfiguration struct {
	Endpoint           string         `json:"endpoint,omitempty"`
	Port               string         `json:"port,omitempty"`
	OCINamespaces      []OCINamespace `json:"ociNamespaces,omitempty"`
	CACertContent      string         `json:"caCertContent,omitempty"`
	Authenticate       bool           `json:"authenticate,omitempty"`
	InsecureSkipVerify bool           `json:"insecureSkipVerify,omitempty"`
}

type UpgradeRolloutStrategyType string

type WorkerNodeGroupConfiguration struct {
	Name                     string                             `json:"name,omitempty"`
	Count                    *int                               `json:"count,omitempty"`
	AutoScalingConfiguration *AutoScalingConfiguration          `json:"autoscalingConfiguration,omitempty"`
	MachineGroupRef          *Ref                               `json:"machineGroupRef,omitempty"`
	Taints                   []corev1.Taint                     `json:"taints,omitempty"`
	Labels                   map[string]string                  `json:"labels,omitempty"`
	UpgradeRolloutStrategy   *WorkerNodesUpgradeRolloutStrategy `json:"upgradeRolloutStrategy,omitempty"`
	KubernetesVersion        *KubernetesVersion                 `json:"kubernetesVersion,omitempty"`
	MachineHealthCheck       *MachineHealthCheck                `json:"machineHealthCheck,omitempty"`
	// +kubebuilder:pruning:PreserveUnknownFields
	KubeletConfiguration *runtime.RawExtension `json:"kubeletConfiguration,omitempty"`
	FailureDomains       []string              `json:"failureDomains,omitempty"`
}

type WorkerNodesRollingUpdateParams struct {
	MaxSurge       int `json:"maxSurge"`
	MaxUnavailable int `json:"maxUnavailable"`
}

type WorkerNodesUpgradeRolloutStrategy struct {
	Type          UpgradeRolloutStrategyType      `json:"type,omitempty"`
	RollingUpdate *WorkerNodesRollingUpdateParams `json:"rollingUpdate,omitempty"`
}

type ClusterCertificateInfo struct {
	Machine       string `json:"machine"`
	ExpiresInDays int    `json:"expiresInDays"`
}

type MachineGroupStatus struct {
	Name     string `json:"name"`
	Version  string `json:"version,omitempty"`
	Replicas int32  `json:"replicas"`
	Ready    int32  `json:"ready"`
	UpToDate int32  `json:"upToDate"`
	Message  string `json:"message,omitempty"`
}
