package cluster

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	fieldpath "k8s.io/apimachinery/pkg/util/validation/field"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	anywhere "github.com/metalsync/metalsync/api/anywhere/v1alpha1"
	"github.com/metalsync/metalsync/api/condition"
	"github.com/metalsync/metalsync/internal/addons"
	"github.com/metalsync/metalsync/internal/capi"
	"github.com/metalsync/metalsync/internal/capi/provider"
	"github.com/metalsync/metalsync/internal/clusterspec"
)

func TestConditions(t *testing.T) {
	type seen struct {
		etcd, control, a, b groupState
		visit               *outcome
		previous            condition.Conditions
	}
	healthy := func(name string) groupState {
		return groupState{exists: true, record: clusterspec.GroupRecord{Name: name, Min: 3, Max: 3}, Progress: capi.Progress{
			Current: true, Replicas: 3, Ready: 3, UpToDate: 3, Conditions: []metav1.Condition{{Type: "Available", Status: "True"}},
		}}
	}
	sized := func(g *groupState, n int32) { g.Replicas, g.Ready, g.UpToDate = n, n, n }
	const (
		initialized = anywhere.ControlPlaneInitializedCondition
		control     = anywhere.ControlPlaneReadyCondition
		workers     = anywhere.WorkersReadyCondition
		cni         = anywhere.DefaultCNIConfiguredCondition
		ready       = condition.ReasonReady
	)
	for name, test := range map[string]struct {
		change        func(*seen)
		of            condition.Type
		reason, ready condition.Reason
	}{
		"a refused spec leaves it ready": {func(*seen) {}, workers, ready, ready},
		"no control plane":               {func(s *seen) { s.previous, s.control.exists = nil, false }, workers, reasonNotInitialized, reasonInitializing},
		"a stale first report":           {func(s *seen) { s.previous, s.control.Current = nil, false }, initialized, reasonOutdated, reasonOutdated},
		"not available yet":              {func(s *seen) { s.previous, s.control.Conditions = nil, nil }, control, reasonInitializing, reasonInitializing},
		"initialized stays":              {func(s *seen) { s.control.Conditions[0].Status = "False" }, initialized, ready, reasonKubeadmNotReady},
		"no etcd":                        {func(s *seen) { s.etcd.exists = false }, control, reasonNoEtcd, reasonNoEtcd},
		"etcd not ready":                 {func(s *seen) { s.etcd.Conditions = nil }, control, reasonRolling, reasonRolling},
		"rolling":                        {func(s *seen) { s.control.Replicas = 4 }, control, reasonRolling, reasonRolling},
		"in place":                       {func(s *seen) { s.a.UpToDate, s.a.inPlace = 1, true }, workers, reasonInPlace, reasonInPlace},
		"scaling down":                   {func(s *seen) { sized(&s.control, 5) }, control, reasonScalingDown, reasonScalingDown},
		"a surplus hides no shortfall":   {func(s *seen) { sized(&s.a, 4); sized(&s.b, 2) }, workers, reasonScalingUp, reasonScalingUp},
		"nodes not ready":                {func(s *seen) { s.b.Ready = 2 }, workers, reasonNodesNotReady, reasonNodesNotReady},
		"an autoscaler at work":          {func(s *seen) { s.a.record.Min, s.a.Ready = 1, 2 }, workers, ready, ready},
		"an autoscaler out of bounds":    {func(s *seen) { s.a.record.Min = 1; sized(&s.a, 4) }, workers, reasonAutoscaler, reasonAutoscaler},
		"an error outranks waiting": {func(s *seen) { s.control.Ready, s.b.Conditions[0].Status = 2, "False" },
			control, reasonNodesNotReady, reasonDeploymentNotReady},
		"unhealthy components": {func(s *seen) {
			s.control.Conditions = append(s.control.Conditions, metav1.Condition{Type: "ControlPlaneComponentsHealthy", Status: "False"})
		}, control, reasonComponentsUnhealthy, reasonComponentsUnhealthy},
		"no visit yet":  {func(s *seen) { s.visit = nil }, cni, reasonControlPlaneDown, reasonControlPlaneDown},
		"a skipped CNI": {func(s *seen) { s.visit.cni = addons.CNISkipped }, cni, reasonCNISkipped, ready},
		"a CNI upgrade": {func(s *seen) { s.visit.cni = addons.CNIUpgrading }, cni, reasonCNIUpgrading, reasonCNIUpgrading},
		"a failed CNI":  {func(s *seen) { s.visit.failure = "no chart" }, cni, reasonAddonsFailed, reasonAddonsFailed},
		"an outage keeps the CNI": {func(s *seen) {
			s.previous, s.visit.failure, s.control.Ready = append(s.previous, condition.True(cni, "")), "timeout", 0
		}, cni, ready, reasonNodesNotReady},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			s := seen{healthy(etcdGroup), healthy(controlPlaneGroup), healthy("a"), healthy("b"), &outcome{cni: addons.CNIConfigured}, condition.Conditions{condition.True(initialized, "")}}
			test.change(&s)
			refused, groups := condition.Failed(anywhere.AcceptedCondition, condition.SeverityError, "no"), []groupState{s.etcd, s.control, s.a, s.b}
			got := conditionsOf(time.Unix(1, 0), s.previous, groups, s.visit, refused, nil)
			g.Expect(got.Get(test.of).Reason).To(Equal(test.reason))
			g.Expect(got[0]).To(And(HaveField("Type", condition.Ready), HaveField("Reason", test.ready)))
			g.Expect(conditionsOf(time.Unix(9, 0), got, groups, s.visit, refused, nil)).To(Equal(got))
		})
	}
}

