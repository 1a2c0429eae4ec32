package capi

import (
	"fmt"
	"math"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	anywhere "github.com/metalsync/metalsync/api/anywhere/v1alpha1"
	"github.com/metalsync/metalsync/internal/capi/provider"
)

// members is the part of a pool that lies in one zone.
type members struct {
	provider.Pool
	provider.Machines
	index, zones int
}

// share divides a number among the zones. The first takes the remainder.
func (m members) share(total int) int32 {
	part := total / m.zones
	if m.index == 0 {
		part += total % m.zones
	}
	return int32(part)
}

func (m members) bottlerocket() bool {
	return m.OSFamily == anywhere.Bottlerocket
}

func nameOf(ref *anywhere.Ref) string {
	return ptr.Deref(ref, anywhere.Ref{}).Name
}

func (b *builder) group(m members) Group {
	g := Group{Name: m.Name, Role: m.Role, Surge: 1, Hardware: m.Hardware}
	if m.Zone != "" {
		g.Name += "-" + m.Zone
	}
	g.MachineTemplate = b.resource(b.name+"-"+g.Name+"-1", m.Template)
	switch m.Role {
	case provider.Etcd:
		b.etcd(&g, m)
	case provider.ControlPlane:
		b.controlPlane(&g, m)
	case provider.Worker:
		b.workers(&g, m)
	}
	if !g.Autoscaled {
		g.Min, g.Max = g.Count, g.Count
	}
	if g.InPlace {
		b.needsFork(ForkInPlace)
	}
	if m.bottlerocket() {
		b.needsFork(ForkBottlerocket)
		b.warnOfBottlerocket(m)
	}
	b.warn(m.Warnings...)
	return g
}

func (b *builder) controlPlane(g *Group, m members) {
	config := b.spec.Cluster.Spec.ControlPlaneConfiguration
	g.Version, g.Count, g.Labels, g.Taints = m.Release.Version, int32(config.Count), config.Labels, config.Taints
	kcp := &controlplanev1.KubeadmControlPlane{
		TypeMeta:   typeMeta(controlplanev1.GroupVersion, "KubeadmControlPlane"),
		ObjectMeta: metav1.ObjectMeta{Name: b.name},
		Spec: controlplanev1.KubeadmControlPlaneSpec{
			Replicas: &g.Count, Version: g.Version, KubeadmConfigSpec: b.kubeadm(g, m),
			Rollout: controlplanev1.KubeadmControlPlaneRolloutSpec{Strategy: b.controlPlaneStrategy(g, config.UpgradeRolloutStrategy)},
		},
	}
	if b.spec.Cluster.Spec.ExternalEtcdConfiguration != nil {
		// Otherwise the fork would end the pause in which the controller changes etcd.
		kcp.Annotations = map[string]string{"cluster.x-k8s.io/skip-pause-cp-managed-etcd": "true"}
	}
	machine := &kcp.Spec.MachineTemplate
	machine.ObjectMeta.Labels = merged(m.Labels, map[string]string{"node-role.kubernetes.io/control-plane": ""})
	machine.Spec.InfrastructureRef = referenceTo(g.MachineTemplate)
	machine.Spec.Deletion.NodeDeletionTimeoutSeconds = m.NodeDeletionTimeoutSeconds
	g.Owner = b.object(kcp)
	if m.bottlerocket() {
		settings := b.bottlerocketNode(m)
		b.extend(g.Owner, settings, "spec", "kubeadmConfigSpec", "clusterConfiguration")
		b.extend(g.Owner, settings, "spec", "kubeadmConfigSpec", "joinConfiguration")
	}
	g.HealthCheck = b.healthCheck(b.name+"-kcp-unhealthy", m, map[string]string{clusterv1.MachineControlPlaneLabel: ""})
}

// controlPlaneStrategy also notes the strategy in the group.
func (b *builder) controlPlaneStrategy(g *Group, given *anywhere.ControlPlaneUpgradeRolloutStrategy) controlplanev1.KubeadmControlPlaneRolloutStrategy {
	const fewestToScaleIn = 3 // Cluster API refuses a surge of 0 with fewer.
	switch {
	case given == nil:
	case given.Type == anywhere.InPlace:
		g.InPlace, g.Surge = true, 0
		return controlplanev1.KubeadmControlPlaneRolloutStrategy{Type: controlplanev1.KubeadmControlPlaneRolloutStrategyType(anywhere.InPlace)}
	case given.RollingUpdate == nil:
	case given.RollingUpdate.MaxSurge == 0 && g.Count < fewestToScaleIn:
		b.warn("the control plane rolls with a maxSurge of 1, since Cluster API refuses 0 below three machines; keep a spare machine")
	default:
		g.Surge = int32(given.RollingUpdate.MaxSurge)
	}
	return controlplanev1.KubeadmControlPlaneRolloutStrategy{
		Type:          controlplanev1.RollingUpdateStrategyType,
		RollingUpdate: controlplanev1.KubeadmControlPlaneRolloutStrategyRollingUpdate{MaxSurge: new(intstr.FromInt32(g.Surge))},
	}
}

