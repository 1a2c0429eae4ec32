package v1alpha1

import "github.com/metalsync/metalsync/api/condition"

// ClusterStatus is what the controller last saw.
type ClusterStatus struct {
	// FailureMessage says what is wrong with the newest spec, and how to mend it.
	FailureMessage *string `json:"failureMessage,omitempty"`
	// FailureReason says which part is at fault. It is cleared once the spec passes.
	FailureReason *FailureReasonType `json:"failureReason,omitempty"`
	// EksdReleaseRef is written only by EKS Anywhere's controller.
	EksdReleaseRef *EksdReleaseRef `json:"eksdReleaseRef,omitempty"`
	// Conditions are Ready, those that it summarises, and Accepted.
	Conditions condition.Conditions `json:"conditions,omitempty"`
	// ReconciledGeneration is the generation that was last carried out in full.
	ReconciledGeneration int64 `json:"reconciledGeneration,omitempty"`
	// ChildrenReconciledGeneration is the sum of the generations that the cluster's configs had then.
	ChildrenReconciledGeneration int64 `json:"childrenReconciledGeneration,omitempty"`
	// ObservedGeneration is the generation that this status describes.
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// ClusterCertificateInfo says when the certificates of the control plane's machines expire.
	ClusterCertificateInfo []ClusterCertificateInfo `json:"clusterCertificateInfo,omitempty"`
	// MachineGroups has the state of each group of machines.
	MachineGroups []MachineGroupStatus `json:"machineGroups,omitempty"`
	// IgnoredFields lists the fields that are set and not acted on.
	IgnoredFields []string `json:"ignoredFields,omitempty"`
}

// FailureReasonType is the part of a cluster that is at fault.
type FailureReasonType string

// MachineGroupStatus is the state of the control plane, of etcd or of a group of workers.
type MachineGroupStatus struct {
	// Name is control-plane, etcd, or the worker group's name.
	Name string `json:"name"`
	// Version is the group's full Kubernetes version.
	Version string `json:"version,omitempty"`
	// Replicas is how many machines exist.
	Replicas int32 `json:"replicas"`
	// Ready is how many machines are ready.
	Ready int32 `json:"ready"`
	// UpToDate is how many machines match the accepted spec.
	UpToDate int32 `json:"upToDate"`
	// Message says what the group is waiting for.
	Message string `json:"message,omitempty"`
}

// ClusterCertificateInfo is the life that is left in one machine's certificates.
type ClusterCertificateInfo struct {
	// Machine is the machine's name.
	Machine string `json:"machine"`
	// ExpiresInDays is the number of whole days until they expire.
	ExpiresInDays int `json:"expiresInDays"`
}

// EksdReleaseRef names an EKS Distro release object.
type EksdReleaseRef struct {
	// APIVersion is the object's API version.
	APIVersion string `json:"apiVersion"`
	// Kind is the object's kind.
	Kind string `json:"kind"`
	// Name is the object's name.
	Name string `json:"name"`
	// Namespace is the object's namespace.
	Namespace string `json:"namespace,omitempty"`
}

// EmptyStatus stands in the kinds that have nothing to report, so that a file with `status: {}` applies.
type EmptyStatus struct{}
