// Package inventory is the format of the status branch. It is stored by users,
// so every version must stay readable. It holds no secret and nothing that
// changes while the fleet does not.
package inventory

import (
	"maps"
	"strings"

	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	anywhere "github.com/metalsync/metalsync/api/anywhere/v1alpha1"
	baremetal "github.com/metalsync/metalsync/api/baremetal/v1beta1"
	"github.com/metalsync/metalsync/api/condition"
	metalsync "github.com/metalsync/metalsync/api/metalsync/v1alpha1"
	"github.com/metalsync/metalsync/internal/fleet"
	"github.com/metalsync/metalsync/internal/redact"
)

// FormatVersion is the version that this program writes, and the newest that it reads.
const FormatVersion = 1

const maxMessage = 1000

// Status is status.yaml.
type Status struct {
	FormatVersion int `json:"formatVersion"`
	// ClusterID is the UID of the writing cluster's kube-system namespace.
	ClusterID string `json:"clusterID"`
	// Path and Prune are the sync's, for a plan made without the cluster.
	Path            string `json:"path"`
	Prune           bool   `json:"prune"`
	Suspended       bool   `json:"suspended,omitempty"`
	AppliedRevision string `json:"appliedRevision,omitempty"`
	// Settings is the rest of the sync's spec.
	Settings *Settings `json:"settings,omitempty"`
	// Held is a revision that waits for consent.
	Held *Rejection `json:"held,omitempty"`
	// Refused is a revision that cannot be applied as it is.
	Refused *Rejection `json:"refused,omitempty"`
	// LiveApprovals is the latest consent that was given straight to the cluster. It is a record, and gives none.
	LiveApprovals []metalsync.LiveApproval `json:"liveApprovals,omitempty"`
}

// Rejection says why a revision is not applied.
type Rejection struct {
	Revision         string               `json:"revision"`
	Reason           string               `json:"reason"`
	Message          string               `json:"message"`
	MissingApprovals []metalsync.Approval `json:"missingApprovals,omitempty"`
}

// Fate is what became of a machine that has no host any more, or of a cluster.
type Fate string

const (
	// Retired means that the host was deleted and the machine holds no installation.
	Retired Fate = "retired"
	// Forgotten means that the host was deleted and the machine keeps its installation.
	Forgotten Fate = "forgotten"
	// Abandoned means that the host was deleted without Metal3 reaching the machine, which is not erased.
	Abandoned Fate = "abandoned"
	// Missing means that the host of an installed machine is gone, and nobody saw how.
	Missing Fate = "missing"
)

// Host is a file under hosts/ or tombstones/.
type Host struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Fate      Fate   `json:"fate,omitempty"`
	// Erasure is set once a teardown has finished, and in a tombstone, where ErasureNote spells it out.
	Erasure     fleet.Erasure `json:"erasure,omitempty"`
	ErasureNote string        `json:"erasureNote,omitempty"`

	State             metal3.ProvisioningState `json:"state"`
	OperationalStatus metal3.OperationalStatus `json:"operationalStatus,omitempty"`
	PoweredOn         bool                     `json:"poweredOn"`
	Deleting          bool                     `json:"deleting,omitempty"`
	Error             *HostError               `json:"error,omitempty"`
	Token             string                   `json:"token,omitempty"`
	// Credentials is verified, pending or rejected, as Metal3 last saw the BMC Secret.
	Credentials string `json:"credentials,omitempty"`
	// Claim repeats, for people, what the spec, labels and annotations say.
	Claim *Claim `json:"claim,omitempty"`

	// Image, CustomDeploy and BootMode are what is installed; the spec has what is asked for.
	Image        *metal3.Image           `json:"image,omitempty"`
	CustomDeploy *metal3.CustomDeploy    `json:"customDeploy,omitempty"`
	BootMode     metal3.BootMode         `json:"bootMode,omitempty"`
	Hardware     *metal3.HardwareDetails `json:"hardware,omitempty"`

	Labels      map[string]string        `json:"labels,omitempty"`
	Annotations map[string]string        `json:"annotations,omitempty"`
	Spec        metal3.BareMetalHostSpec `json:"spec"`
}

// HostError is what Metal3 reports as wrong with a host.
type HostError struct {
	Type    metal3.ErrorType `json:"type"`
	Message string           `json:"message"`
}

// Claim is the set entry that holds a host.
type Claim struct {
	Set      string `json:"set"`
	Hostname string `json:"hostname"`
	Address  string `json:"address,omitempty"`
}

// RecordHost returns the record of a host.
func RecordHost(h *metal3.BareMetalHost) *Host {
	h = fleet.Steady(h)
	status := &h.Status
	record := &Host{
		Namespace: h.Namespace, Name: h.Name, Erasure: finishedTeardown(h),
		State: status.Provisioning.State, OperationalStatus: status.OperationalStatus,
		PoweredOn: status.PoweredOn, Deleting: h.DeletionTimestamp != nil, Token: fleet.Token(h),
		Image: withoutSecrets(&status.Provisioning.Image), CustomDeploy: status.Provisioning.CustomDeploy,
		BootMode: status.Provisioning.BootMode, Hardware: status.HardwareDetails,
		Labels: h.Labels, Annotations: recordedAnnotations(h), Spec: h.Spec,
	}
	record.Spec.Image = withoutSecrets(h.Spec.Image)
	record.Spec.BMC.Address = redact.Address(h.Spec.BMC.Address)
	if status.LastUpdated != nil {
		record.Credentials = fleet.Credentials(h, "")
	}
	if status.ErrorType != "" {
		record.Error = &HostError{Type: status.ErrorType, Message: redact.Message(fleet.ErrorMessage(h), maxMessage)}
	}
	if claim, ok := fleet.ClaimOf(h); ok {
		record.Claim = &Claim{Set: claim.Set.String(), Hostname: claim.Hostname, Address: h.Annotations[fleet.AddressAnnotation]}
	}
	return record
}

