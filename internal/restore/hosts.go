package restore

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/metalsync/metalsync/internal/apply"
	"github.com/metalsync/metalsync/internal/fleet"
	"github.com/metalsync/metalsync/internal/inventory"
	"github.com/metalsync/metalsync/internal/manifest"
	"github.com/metalsync/metalsync/internal/plan"
	"github.com/metalsync/metalsync/internal/redact"
	"github.com/metalsync/metalsync/internal/revive"
)

// pausedByRestore is the value that tells our pause from a person's.
const pausedByRestore = "metalsync.io/restore"

// Host is a host as a restore leaves it, status included.
type Host struct {
	*metal3.BareMetalHost
	// forms has its manifests as its sync writes them, the applied one first.
	forms []*unstructured.Unstructured
}

// Doubt says why the host stays paused, or is empty.
func (h *Host) Doubt() string {
	return h.Annotations[fleet.DoubtfulAnnotation]
}

func (b *builder) planHosts() {
	records := map[types.NamespacedName]*inventory.Host{}
	for _, s := range b.Sources {
		for _, record := range s.Hosts {
			key := types.NamespacedName{Namespace: record.Namespace, Name: record.Name}
			// Two syncs record a host that one manages and the other's set claims. If they differ, one lags.
			if other := records[key]; other != nil && (other.Token != record.Token || other.State != record.State) {
				record = doubted(record, "two syncs have recorded it differently")
			}
			if record.Fate == "" {
				records[key] = record
			}
		}
	}
	for _, s := range b.Sources {
		for _, o := range s.Tip.Hosts {
			if _, recorded := records[o.ID.NamespacedName]; !recorded {
				records[o.ID.NamespacedName] = nil
			}
		}
	}
	for _, key := range sortedKeys(records) {
		host := b.unrecordedHost
		if record := records[key]; record != nil {
			host = func(types.NamespacedName) *Host { return b.recordedHost(record) }
		}
		b.Hosts = append(b.Hosts, host(key))
	}
}

func doubted(record *inventory.Host, why string) *inventory.Host {
	edited := *record
	edited.Annotations = map[string]string{fleet.DoubtfulAnnotation: why}
	maps.Copy(edited.Annotations, record.Annotations)
	return &edited
}

// unrecordedHost may have been registered, claimed and installed since the last record.
func (b *builder) unrecordedHost(key types.NamespacedName) *Host {
	o, s := b.atTip(manifest.HostKind, key)
	form := apply.Form(o, true, s.Sync)
	h := &Host{forms: []*unstructured.Unstructured{form}, BareMetalHost: &metal3.BareMetalHost{
		ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name, Labels: form.GetLabels(), Annotations: form.GetAnnotations(), Finalizers: form.GetFinalizers()},
		Spec:       *o.Host.Spec.DeepCopy(),
	}}
	h.dropRequests()
	h.doubt("it is in Git, and the status branch has no record of it")
	return h
}

func (b *builder) recordedHost(record *inventory.Host) *Host {
	h := &Host{BareMetalHost: record.Object().DeepCopy()}
	key := fleet.KeyOf(h)
	if h.Annotations == nil {
		h.Annotations = map[string]string{}
	}
	applied := b.applied(manifest.HostKind, key)
	tip, _ := b.atTip(manifest.HostKind, key)
	owner, managed := fleet.SyncOf(h)
	for _, o := range slices.Compact([]*manifest.Object{applied, tip}) {
		if o != nil && o.Host != nil && managed {
			h.forms = append(h.forms, apply.Form(o, true, owner))
		}
	}
	b.unhide(h, applied, tip)
	doubt := b.doubtOf(h.BareMetalHost, tip)

	h.callOffReplacement()
	h.DeletionTimestamp, h.Status = nil, revive.Status(h.BareMetalHost)
	h.addUnrecordedMetadata()
	h.dropRequests()
	for _, mark := range []string{fleet.ConsentAnnotation, fleet.RetiringAnnotation, fleet.RestoringAnnotation,
		fleet.ReinstallingAnnotation, fleet.ReplacingAnnotation, fleet.InstallFailedAnnotation} {
		delete(h.Annotations, mark)
	}
	newest, _ := b.likeliest(manifest.HostKind, key)
	if newest != nil && newest.Host != nil && readdressed(h.BareMetalHost, newest.Host) {
		// Metal3 would not let these be corrected afterwards.
		h.Spec.BootMACAddress, h.Spec.BMC = cmp.Or(newest.Host.Spec.BootMACAddress, h.Spec.BootMACAddress), newest.Host.Spec.BMC
		doubt = "Git has given it another boot MAC or BMC address"
	}
	if doubt != "" {
		h.doubt(doubt)
		h.takeImage(newest)
	} else if slices.ContainsFunc(b.Sources, (*Source).behind) {
		// An approval may have come and gone in those commits, and a revert would bring it back.
		h.Annotations[fleet.TokenAnnotation] = fleet.NewToken()
	}
	return h
}

