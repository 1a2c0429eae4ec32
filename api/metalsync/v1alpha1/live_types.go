package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// LiveApproval is consent that was given straight to the cluster.
type LiveApproval struct {
	Approval `json:",inline"`

	// Edit is set if the step comes of an edit made in the cluster, and not of a
	// revision. It identifies the outcome, so that no other edit can use the consent.
	// +optional
	Edit string `json:"edit,omitempty"`

	// By is who gave it, in their client's words.
	// +kubebuilder:validation:MaxLength=256
	By string `json:"by"`

	// Reason is why.
	// +kubebuilder:validation:MaxLength=256
	// +optional
	Reason string `json:"reason,omitempty"`

	// Time is when.
	Time metav1.Time `json:"time"`
}

// Preview is what a sync would do if it ran now. It holds no Secret's values.
type Preview struct {
	// Request is the value of the annotation metalsync.io/preview that this answers.
	Request string `json:"request"`

	// Changes lists the first 300 differences that would be written.
	// +listType=atomic
	// +optional
	Changes []PreviewChange `json:"changes,omitempty"`

	// Steps lists the first 200 things that would happen to machines, those that lack consent first.
	// +listType=atomic
	// +optional
	Steps []PreviewStep `json:"steps,omitempty"`

	// Notes say, for people, which revisions were judged, and what is unknown or left out.
	// +listType=atomic
	// +optional
	Notes []string `json:"notes,omitempty"`

	// Incomplete means that more may be reverted than Changes shows.
	// +optional
	Incomplete bool `json:"incomplete,omitempty"`
}

// PreviewChange is one difference between an object and its manifest.
type PreviewChange struct {
	// Object is the kind, namespace and name.
	Object string `json:"object"`

	// Change is the field with its live and its wanted value, or what becomes of the whole object.
	Change string `json:"change"`

	// Revert means that this undoes an edit made in the cluster. Otherwise a newer commit brings it.
	// +optional
	Revert bool `json:"revert,omitempty"`
}

// PreviewStep is one thing that would happen to a machine, or to a group of a cluster's machines.
type PreviewStep struct {
	Approval `json:",inline"`

	// Entry is the set entry that has or gets the machine.
	// +optional
	Entry string `json:"entry,omitempty"`

	// Cause says, for people, where the step comes from.
	Cause string `json:"cause"`

	// Edit is as in a live approval.
	// +optional
	Edit string `json:"edit,omitempty"`

	// NeedsConsent means that the step is destructive, and nobody has approved it.
	// +optional
	NeedsConsent bool `json:"needsConsent,omitempty"`

	// Held means that the step waits for the end of a hold or a power override on the host.
	// +optional
	Held bool `json:"held,omitempty"`
}
