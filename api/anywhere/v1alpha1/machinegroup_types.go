package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// ControlPlaneConfiguration describes the control plane.
type ControlPlaneConfiguration struct {
	// Count is the number of machines. It is odd, unless etcd is external.
	Count int `json:"count,omitempty"`
	// Endpoint is the API server's address. Every provider but Docker needs it. It is frozen.
	Endpoint *Endpoint `json:"endpoint,omitempty"`
	// MachineGroupRef names the machine config, except on Docker. Naming one that differs replaces the
	// machines.
	MachineGroupRef *Ref `json:"machineGroupRef,omitempty"`
	// Taints are put on the nodes. Default: kubeadm's, or none if there are no workers. A change replaces
	// nothing.
	Taints []corev1.Taint `json:"taints,omitempty"`
	// Labels are put on the nodes. A change replaces nothing.
	Labels map[string]string `json:"labels,omitempty"`
	// UpgradeRolloutStrategy says how the machines take a change. Default: RollingUpdate, with one extra
	// machine.
	UpgradeRolloutStrategy *ControlPlaneUpgradeRolloutStrategy `json:"upgradeRolloutStrategy,omitempty"`
	// SkipLoadBalancerDeployment leaves out kube-vip on bare metal, where your own load balancer serves the
	// endpoint. A change replaces the machines.
	SkipLoadBalancerDeployment bool `json:"skipLoadBalancerDeployment,omitempty"`
	// CertSANs are further names and addresses for the API server's certificate. A change replaces the
	// machines.
	CertSANs []string `json:"certSans,omitempty"`
	// MachineHealthCheck overrides the cluster's, field by field.
	MachineHealthCheck *MachineHealthCheck `json:"machineHealthCheck,omitempty"`
	// APIServerExtraArgs are flags for the API server, without their dashes. A change replaces the machines.
	APIServerExtraArgs map[string]string `json:"apiServerExtraArgs,omitempty"`
	// KubeletConfiguration is a kubelet.config.k8s.io/v1beta1 KubeletConfiguration, without providerID. A
	// change replaces the machines.
	// +kubebuilder:pruning:PreserveUnknownFields
	KubeletConfiguration *runtime.RawExtension `json:"kubeletConfiguration,omitempty"`
	// AuditPolicyContent is an audit policy in YAML, used instead of the built-in one. A change replaces the
	// machines.
	AuditPolicyContent string `json:"auditPolicyContent,omitempty"`
	// SkipAdmissionForSystemResources exempts system resources from admission webhooks, on EKS Distro's API
	// server. A change replaces the machines.
	SkipAdmissionForSystemResources *bool `json:"skipAdmissionForSystemResources,omitempty"`
}

// Endpoint is where the API server is reached.
type Endpoint struct {
	// Host is an unused IP address. The port is 6443; only on CloudStack may another follow, after a colon.
	Host string `json:"host"`
}

// ExternalEtcdConfiguration describes machines that run only etcd. It needs EKS Anywhere's build of
// Cluster API.
type ExternalEtcdConfiguration struct {
	// Count is the number of machines. It is odd.
	Count int `json:"count,omitempty"`
	// MachineGroupRef names the machine config, except on Docker. Naming one that differs replaces the
	// machines.
	MachineGroupRef *Ref `json:"machineGroupRef,omitempty"`
}

