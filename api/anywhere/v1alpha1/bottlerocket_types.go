package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// BottlerocketConfiguration holds settings of Bottlerocket's API. It needs EKS Anywhere's build of Cluster
// API.
type BottlerocketConfiguration struct {
	// Kubernetes holds the kubelet's settings.
	Kubernetes *BottlerocketKubernetesSettings `json:"kubernetes,omitempty"`
	// Kernel holds the running kernel's settings.
	Kernel *BottlerocketKernelSettings `json:"kernel,omitempty"`
	// Boot holds the kernel's command line.
	Boot *BottlerocketBootSettings `json:"boot,omitempty"`
}

// BottlerocketKernelSettings tunes the running kernel.
type BottlerocketKernelSettings struct {
	// SysctlSettings has the value of each sysctl, by name.
	SysctlSettings map[string]string `json:"sysctlSettings,omitempty"`
}

// BottlerocketBootSettings tunes the kernel at boot.
type BottlerocketBootSettings struct {
	// BootKernelParameters has the values of each parameter, by name.
	BootKernelParameters map[string][]string `json:"bootKernelParameters,omitempty"`
}

// BottlerocketKubernetesSettings holds kubelet settings. One that is left out has Bottlerocket's default.
type BottlerocketKubernetesSettings struct {
	// AllowedUnsafeSysctls are the unsafe sysctls that pods may set.
	AllowedUnsafeSysctls []string `json:"allowedUnsafeSysctls,omitempty"`
	// ClusterDNSIPs are the addresses of the cluster's DNS service.
	ClusterDNSIPs []string `json:"clusterDNSIPs,omitempty"`
	// MaxPods is the most pods on a node.
	MaxPods int `json:"maxPods,omitempty"`
	// ClusterDomain is the cluster's DNS domain.
	ClusterDomain string `json:"clusterDomain,omitempty"`
	// ContainerLogMaxFiles is how many log files a container keeps.
	ContainerLogMaxFiles *int `json:"containerLogMaxFiles,omitempty"`
	// ContainerLogMaxSize is the size at which a container's log is rotated, such as 10Mi.
	ContainerLogMaxSize string `json:"containerLogMaxSize,omitempty"`
	// CPUCFSQuota enforces containers' CPU limits.
	CPUCFSQuota *bool `json:"cpuCFSQuota,omitempty"`
	// CPUManagerPolicy is none or static.
	CPUManagerPolicy string `json:"cpuManagerPolicy,omitempty"`
	// CPUManagerPolicyOptions tunes that policy.
	CPUManagerPolicyOptions map[string]string `json:"cpuManagerPolicyOptions,omitempty"`
	// CPUManagerReconcilePeriod is how often CPU assignments are checked, such as 10s.
	CPUManagerReconcilePeriod *metav1.Duration `json:"cpuManagerReconcilePeriod,omitempty"`
	// EventBurst is how many events may be sent at once.
	EventBurst *int `json:"eventBurst,omitempty"`
	// EventRecordQPS is how many events may be sent each second.
	EventRecordQPS *int `json:"eventRecordQPS,omitempty"`
	// EvictionHard has, by signal, the level at which pods are evicted at once.
	EvictionHard map[string]string `json:"evictionHard,omitempty"`
	// EvictionMaxPodGracePeriod is the most seconds that a pod gets to stop in a soft eviction.
	EvictionMaxPodGracePeriod *int `json:"evictionMaxPodGracePeriod,omitempty"`
	// EvictionSoft has, by signal, the level at which pods are evicted after a grace period.
	EvictionSoft map[string]string `json:"evictionSoft,omitempty"`
	// EvictionSoftGracePeriod has that period, by signal.
	EvictionSoftGracePeriod map[string]string `json:"evictionSoftGracePeriod,omitempty"`
	// ImageGCHighThresholdPercent is the disk use at which unused images are removed.
	ImageGCHighThresholdPercent *int `json:"imageGCHighThresholdPercent,omitempty"`
	// ImageGCLowThresholdPercent is the disk use at which that stops.
	ImageGCLowThresholdPercent *int `json:"imageGCLowThresholdPercent,omitempty"`
	// KubeAPIBurst is how many requests may go to the API server at once.
	KubeAPIBurst *int `json:"kubeAPIBurst,omitempty"`
	// KubeAPIQPS is how many requests may go to the API server each second.
	KubeAPIQPS *int `json:"kubeAPIQPS,omitempty"`
	// KubeReserved has, by resource, what is set aside for Kubernetes' own daemons.
	KubeReserved map[string]string `json:"kubeReserved,omitempty"`
	// MemoryManagerPolicy is None or Static.
	MemoryManagerPolicy string `json:"memoryManagerPolicy,omitempty"`
	// PodPidsLimit is the most processes in a pod.
	PodPidsLimit *int64 `json:"podPidsLimit,omitempty"`
	// ProviderID is the node's ID at its provider.
	ProviderID string `json:"providerID,omitempty"`
	// RegistryBurst is how many image pulls may start at once.
	RegistryBurst *int `json:"registryBurst,omitempty"`
	// RegistryPullQPS is how many image pulls may start each second.
	RegistryPullQPS *int `json:"registryPullQPS,omitempty"`
	// ShutdownGracePeriod is how long a shutdown waits for pods, such as 30s.
	ShutdownGracePeriod *metav1.Duration `json:"shutdownGracePeriod,omitempty"`
	// ShutdownGracePeriodCriticalPods is the part of that time that is kept for critical pods.
	ShutdownGracePeriodCriticalPods *metav1.Duration `json:"shutdownGracePeriodCriticalPods,omitempty"`
	// SystemReserved has, by resource, what is set aside for the operating system.
	SystemReserved map[string]string `json:"systemReserved,omitempty"`
	// TopologyManagerPolicy says how strictly resources are aligned to NUMA nodes.
	TopologyManagerPolicy string `json:"topologyManagerPolicy,omitempty"`
	// TopologyManagerScope is container or pod.
	TopologyManagerScope string `json:"topologyManagerScope,omitempty"`
}