// Object returns the host that a record describes.
func (r *Host) Object() *metal3.BareMetalHost {
	h := &metal3.BareMetalHost{
		ObjectMeta: metav1.ObjectMeta{Namespace: r.Namespace, Name: r.Name, Labels: r.Labels, Annotations: maps.Clone(r.Annotations)},
		Spec:       r.Spec,
		Status: metal3.BareMetalHostStatus{
			OperationalStatus: r.OperationalStatus, PoweredOn: r.PoweredOn, HardwareDetails: r.Hardware,
			Provisioning: metal3.ProvisionStatus{State: r.State, CustomDeploy: r.CustomDeploy, BootMode: r.BootMode},
		},
	}
	if r.Token != "" {
		metav1.SetMetaDataAnnotation(&h.ObjectMeta, fleet.TokenAnnotation, r.Token)
	}
	if r.Image != nil {
		h.Status.Provisioning.Image = *r.Image
	}
	if r.Error != nil {
		h.Status.ErrorType, h.Status.ErrorMessage = r.Error.Type, r.Error.Message
	}
	if r.Deleting && r.Fate == "" {
		h.DeletionTimestamp = &metav1.Time{}
	}
	return h
}

// beingWiped reports whether Metal3 had been told to erase the machine.
func (r *Host) beingWiped() bool {
	h := r.Object()
	told := r.Deleting || fleet.Releasing(h) || r.State == metal3.StateDeprovisioning
	return told && fleet.RemovalAction(h) == fleet.Wipe
}

func withoutSecrets(image *metal3.Image) *metal3.Image {
	if image == nil || image.URL == "" {
		return nil
	}
	clean := *image
	clean.URL, clean.Checksum = redact.URLs(image.URL), redact.URLs(image.Checksum)
	return &clean
}

// recordedAnnotations keeps the annotations that steer Metal3 or us. Others may hold anything.
func recordedAnnotations(o metav1.Object) map[string]string {
	kept := map[string]string{}
	for key, value := range o.GetAnnotations() {
		domain, _, _ := strings.Cut(key, "/")
		switch {
		case key == fleet.TokenAnnotation, key == metal3.HardwareDetailsAnnotation:
		case key == metal3.StatusAnnotation:
			kept[key] = ""
		case domain == "metalsync.io", domain == "kustomize.toolkit.fluxcd.io", domain == "openstack.org", strings.HasSuffix(domain, ".metal3.io"),
			domain == anywhere.GroupVersion.Group:
			kept[key] = value
		}
	}
	return kept
}

// Set is a file under sets/.
type Set struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Ready     bool   `json:"ready"`
	Message   string `json:"message,omitempty"`
	// Hosts is the set's status.baremetalHosts.
	Hosts map[string]baremetal.HostStatus `json:"hosts,omitempty"`
	// Outdated and Wave are the set's status.outdatedHosts and status.wave.
	Outdated map[string][]string   `json:"outdated,omitempty"`
	Wave     *baremetal.WaveStatus `json:"wave,omitempty"`

	Labels      map[string]string                   `json:"labels,omitempty"`
	Annotations map[string]string                   `json:"annotations,omitempty"`
	Spec        baremetal.OpenStackBaremetalSetSpec `json:"spec"`
}

// RecordSet returns the record of a set.
func RecordSet(s *baremetal.OpenStackBaremetalSet) *Set {
	record := &Set{
		Namespace: s.Namespace, Name: s.Name, Hosts: s.Status.BaremetalHosts, Outdated: s.Status.OutdatedHosts, Wave: s.Status.Wave,
		Labels: s.Labels, Annotations: recordedAnnotations(s), Spec: s.Spec,
	}
	record.Spec.OSContainerImageURL = redact.URLs(s.Spec.OSContainerImageURL)
	record.Spec.OSImageChecksum = redact.URLs(s.Spec.OSImageChecksum)
	if ready := s.Status.Conditions.Get(condition.Ready); ready != nil {
		record.Ready = ready.Status == metav1.ConditionTrue && s.Status.ObservedGeneration == s.Generation
		record.Message = redact.Message(ready.Message, maxMessage)
	}
	return record
}

// Object returns the set that a record describes, without its conditions.
func (r *Set) Object() *baremetal.OpenStackBaremetalSet {
	return &baremetal.OpenStackBaremetalSet{
		ObjectMeta: metav1.ObjectMeta{Namespace: r.Namespace, Name: r.Name, Labels: r.Labels, Annotations: r.Annotations},
		Spec:       r.Spec,
		Status:     baremetal.OpenStackBaremetalSetStatus{BaremetalHosts: r.Hosts, OutdatedHosts: r.Outdated, Wave: r.Wave},
	}
}