func (b *builder) workers(g *Group, m members) {
	g.Version, g.Count, g.Labels, g.Taints = m.Release.Version, m.share(ptr.Deref(m.Worker.Count, 1)), m.Worker.Labels, m.Worker.Taints
	name := b.name + "-" + g.Name
	if len(name) > validation.DNS1123LabelMaxLength {
		b.check(fmt.Errorf("the machine deployment %s would have a name of over 63 characters; shorten the worker group's name", name))
	}
	g.BootstrapTemplate = b.object(&bootstrapv1.KubeadmConfigTemplate{
		TypeMeta:   typeMeta(bootstrapv1.GroupVersion, "KubeadmConfigTemplate"),
		ObjectMeta: metav1.ObjectMeta{Name: name + "-1"},
		Spec:       bootstrapv1.KubeadmConfigTemplateSpec{Template: bootstrapv1.KubeadmConfigTemplateResource{Spec: b.kubeadm(g, m)}},
	})
	if m.bottlerocket() {
		b.extend(g.BootstrapTemplate, b.bottlerocketNode(m), "spec", "template", "spec", "joinConfiguration")
	}
	g.Owner = b.deployment(name, g, m)
	g.HealthCheck = b.healthCheck(name+"-worker-unhealthy", m, map[string]string{clusterv1.MachineDeploymentNameLabel: name})
}

func (b *builder) deployment(name string, g *Group, m members) *unstructured.Unstructured {
	// The selector is the one that Cluster API would default, since it can never change.
	selector := map[string]string{clusterv1.ClusterNameLabel: b.name, clusterv1.MachineDeploymentNameLabel: name}
	md := &clusterv1.MachineDeployment{
		TypeMeta:   typeMeta(clusterv1.GroupVersion, "MachineDeployment"),
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: m.Labels},
		Spec: clusterv1.MachineDeploymentSpec{
			ClusterName: b.name, Replicas: &g.Count, Selector: metav1.LabelSelector{MatchLabels: selector},
			Rollout: clusterv1.MachineDeploymentRolloutSpec{Strategy: workerStrategy(g, m.Worker.UpgradeRolloutStrategy)},
			Template: clusterv1.MachineTemplateSpec{
				ObjectMeta: clusterv1.ObjectMeta{Labels: merged(m.Labels, selector)},
				Spec: clusterv1.MachineSpec{
					ClusterName: b.name, Version: g.Version, FailureDomain: m.FailureDomain,
					Bootstrap:         clusterv1.Bootstrap{ConfigRef: referenceTo(g.BootstrapTemplate)},
					InfrastructureRef: referenceTo(g.MachineTemplate),
					Deletion:          clusterv1.MachineDeletionSpec{NodeDeletionTimeoutSeconds: m.NodeDeletionTimeoutSeconds},
				},
			},
		},
	}
	if bounds := m.Worker.AutoScalingConfiguration; bounds != nil {
		g.Autoscaled, g.Min = true, m.share(bounds.MinCount)
		// The remainder of the minimum can be larger than that of the maximum.
		g.Max = g.Min + m.share(bounds.MaxCount-bounds.MinCount)
		g.Count = min(max(g.Count, g.Min), g.Max)
		md.Spec.Replicas = nil
		md.Annotations = map[string]string{
			clusterv1.AutoscalerMinSizeAnnotation: strconv.Itoa(int(g.Min)),
			clusterv1.AutoscalerMaxSizeAnnotation: strconv.Itoa(int(g.Max)),
		}
	}
	return b.object(md)
}

// workerStrategy also notes the strategy in the group.
func workerStrategy(g *Group, given *anywhere.WorkerNodesUpgradeRolloutStrategy) clusterv1.MachineDeploymentRolloutStrategy {
	var unavailable int32
	switch {
	case given == nil:
	case given.Type == anywhere.InPlace:
		g.InPlace, g.Surge = true, 0
		return clusterv1.MachineDeploymentRolloutStrategy{Type: clusterv1.MachineDeploymentRolloutStrategyType(anywhere.InPlace)}
	case given.RollingUpdate != nil:
		g.Surge, unavailable = int32(given.RollingUpdate.MaxSurge), int32(given.RollingUpdate.MaxUnavailable)
	}
	return clusterv1.MachineDeploymentRolloutStrategy{
		Type: clusterv1.RollingUpdateMachineDeploymentStrategyType,
		RollingUpdate: clusterv1.MachineDeploymentRolloutStrategyRollingUpdate{
			MaxSurge: new(intstr.FromInt32(g.Surge)), MaxUnavailable: new(intstr.FromInt32(unavailable)),
		},
	}
}

func (b *builder) healthCheck(name string, m members, machines map[string]string) *unstructured.Unstructured {
	own := b.spec.Cluster.Spec.ControlPlaneConfiguration.MachineHealthCheck
	if m.Worker != nil {
		own = m.Worker.MachineHealthCheck
	}
	given := b.spec.Cluster.HealthCheckOf(own, m.Worker == nil)
	// People write a very long time for "never", which must not wrap round to a short one.
	seconds := func(d *metav1.Duration) *int32 { return new(int32(min(d.Duration/time.Second, math.MaxInt32))) }
	check := &clusterv1.MachineHealthCheck{
		TypeMeta:   typeMeta(clusterv1.GroupVersion, "MachineHealthCheck"),
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec:       clusterv1.MachineHealthCheckSpec{ClusterName: b.name, Selector: metav1.LabelSelector{MatchLabels: machines}},
	}
	check.Spec.Checks.NodeStartupTimeoutSeconds = seconds(given.NodeStartupTimeout)
	for _, status := range []corev1.ConditionStatus{corev1.ConditionUnknown, corev1.ConditionFalse} {
		check.Spec.Checks.UnhealthyNodeConditions = append(check.Spec.Checks.UnhealthyNodeConditions,
			clusterv1.UnhealthyNodeCondition{Type: corev1.NodeReady, Status: status, TimeoutSeconds: seconds(given.UnhealthyMachineTimeout)})
	}
	check.Spec.Remediation.TriggerIf.UnhealthyLessThanOrEqualTo = given.MaxUnhealthy
	return b.object(check)
}
