package inventory

import (
	"strings"
	"testing"

	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/metalsync/metalsync/internal/fleet"
)

func TestErasure(t *testing.T) {
	type edit = func(*metal3.BareMetalHost)
	host := func(edits ...edit) *metal3.BareMetalHost {
		h := installed("02:00:00:00:00:01")
		h.Status.HardwareDetails = &metal3.HardwareDetails{Storage: []metal3.Storage{{SerialNumber: "S123"}}}
		h.Status.OperationHistory.Inspect.Start, h.Status.OperationHistory.Provision.Start = metav1.Unix(1, 0), metav1.Unix(2, 0)
		for _, edit := range edits {
			edit(h)
		}
		return h
	}
	mark := func(key, value string) edit {
		return func(h *metal3.BareMetalHost) { metav1.SetMetaDataAnnotation(&h.ObjectMeta, key, value) }
	}
	deleted := func(h *metal3.BareMetalHost) {
		h.DeletionTimestamp, h.Status.Provisioning.State = new(metav1.Unix(3, 0)), metal3.StateDeleting
	}
	blank := func(h *metal3.BareMetalHost) {
		h.Status.Provisioning = metal3.ProvisionStatus{State: metal3.StateAvailable}
	}
	ended := func(h *metal3.BareMetalHost) { h.Status.OperationHistory.Deprovision.End = metav1.Unix(4, 0) }
	disabled := func(h *metal3.BareMetalHost) { h.Spec.AutomatedCleaningMode = metal3.CleaningModeDisabled }
	failing := func(h *metal3.BareMetalHost) { h.Status.ErrorType = metal3.ProvisioningError }
	deployEnded := func(at int64) edit {
		return func(h *metal3.BareMetalHost) {
			h.Status.OperationHistory.Provision.End, h.Status.OperationHistory.Deprovision.Start = metav1.Unix(at, 0), metav1.Unix(3, 0)
		}
	}
	stillOn := func(h *metal3.BareMetalHost) { h.Status.ErrorType = metal3.PowerManagementError }
	later := func(h *metal3.BareMetalHost) { h.DeletionTimestamp = new(metav1.Unix(5, 0)) }
	detached := func(h *metal3.BareMetalHost) { h.Status.OperationalStatus = metal3.OperationalStatusDetached }
	unused := func(h *metal3.BareMetalHost) { h.Status.OperationHistory.Provision = metal3.OperationMetric{} }
	restored := func(h *metal3.BareMetalHost) { h.Status.OperationHistory = metal3.OperationHistory{} }
	abandoned := func(h *metal3.BareMetalHost) {
		mark(fleet.TokenAnnotation, "t")(h)
		mark(fleet.ConsentAnnotation, "abandon:t")(h)
	}

	for name, c := range map[string]struct {
		recorded, seen *metal3.BareMetalHost
		fate           Fate
		erasure        fleet.Erasure
	}{
		"cleaned":                   {host(), host(blank, ended, deleted), Retired, fleet.Erased},
		"cleaning disabled":         {host(), host(blank, ended, deleted, disabled), Retired, fleet.CleaningDisabled},
		"disabled by its set":       {host(), host(blank, ended, deleted, mark(fleet.CleaningAnnotation, "disabled")), Retired, fleet.CleaningDisabled},
		"disabled only afterwards":  {host(), host(blank, ended, deleted, disabled, mark(fleet.CleaningAnnotation, "metadata")), Retired, fleet.Erased},
		"given up":                  {host(), host(ended, deleted), Forgotten, fleet.CleaningFailed},
		"given up after no install": {host(), host(blank, ended, deleted, failing), Retired, fleet.CleaningFailed},
		"deleted in its install":    {host(), host(blank, ended, deleted, deployEnded(3)), Retired, fleet.NotObserved},
		"the same, with a dead BMC": {host(), host(blank, ended, deleted, deployEnded(3), stillOn), Retired, fleet.NotObserved},
		"deleted once it was idle":  {host(), host(blank, ended, deleted, deployEnded(3), later), Retired, fleet.Erased},
		"cleaned, and still on":     {host(), host(blank, ended, deleted, deployEnded(2), stillOn), Retired, fleet.Erased},
		"never installed":           {host(), host(blank, unused, deleted), Retired, fleet.NeverInstalled},
		"restored without history":  {host(), host(blank, restored, deleted), Retired, fleet.NotObserved},
		"forgotten":                 {host(), host(detached, deleted), Forgotten, fleet.NotErased},
		"abandoned in its cleaning": {host(), host(ended, deleted, detached, abandoned), Abandoned, fleet.NotErased},
		"unseen, abandoned":         {host(abandoned), nil, Abandoned, fleet.NotErased},
		"unseen, in its cleaning":   {host(deleted), nil, Retired, fleet.NotObserved},
		"unseen, after it":          {host(blank, ended, mark(fleet.RetiringAnnotation, "")), nil, Retired, fleet.Erased},
		"unseen, by an old record":  {host(blank, ended), nil, Retired, fleet.NotObserved},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBranch(t)
			b.write(c.recorded, nil)
			b.write(nil, c.seen)
			b.writer = Writer{Sync: syncKey}
			b.Expect(b.write(nil, nil)).To(BeEmpty(), "a restart changes nothing")
			b.Expect(b.writer.departed).To(ConsistOf(And(HaveField("Fate", c.fate), HaveField("Erasure", c.erasure), HaveField("ErasureNote", Not(BeEmpty())))))
			readme := string(b.MapFS[syncKey.String()+"/"+readmeFile].Data)
			b.Expect(strings.Contains(readme, string(c.erasure)+"; disks: S123")).To(Equal(c.erasure != fleet.Erased))
		})
	}
}

func TestANewBoardLeavesNoTombstone(t *testing.T) {
	const oldMAC = "02:00:00:00:00:01"
	replacing, next := installed(oldMAC), installed("02:00:00:00:00:02")
	replacing.Annotations = map[string]string{fleet.ReplacingAnnotation: ""}
	next.Annotations = map[string]string{fleet.FormerMACsAnnotation: oldMAC}

	b := newBranch(t)
	b.write(installed(oldMAC), nil)
	b.write(nil, replacing)
	b.Expect(Absent(b, fleet.Fleet{})).To(HaveLen(1), "it is guarded meanwhile")
	b.Expect(list(b, syncKey, tombstonesDir)).To(BeEmpty())
	b.write(next, nil)
	b.Expect(b.writer.departed).To(BeEmpty())

	b = newBranch(t)
	b.write(installed(oldMAC), nil)
	b.write(next, nil)
	b.Expect(b.writer.departed).To(BeEmpty(), "the branch saw none of it")
}