// WorkerNodeGroupConfiguration describes a group of like workers.
type WorkerNodeGroupConfiguration struct {
	// Name is unique in the cluster, and is not control-plane or etcd. Default, for the first group only:
	// md-0. Renaming a group replaces its machines.
	Name string `json:"name,omitempty"`
	// Count is the number of machines. Default: the autoscaler's minCount, or else 1.
	Count *int `json:"count,omitempty"`
	// AutoScalingConfiguration leaves the number of machines to the cluster autoscaler.
	AutoScalingConfiguration *AutoScalingConfiguration `json:"autoscalingConfiguration,omitempty"`
	// MachineGroupRef names the machine config, except on Docker. Naming one that differs replaces the
	// machines.
	MachineGroupRef *Ref `json:"machineGroupRef,omitempty"`
	// Taints are put on the nodes. A change replaces nothing.
	Taints []corev1.Taint `json:"taints,omitempty"`
	// Labels are put on the nodes. A change replaces nothing.
	Labels map[string]string `json:"labels,omitempty"`
	// UpgradeRolloutStrategy says how the machines take a change. Default: RollingUpdate, with one extra
	// machine.
	UpgradeRolloutStrategy *WorkerNodesUpgradeRolloutStrategy `json:"upgradeRolloutStrategy,omitempty"`
	// KubernetesVersion holds the group up to two minor versions behind the cluster. Default: the cluster's. A
	// change replaces or upgrades the machines.
	KubernetesVersion *KubernetesVersion `json:"kubernetesVersion,omitempty"`
	// MachineHealthCheck overrides the cluster's, field by field.
	MachineHealthCheck *MachineHealthCheck `json:"machineHealthCheck,omitempty"`
	// KubeletConfiguration is a kubelet.config.k8s.io/v1beta1 KubeletConfiguration, without providerID. A
	// change replaces the machines.
	// +kubebuilder:pruning:PreserveUnknownFields
	KubeletConfiguration *runtime.RawExtension `json:"kubeletConfiguration,omitempty"`
	// FailureDomains names at most one failure domain of the VSphereDatacenterConfig. A change replaces the
	// machines.
	FailureDomains []string `json:"failureDomains,omitempty"`
}

// AutoScalingConfiguration bounds a group's size.
type AutoScalingConfiguration struct {
	// MinCount is the least number of machines. Default: 0.
	MinCount int `json:"minCount,omitempty"`
	// MaxCount is the greatest number of machines.
	MaxCount int `json:"maxCount,omitempty"`
}

// UpgradeRolloutStrategyType is RollingUpdate, which replaces machines, or InPlace, which upgrades them as
// they run.
type UpgradeRolloutStrategyType string

// ControlPlaneUpgradeRolloutStrategy says how the control plane takes a change. Nutanix does not allow
// one.
type ControlPlaneUpgradeRolloutStrategy struct {
	// Type is RollingUpdate or, on Tinkerbell, InPlace.
	Type UpgradeRolloutStrategyType `json:"type,omitempty"`
	// RollingUpdate sets the pace of that type. Default: a maxSurge of 1.
	RollingUpdate *ControlPlaneRollingUpdateParams `json:"rollingUpdate,omitempty"`
}

// ControlPlaneRollingUpdateParams is the pace at which the control plane is replaced.
type ControlPlaneRollingUpdateParams struct {
	// MaxSurge is 1 to add a machine before one is removed, or 0 to remove one first.
	MaxSurge int `json:"maxSurge"`
}

// WorkerNodesUpgradeRolloutStrategy says how a group of workers takes a change. Nutanix does not allow
// one.
type WorkerNodesUpgradeRolloutStrategy struct {
	// Type is RollingUpdate or, on Tinkerbell, InPlace.
	Type UpgradeRolloutStrategyType `json:"type,omitempty"`
	// RollingUpdate sets the pace of that type, which needs it.
	RollingUpdate *WorkerNodesRollingUpdateParams `json:"rollingUpdate,omitempty"`
}

// WorkerNodesRollingUpdateParams is the pace at which workers are replaced. The numbers are not both 0.
type WorkerNodesRollingUpdateParams struct {
	// MaxSurge is how many machines there may be above the count.
	MaxSurge int `json:"maxSurge"`
	// MaxUnavailable is how many machines of the count may be missing.
	MaxUnavailable int `json:"maxUnavailable"`
}

// MachineHealthCheck says when a failed machine is replaced.
type MachineHealthCheck struct {
	// NodeStartupTimeout is how long a new machine has to join. Default: 10m, or 20m on bare metal.
	NodeStartupTimeout *metav1.Duration `json:"nodeStartupTimeout,omitempty"`
	// UnhealthyMachineTimeout is how long a node may be not ready. Default: 5m.
	UnhealthyMachineTimeout *metav1.Duration `json:"unhealthyMachineTimeout,omitempty"`
	// MaxUnhealthy is the number or percentage of failed machines above which none is replaced. Default: 100%
	// of the control plane, 40% of a worker group.
	MaxUnhealthy *intstr.IntOrString `json:"maxUnhealthy,omitempty"`
}
