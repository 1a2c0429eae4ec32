package cluster

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	anywhere "github.com/metalsync/metalsync/api/anywhere/v1alpha1"
	"github.com/metalsync/metalsync/api/condition"
	"github.com/metalsync/metalsync/internal/redact"
	"github.com/metalsync/metalsync/internal/rollout"
)

const messageLimit = 4000

func bounded(message string) string {
	return redact.Message(message, messageLimit)
}

func (r *reconciler) patchStatus(ctx context.Context, s *scope, passErr error) error {
	before := s.cluster.Status
	s.cluster.Status = s.status(time.Now(), passErr)
	if equality.Semantic.DeepEqual(before, s.cluster.Status) {
		return nil
	}
	// Testing the UID keeps this status off a new Cluster of the same name, and does not fail for a mere edit.
	type operation struct {
		Op    string `json:"op"`
		Path  string `json:"path"`
		Value any    `json:"value"`
	}
	data, err := json.Marshal([]operation{{"test", "/metadata/uid", s.cluster.UID}, {"add", "/status", s.cluster.Status}})
	if err != nil {
		return err
	}
	return ignoreAbsent(r.client.Status().Patch(ctx, s.cluster, client.RawPatch(types.JSONPatchType, data)))
}

// status works the whole status out from what the pass saw.
func (s *scope) status(now time.Time, passErr error) anywhere.ClusterStatus {
	status, groups := *s.cluster.Status.DeepCopy(), s.groups()
	status.Conditions = conditionsOf(now, status.Conditions, groups, s.addons, s.acceptedCondition(passErr), s.deletion)
	status.MachineGroups = nil
	for _, group := range groups {
		status.MachineGroups = append(status.MachineGroups, group.status())
	}
	switch failure := s.failure(passErr); {
	case failure != nil:
		status.FailureReason, status.FailureMessage = &failure.reason, new(bounded(failure.message))
	case s.accepted || s.deletion != nil:
		status.FailureReason, status.FailureMessage = nil, nil
	}
	if s.spec != nil {
		status.IgnoredFields = s.ignoredFields()
	}
	if status.Conditions.IsTrue(condition.Ready) {
		status.ClusterCertificateInfo = certificates(now, s.machines)
	}
	if passErr != nil {
		return status
	}
	status.ObservedGeneration = s.cluster.Generation
	if s.accepted && !slices.ContainsFunc(groups, func(g groupState) bool { return !g.exists || g.behind }) {
		status.ReconciledGeneration, status.ChildrenReconciledGeneration = s.cluster.Generation, 0
		for _, config := range s.spec.Configs {
			status.ChildrenReconciledGeneration += config.GetGeneration()
		}
	}
	return status
}

// failure returns what needs a person, or nil.
func (s *scope) failure(passErr error) *refusal {
	switch {
	case s.deletion != nil && s.deletion.reason == reasonDeletionBlocked:
		return s.deletion
	case s.refusal != nil:
		return s.refusal
	case passErr != nil:
		return refuse(reasonReconcileFailed, "%v", passErr)
	}
	return nil
}

func (s *scope) acceptedCondition(passErr error) condition.Condition {
	const accepted = anywhere.AcceptedCondition
	previous := s.cluster.Status.Conditions.Get(accepted)
	switch failure := s.failure(passErr); {
	case s.accepted:
		return condition.True(accepted, "The newest spec is in force")
	case s.cluster.DeletionTimestamp != nil && previous != nil:
		return *previous
	case failure != nil:
		severity := condition.SeverityError
		if failure.reason == reasonWaitingForSync || failure.reason == reasonEarlierUpgrade {
			severity = condition.SeverityInfo
		}
		return verdict{condition.Reason(failure.reason), severity, failure.message}.as(accepted)
	case s.cluster.Paused():
		return condition.Condition{Type: accepted, Status: metav1.ConditionUnknown, Reason: reasonPaused,
			Message: "No spec is judged and nothing is changed; remove the annotation " + anywhere.PausedAnnotation + " to go on"}
	}
	return condition.Unknown(accepted, "The spec has not been judged")
}

func (s *scope) ignoredFields() (fields []string) {
	for _, fault := range s.spec.Ignored() {
		fields = append(fields, bounded(fault.String()))
	}
	if s.built != nil {
		for _, warning := range s.built.Warnings {
			fields = append(fields, bounded(warning))
		}
	}
	for _, group := range s.groups() {
		if name, differs := group.record.Name, group.record.Differs; len(differs) > 0 {
			fields = append(fields, bounded(fmt.Sprintf("group %s was adopted with other settings than the spec gives (%s), and keeps them until it rolls; to roll it now, annotate the Cluster with %s=%[1]s",
				name, redact.Sample(differs, 10, ", "), rollout.ConvergeAnnotation)))
		}
	}
	return fields
}

func certificates(now time.Time, machines []clusterv1.Machine) (infos []anywhere.ClusterCertificateInfo) {
	for i := range machines {
		if expiry := machines[i].Status.CertificatesExpiryDate; !expiry.IsZero() {
			infos = append(infos, anywhere.ClusterCertificateInfo{Machine: machines[i].Name, ExpiresInDays: int(expiry.Sub(now) / (24 * time.Hour))})
		}
	}
	slices.SortFunc(infos, func(a, b anywhere.ClusterCertificateInfo) int { return cmp.Compare(a.Machine, b.Machine) })
	return infos
}