// callOffReplacement ends the pause and the detachment of a board replacement, which nothing would finish.
func (h *Host) callOffReplacement() {
	if !fleet.Replacing(h.BareMetalHost) {
		return
	}
	if h.Annotations[metal3.PausedAnnotation] == fleet.ReplacingAnnotation {
		delete(h.Annotations, metal3.PausedAnnotation)
	}
	if h.Annotations[fleet.ReplacingAnnotation] != fleet.StaysDetached && !fleet.Retiring(h.BareMetalHost) {
		delete(h.Annotations, metal3.DetachedAnnotation)
		h.Status.OperationalStatus = metal3.OperationalStatusOK
	}
}

// takeImage gives a doubtful host the image that Git now names. If it is then settled as
// installed, the worst is a reinstall that is missed, and not one that happens twice.
func (h *Host) takeImage(newest *manifest.Object) {
	if newest != nil && newest.Host != nil && fleet.Deploys(&newest.Host.Spec) && !plan.ClaimHolds(h.BareMetalHost, newest) {
		h.Spec.Image, h.Spec.CustomDeploy = newest.Host.Spec.Image.DeepCopy(), newest.Host.Spec.CustomDeploy.DeepCopy()
	}
}

func readdressed(was, is *metal3.BareMetalHost) bool {
	return is.Spec.BootMACAddress != "" && fleet.NormalMAC(is.Spec.BootMACAddress) != fleet.NormalMAC(was.Spec.BootMACAddress) ||
		is.Spec.BMC.Address != "" && is.Spec.BMC.Address != was.Spec.BMC.Address
}

func (h *Host) doubt(why string) {
	metav1.SetMetaDataAnnotation(&h.ObjectMeta, fleet.DoubtfulAnnotation, why)
	h.Annotations[fleet.TokenAnnotation] = fleet.NewToken()
	if !fleet.Paused(h.BareMetalHost) {
		h.Annotations[metal3.PausedAnnotation] = pausedByRestore
	}
}

// addUnrecordedMetadata takes from Git the annotations that records leave out, and the finalizers.
func (h *Host) addUnrecordedMetadata() {
	if len(h.forms) == 0 {
		return
	}
	declared := &metal3.BareMetalHost{ObjectMeta: metav1.ObjectMeta{Annotations: h.forms[0].GetAnnotations()}}
	recorded := inventory.RecordHost(declared).Annotations
	for key, value := range declared.Annotations {
		if _, ok := recorded[key]; !ok {
			h.Annotations[key] = value
		}
	}
	h.Finalizers = h.forms[0].GetFinalizers()
	// The lost cluster may have passed the newest requests on, and a reboot must not happen twice.
	if requests := h.forms[len(h.forms)-1].GetAnnotations()[fleet.RequestsAnnotation]; requests != "" {
		h.Annotations[fleet.RequestsAnnotation] = requests
	}
}

func (h *Host) dropRequests() {
	maps.DeleteFunc(h.Annotations, fleet.IsRequest)
}

// unhide puts back the URL credentials and queries that the record hides. A URL that Git
// lacks stays hidden in both spec and status: Metal3 only compares the two.
func (b *builder) unhide(h *Host, manifests ...*manifest.Object) {
	known := map[string]string{}
	if claim, claimed := fleet.ClaimOf(h.BareMetalHost); claimed {
		maps.Copy(known, b.setURLs(claim.Set))
	}
	for _, o := range slices.Backward(manifests) {
		if o == nil || o.Host == nil {
			continue
		}
		known[redact.Address(o.Host.Spec.BMC.Address)] = o.Host.Spec.BMC.Address
		if image := o.Host.Spec.Image; image != nil {
			known[redact.URLs(image.URL)], known[redact.URLs(image.Checksum)] = image.URL, image.Checksum
		}
	}
	fields := []*string{&h.Spec.BMC.Address, &h.Status.Provisioning.Image.URL, &h.Status.Provisioning.Image.Checksum}
	if h.Spec.Image != nil {
		fields = append(fields, &h.Spec.Image.URL, &h.Spec.Image.Checksum)
	}
	var hidden []string
	for _, field := range fields {
		if *field = cmp.Or(known[*field], *field); strings.Contains(*field, redact.Mask) && !slices.Contains(hidden, *field) {
			hidden = append(hidden, *field)
		}
	}
	if len(hidden) > 0 {
		b.Warnings = append(b.Warnings, fmt.Sprintf("host %s keeps %s as written here, since Git lacks the hidden part", fleet.KeyOf(h), strings.Join(hidden, " and ")))
	}
}

func (b *builder) setURLs(key types.NamespacedName) map[string]string {
	if b.urls[key] == nil {
		b.urls[key] = map[string]string{}
		tip, _ := b.atTip(manifest.SetKind, key)
		applied := b.applied(manifest.SetKind, key)
		for _, o := range []*manifest.Object{tip, applied} {
			if o != nil && o.Set != nil {
				for _, url := range []string{o.Set.Spec.OSContainerImageURL, o.Set.Spec.OSImageChecksum} {
					b.urls[key][redact.URLs(url)] = url
				}
			}
		}
	}
	return b.urls[key]
}