func TestAGroupNamesItsStuckMachine(t *testing.T) {
	machine := func(name, group string, c metav1.Condition) clusterv1.Machine {
		return clusterv1.Machine{
			ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{clusterv1.MachineDeploymentNameLabel: group}},
			Status:     clusterv1.MachineStatus{Conditions: []metav1.Condition{c}},
		}
	}
	owner := capi.Live{Unstructured: &unstructured.Unstructured{}, Role: provider.Worker}
	owner.SetName("c-a")
	got := stuckMachine(owner, []clusterv1.Machine{
		machine("fine", "c-a", metav1.Condition{Type: "Ready", Status: "True"}),
		machine("other", "c-b", metav1.Condition{Type: "Ready", Status: "False"}),
		machine("stuck", "c-a", metav1.Condition{Type: "InfrastructureReady", Status: "False", Message: "cannot fetch\n https://me:hush@images.example/os"}),
	})
	NewWithT(t).Expect(got).To(And(HavePrefix("Machine stuck (InfrastructureReady is False: cannot fetch https://"), Not(ContainSubstring("hush"))))
}

func TestAGroupSaysWhyItsUpgradeInPlaceStands(t *testing.T) {
	g := NewWithT(t)
	live := capi.Live{Role: provider.Worker, Unstructured: &unstructured.Unstructured{Object: map[string]any{
		"spec":   map[string]any{"rollout": map[string]any{"strategy": map[string]any{"type": "InPlace"}}},
		"status": map[string]any{"replicas": int64(1), "readyReplicas": int64(1)},
	}}}
	live.Mark(1, "t")
	capi.Annotate(live.Unstructured, capi.StoppedAnnotation, "Stopped at a step")
	s := &scope{live: map[string]capi.Live{"a": live}, record: &clusterspec.Record{Groups: []clusterspec.GroupRecord{{Name: "a", Token: "t", Revision: 1, Min: 1, Max: 1}}}}
	g.Expect(s.groups()[0].judge()).To(Equal(verdict{reasonInPlace, condition.SeverityError, "Stopped at a step"}))
	s.record = noted(s.record, s.live)
	g.Expect(s.record.Group("a").Upgrading).To(BeTrue())

	live.Object["status"].(map[string]any)["upToDateReplicas"] = int64(1)
	g.Expect(s.groups()[0].status().Message).To(BeEmpty())
	g.Expect(noted(s.record, s.live).Group("a").Upgrading).To(BeFalse())
}

func TestCertificatesCountWholeDays(t *testing.T) {
	now := time.Unix(1e9, 0)
	machines := []clusterv1.Machine{{ObjectMeta: metav1.ObjectMeta{Name: "worker"}}, {
		ObjectMeta: metav1.ObjectMeta{Name: "control"},
		Status:     clusterv1.MachineStatus{CertificatesExpiryDate: metav1.NewTime(now.Add(71 * time.Hour))},
	}}
	NewWithT(t).Expect(certificates(now, machines)).To(Equal([]anywhere.ClusterCertificateInfo{{Machine: "control", ExpiresInDays: 2}}))
}

func TestAConfigReportsItsFaults(t *testing.T) {
	g := NewWithT(t)
	config := clusterspec.New("VSphereDatacenterConfig").(*anywhere.VSphereDatacenterConfig)
	setValidity(config, []clusterspec.Fault{{Object: config, Error: &fieldpath.Error{Field: "spec.server", Detail: "is required"}}})
	g.Expect(config.Status).To(And(HaveField("SpecValid", false), HaveField("FailureMessage", HaveValue(HaveSuffix("spec.server is required")))))
	setValidity(config, nil)
	g.Expect(config.Status).To(Equal(anywhere.VSphereDatacenterConfigStatus{SpecValid: true}))
}
