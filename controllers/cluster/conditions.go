package cluster

import (
	"cmp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	anywhere "github.com/metalsync/metalsync/api/anywhere/v1alpha1"
	"github.com/metalsync/metalsync/api/condition"
	"github.com/metalsync/metalsync/internal/addons"
	"github.com/metalsync/metalsync/internal/clusterspec"
)

// conditionsOf returns the conditions that follow the previous ones. Ready is about the spec in force, so Accepted is no part of it.
func conditionsOf(now time.Time, previous condition.Conditions, groups []groupState, visit *outcome, accepted condition.Condition, deletion *refusal) condition.Conditions {
	initializing := judgeInitialized(previous, groups)
	controlPlane := judgeControlPlane(initializing, groups)
	machines := []condition.Condition{
		initializing.as(anywhere.ControlPlaneInitializedCondition),
		controlPlane.as(anywhere.ControlPlaneReadyCondition),
		judgeWorkers(initializing, groups).as(anywhere.WorkersReadyCondition),
	}
	cni := cniCondition(previous.Get(anywhere.DefaultCNIConfiguredCondition), visit, controlPlane.reason == "")
	summarised := machines
	switch {
	case deletion != nil && deletion.reason == reasonDeleting:
		summarised = []condition.Condition{waiting(condition.Reason(deletion.reason), "%s", deletion.message).as("")}
	case deletion != nil:
		summarised = []condition.Condition{verdict{condition.Reason(deletion.reason), condition.SeverityError, deletion.message}.as("")}
	case cni.Reason != reasonCNISkipped:
		summarised = append(summarised, cni)
	}
	next := previous.Next(now, slices.Concat(machines, []condition.Condition{cni, accepted})...)
	next[0] = previous.Next(now, summarised...)[0]
	return next
}

func (v verdict) as(t condition.Type) condition.Condition {
	if v.reason == "" {
		return condition.True(t, "")
	}
	return condition.Condition{Type: t, Status: metav1.ConditionFalse, Severity: v.severity, Reason: v.reason, Message: bounded(v.message)}
}

func stateOf(groups []groupState, name string) (groupState, bool) {
	if i := slices.IndexFunc(groups, func(g groupState) bool { return g.record.Name == name }); i >= 0 {
		return groups[i], true
	}
	return groupState{record: clusterspec.GroupRecord{Name: name}}, false
}

func judgeInitialized(previous condition.Conditions, groups []groupState) verdict {
	switch controlPlane, _ := stateOf(groups, controlPlaneGroup); {
	case previous.IsTrue(anywhere.ControlPlaneInitializedCondition):
	case !controlPlane.exists:
		return waiting(reasonInitializing, "there is no control plane yet")
	case !controlPlane.Current:
		return waiting(reasonOutdated, "Cluster API has yet to report on the control plane")
	case !controlPlane.Available():
		return waiting(reasonInitializing, "waiting for %s", cmp.Or(controlPlane.note, "the first control plane machine"))
	}
	return verdict{}
}

func judgeControlPlane(initializing verdict, groups []groupState) verdict {
	var etcd verdict
	if state, external := stateOf(groups, etcdGroup); external {
		etcd = state.judgeProgress()
	}
	controlPlane, _ := stateOf(groups, controlPlaneGroup)
	return cmp.Or(etcd, initializing, controlPlane.judge())
}

// judgeWorkers returns the verdict whose reason comes first, and names its group.
func judgeWorkers(initializing verdict, groups []groupState) verdict {
	if initializing.reason != "" {
		return waiting(reasonNotInitialized, "waiting for the control plane")
	}
	order := []condition.Reason{reasonOutdated, reasonRolling, reasonInPlace, reasonScalingUp, reasonScalingDown, reasonNodesNotReady, reasonAutoscaler, reasonDeploymentNotReady, ""}
	var first verdict
	for _, group := range groups {
		if name := group.record.Name; name != controlPlaneGroup && name != etcdGroup {
			if v := group.judge(); slices.Index(order, v.reason) < slices.Index(order, first.reason) {
				first = verdict{v.reason, v.severity, name + ": " + v.message}
			}
		}
	}
	return first
}

func cniCondition(previous *condition.Condition, visit *outcome, controlPlaneReady bool) condition.Condition {
	installed := previous != nil && (previous.Status == metav1.ConditionTrue || previous.Reason == reasonCNISkipped)
	var v verdict
	switch {
	// A control plane that is down says nothing about a CNI that was in place.
	case visit == nil && previous != nil, visit != nil && visit.failure != "" && !controlPlaneReady && installed:
		return *previous
	case visit == nil:
		v = waiting(reasonControlPlaneDown, "waiting for the API server")
	case visit.failure != "" && !controlPlaneReady:
		v = waiting(reasonControlPlaneDown, "%s", visit.failure)
	case visit.failure != "":
		v = verdict{reasonAddonsFailed, condition.SeverityWarning, visit.failure}
	case visit.cni == addons.CNISkipped:
		v = verdict{reasonCNISkipped, condition.SeverityWarning, "the CNI is left as it is, since skipUpgrade is set or another tool installed it"}
	case visit.cni == addons.CNIUpgrading:
		v = waiting(reasonCNIUpgrading, "the CNI's pods are being replaced")
	}
	return v.as(anywhere.DefaultCNIConfiguredCondition)
}
