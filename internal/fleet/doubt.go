package fleet

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/metalsync/metalsync/internal/redact"
)

// The annotations of a restore.
const (
	// DoubtfulAnnotation marks a paused host whose machine may hold anything. The value says why.
	DoubtfulAnnotation = "metalsync.io/doubtful"
	// DoubtfulEntriesAnnotation lists, on a set, the entries that may have a machine which no record names.
	DoubtfulEntriesAnnotation = "metalsync.io/doubtful-entries"
	// RestoringAnnotation marks a GitSync or a host that a restore has yet to finish with.
	RestoringAnnotation = "metalsync.io/restoring"
	// StoodDownAnnotation holds, on a GitSync, the ID of the cluster that has taken its fleet over.
	StoodDownAnnotation = "metalsync.io/stood-down"
)

// SetPausedAnnotation keeps the set controller from acting on a set.
const SetPausedAnnotation = "openstack.org/paused"

// Doubtful reports whether nobody has said, since a restore, what the host's machine holds.
func Doubtful(h *metal3.BareMetalHost) bool {
	return metav1.HasAnnotation(h.ObjectMeta, DoubtfulAnnotation)
}

// DoubtfulEntries returns the hostnames that a set must not claim a host for.
func DoubtfulEntries(set metav1.Object) map[string]bool {
	entries := map[string]bool{}
	for hostname := range strings.SplitSeq(set.GetAnnotations()[DoubtfulEntriesAnnotation], ",") {
		if hostname != "" {
			entries[hostname] = true
		}
	}
	return entries
}

// MarkDoubtfulEntries is the inverse of DoubtfulEntries.
func MarkDoubtfulEntries(set metav1.Object, entries map[string]bool) {
	annotations := map[string]string{}
	maps.Copy(annotations, set.GetAnnotations())
	delete(annotations, DoubtfulEntriesAnnotation)
	if len(entries) > 0 {
		annotations[DoubtfulEntriesAnnotation] = strings.Join(slices.Sorted(maps.Keys(entries)), ",")
	}
	set.SetAnnotations(annotations)
}

// Restoring reports whether a restore has yet to finish with an object.
func Restoring(o metav1.Object) bool {
	_, marked := o.GetAnnotations()[RestoringAnnotation]
	return marked
}

// StoodDown reports whether another cluster has taken a GitSync's fleet over.
func StoodDown(sync metav1.Object) bool {
	_, marked := sync.GetAnnotations()[StoodDownAnnotation]
	return marked
}

// Doubts describes, sorted, the fleet's doubtful hosts and each set's doubtful entries.
func (f Fleet) Doubts() []string {
	var doubts []string
	for key, host := range f.Hosts {
		if Doubtful(host) {
			doubts = append(doubts, fmt.Sprintf("host %s: doubtful until `metalsync host settle`: %s", key, host.Annotations[DoubtfulAnnotation]))
		}
	}
	for key, set := range f.Sets {
		if entries := slices.Sorted(maps.Keys(DoubtfulEntries(set))); len(entries) > 0 {
			doubts = append(doubts, fmt.Sprintf("set %s: doubtful until `metalsync host settle`: no host is recorded for %s", key, redact.Sample(entries, 10, ", ")))
		}
	}
	slices.Sort(doubts)
	return doubts
}
