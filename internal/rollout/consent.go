package rollout

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/metalsync/metalsync/internal/fleet"
)

// A sync passes consent to the cluster controller in fleet.ConsentAnnotation on the Cluster.
// Each entry names the outcome as well as the token. So a commit that is half
// applied, or a later edit with kubectl, cannot spend consent on something else.

// Consent returns the annotation's value for changes that a plan has let through. With
// firstBuild it also clears this very Cluster object to be built from nothing.
func Consent(cluster metav1.Object, changes []Change, firstBuild bool) string {
	var entries []string
	if firstBuild {
		entries = append(entries, buildEntry(cluster))
	}
	for _, change := range changes {
		if change.Destructive() {
			entries = append(entries, change.entry())
		}
	}
	slices.Sort(entries)
	return strings.Join(entries, " ")
}

// Unconsented returns the destructive changes for which the Cluster carries no consent.
func Unconsented(cluster metav1.Object, changes []Change) []Change {
	return slices.DeleteFunc(slices.Clone(changes), func(c Change) bool { return !c.Destructive() || carries(cluster, c.entry()) })
}

// MayBuild reports whether a sync has made sure that the cluster does not run already.
func MayBuild(cluster metav1.Object) bool {
	return carries(cluster, buildEntry(cluster))
}

func carries(cluster metav1.Object, entry string) bool {
	return slices.Contains(strings.Fields(cluster.GetAnnotations()[fleet.ConsentAnnotation]), entry)
}

func (c Change) entry() string {
	return c.Group + "=" + fleet.Consent(c.Action, c.Token) + ":" + c.outcome
}

func buildEntry(cluster metav1.Object) string {
	return fleet.Consent(Create, string(cluster.GetUID()))
}
