package v1alpha1

import "github.com/metalsync/metalsync/api/condition"

// The annotations that users put on these kinds.
const (
	// PausedAnnotation, set to "true", stops all changes to a cluster.
	PausedAnnotation = "anywhere.eks.amazonaws.com/paused"
	// AllowDeleteWhenPausedAnnotation, set to "true", lets a paused cluster be deleted.
	AllowDeleteWhenPausedAnnotation = "anywhere.eks.amazonaws.com/allow-delete-when-paused"
	// ManagedByCLIAnnotation, set to "true", lets a self-managed cluster be deleted.
	ManagedByCLIAnnotation = "anywhere.eks.amazonaws.com/managed-by-cli"
	// ManagedByAnnotation names the management cluster of a workload cluster's objects.
	ManagedByAnnotation = "anywhere.eks.amazonaws.com/managed-by"
	// SkipIPCheckAnnotation, set to "true", skips the probe that a new cluster's endpoint is unused.
	SkipIPCheckAnnotation = "anywhere.eks.amazonaws.com/skip-ip-check"
)

// The operating systems of machines.
const (
	Ubuntu       OSFamily = "ubuntu"
	RedHat       OSFamily = "redhat"
	Bottlerocket OSFamily = "bottlerocket"
)

// The ways in which a group of machines takes a change.
const (
	RollingUpdate UpgradeRolloutStrategyType = "RollingUpdate"
	InPlace       UpgradeRolloutStrategyType = "InPlace"
)

// The conditions of a Cluster. Ready summarises the first four.
const (
	ControlPlaneInitializedCondition condition.Type = "ControlPlaneInitialized"
	ControlPlaneReadyCondition       condition.Type = "ControlPlaneReady"
	WorkersReadyCondition            condition.Type = "WorkersReady"
	DefaultCNIConfiguredCondition    condition.Type = "DefaultCNIConfigured"
	// AcceptedCondition says whether the newest spec is the one in force.
	AcceptedCondition condition.Type = "Accepted"
)

// The values of a Cluster's status.failureReason.
const (
	MissingDependentObjectsReason     FailureReasonType = "MissingDependentObjects"
	ManagementClusterRefInvalidReason FailureReasonType = "ManagementClusterRefInvalid"
	ClusterInvalidReason              FailureReasonType = "ClusterInvalid"
	DatacenterConfigInvalidReason     FailureReasonType = "DatacenterConfigInvalid"
	MachineConfigInvalidReason        FailureReasonType = "MachineConfigInvalid"
	FailureDomainInvalidReason        FailureReasonType = "FailureDomainInvalid"
	UnavailableControlPlaneIPReason   FailureReasonType = "UnavailableControlPlaneIP"
	EksaVersionInvalidReason          FailureReasonType = "EksaVersionInvalid"
	HardwareInvalidReason             FailureReasonType = "HardwareInvalid"
	MachineInvalidReason              FailureReasonType = "MachineInvalid"
)
