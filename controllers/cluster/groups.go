package cluster

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	anywhere "github.com/metalsync/metalsync/api/anywhere/v1alpha1"
	"github.com/metalsync/metalsync/api/condition"
	"github.com/metalsync/metalsync/internal/capi"
	"github.com/metalsync/metalsync/internal/clusterspec"
	"github.com/metalsync/metalsync/internal/redact"
)

// groupState is one group of machines: what has been accepted for it, and how far it is.
type groupState struct {
	record clusterspec.GroupRecord
	capi.Progress
	exists, inPlace bool
	// behind is true while it waits for its turn to take an accepted change.
	behind bool
	// note says what keeps it from being ready, if that is known.
	note string
	// stopped says why its upgrade in place was refused or has failed.
	stopped string
}

// groups returns the recorded groups or, where there is no record, the live ones.
func (s *scope) groups() (states []groupState) {
	var records []clusterspec.GroupRecord
	if s.record != nil {
		records = s.record.Groups
	} else {
		for _, name := range slices.Sorted(maps.Keys(s.live)) {
			records = append(records, found(name, s.live[name]))
		}
	}
	for _, record := range records {
		state := groupState{record: record, note: s.obstacles[record.Name]}
		if live, exists := s.live[record.Name]; exists {
			state.exists, state.Progress, state.inPlace = true, live.Progress(), live.InPlace()
			state.behind = s.record != nil && !record.Removed && !reached(live, &record)
			state.note, state.stopped = stuckMachine(live, s.machines), live.GetAnnotations()[capi.StoppedAnnotation]
		}
		states = append(states, state)
	}
	return states
}

// verdict is why a group is not ready. It is zero if it is.
type verdict struct {
	reason   condition.Reason
	severity condition.Severity
	message  string
}

func waiting(reason condition.Reason, format string, args ...any) verdict {
	return verdict{reason, condition.SeverityInfo, fmt.Sprintf(format, args...)}
}

// judge looks at one group alone, so that no other's surplus hides its shortfall.
func (g groupState) judge() verdict {
	v := cmp.Or(g.judgeProgress(), g.judgeSize(), g.judgeHealth())
	if v.reason != "" && g.inPlace && g.stopped != "" {
		return verdict{reasonInPlace, condition.SeverityError, g.stopped}
	}
	if v.reason != "" && g.note != "" {
		v.message += "; " + g.note
	}
	return v
}

func (g groupState) judgeProgress() verdict {
	upgrading := reasonRolling
	if g.inPlace {
		upgrading = reasonInPlace
	}
	switch isEtcd := g.record.Name == etcdGroup; {
	case g.record.Removed:
		return waiting(reasonScalingDown, "the group is being removed")
	case isEtcd && !g.exists:
		return waiting(reasonNoEtcd, "there is no EtcdadmCluster yet")
	case isEtcd && (g.behind || !g.Current || !g.Available()):
		return waiting(reasonRolling, "etcd is not ready")
	case !g.exists:
		return waiting(reasonScalingUp, "the group has not been made yet")
	case !g.Current:
		return waiting(reasonOutdated, "Cluster API has yet to report on the latest change")
	case g.behind:
		return waiting(upgrading, "the group waits for its turn to change")
	case g.Replicas > g.UpToDate:
		return waiting(upgrading, "%d of %d machines are up to date", g.UpToDate, g.Replicas)
	}
	return verdict{}
}

func (g groupState) judgeSize() verdict {
	switch least, most := g.record.Min, g.record.Max; {
	case least != most && (g.Replicas < least || g.Replicas > most):
		return waiting(reasonAutoscaler, "it has %d machines, outside its bounds of %d to %d", g.Replicas, least, most)
	case g.Replicas < least:
		return waiting(reasonScalingUp, "%d of %d machines exist", g.Replicas, least)
	case g.Replicas > most:
		return waiting(reasonScalingDown, "going from %d machines to %d", g.Replicas, most)
	// An autoscaler adds machines at any time, and the cluster is no less ready for that.
	case g.Ready < least:
		return waiting(reasonNodesNotReady, "%d of %d nodes are ready", g.Ready, g.Replicas)
	}
	return verdict{}
}

func (g groupState) judgeHealth() verdict {
	failed := func(conditionType string, reason condition.Reason) verdict {
		if c := meta.FindStatusCondition(g.Conditions, conditionType); c != nil && c.Status == metav1.ConditionFalse {
			return verdict{reason, condition.SeverityError, explain(c)}
		}
		return verdict{}
	}
	if g.record.Name != controlPlaneGroup {
		return failed(clusterv1.AvailableCondition, reasonDeploymentNotReady)
	}
	return cmp.Or(
		failed(controlplanev1.KubeadmControlPlaneControlPlaneComponentsHealthyCondition, reasonComponentsUnhealthy),
		failed(clusterv1.AvailableCondition, reasonKubeadmNotReady))
}

func (g groupState) status() anywhere.MachineGroupStatus {
	return anywhere.MachineGroupStatus{
		Name: g.record.Name, Version: g.record.Version,
		Replicas: g.Replicas, Ready: g.Ready, UpToDate: g.UpToDate, Message: bounded(g.judge().message),
	}
}

// stuckMachine describes the group's oldest Machine that is not ready, or returns "".
func stuckMachine(live capi.Live, machines []clusterv1.Machine) string {
	var oldest *clusterv1.Machine
	for i := range machines {
		m := &machines[i]
		if !live.Owns(m) || m.DeletionTimestamp == nil && meta.IsStatusConditionTrue(m.Status.Conditions, clusterv1.MachineReadyCondition) {
			continue
		}
		if oldest == nil || cmp.Or(m.CreationTimestamp.Compare(oldest.CreationTimestamp.Time), cmp.Compare(m.Name, oldest.Name)) < 0 {
			oldest = m
		}
	}
	if oldest == nil {
		return ""
	}
	return describeMachine(oldest)
}

// describeMachine names a Machine, and the first step that it has not got past.
func describeMachine(m *clusterv1.Machine) string {
	name := "Machine " + m.Name
	if c := meta.FindStatusCondition(m.Status.Conditions, clusterv1.MachineDeletingCondition); c != nil && m.DeletionTimestamp != nil {
		// The message counts the minutes.
		return name + " (deleting: " + c.Reason + ")"
	}
	for _, step := range []string{
		clusterv1.MachineBootstrapConfigReadyCondition, clusterv1.MachineInfrastructureReadyCondition,
		clusterv1.MachineNodeHealthyCondition, clusterv1.MachineReadyCondition,
	} {
		if c := meta.FindStatusCondition(m.Status.Conditions, step); c != nil && c.Status != metav1.ConditionTrue {
			return name + " (" + explain(c) + ")"
		}
	}
	return name
}

func explain(c *metav1.Condition) string {
	return c.Type + " is " + string(c.Status) + ": " + redact.Message(strings.Join(strings.Fields(cmp.Or(c.Message, c.Reason)), " "), 300)
}
