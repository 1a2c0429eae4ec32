package v1alpha1

import (
	"cmp"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// Default fills in what a file may leave out. Health checks are left to HealthCheckOf.
func (c *Cluster) Default() {
	spec := &c.Spec
	spec.ManagementCluster.Name = cmp.Or(spec.ManagementCluster.Name, c.Name)
	if s := spec.ControlPlaneConfiguration.UpgradeRolloutStrategy; s != nil && s.Type == RollingUpdate && s.RollingUpdate == nil {
		s.RollingUpdate = &ControlPlaneRollingUpdateParams{MaxSurge: 1}
	}
	defaultWorkerGroups(spec.WorkerNodeGroupConfigurations)
	spec.ClusterNetwork.convertLegacyCNI()
	if mirror := spec.RegistryMirrorConfiguration; mirror != nil {
		mirror.Port = cmp.Or(mirror.Port, "443")
	}
	for _, encryption := range spec.EtcdEncryption {
		for _, provider := range encryption.Providers {
			if kms := provider.KMS; kms != nil {
				kms.CacheSize = cmp.Or(kms.CacheSize, new(int32(1000)))
				kms.Timeout = cmp.Or(kms.Timeout, &metav1.Duration{Duration: 3 * time.Second})
			}
		}
	}
}

func defaultWorkerGroups(groups []WorkerNodeGroupConfiguration) {
	for i := range groups {
		group := &groups[i]
		if i == 0 {
			group.Name = cmp.Or(group.Name, "md-0")
		}
		if group.Count == nil {
			group.Count = new(1)
			if group.AutoScalingConfiguration != nil {
				*group.Count = group.AutoScalingConfiguration.MinCount
			}
		}
	}
}

// convertLegacyCNI leaves an unknown name in place, for Validate to point at.
func (n *ClusterNetwork) convertLegacyCNI() {
	if n.CNIConfig != nil {
		return
	}
	switch n.CNI {
	case "cilium", "cilium-enterprise":
		n.CNI, n.CNIConfig = "", &CNIConfig{Cilium: &CiliumConfig{}}
	case "kindnetd":
		n.CNI, n.CNIConfig = "", &CNIConfig{Kindnetd: &KindnetdConfig{}}
	}
}

// HealthCheckOf returns a group's health check with every field set: from own, which
// may be nil, or else from the cluster's machineHealthCheck, or else the default.
func (c *Cluster) HealthCheckOf(own *MachineHealthCheck, controlPlane bool) MachineHealthCheck {
	check := MachineHealthCheck{
		NodeStartupTimeout:      &metav1.Duration{Duration: 10 * time.Minute},
		UnhealthyMachineTimeout: &metav1.Duration{Duration: 5 * time.Minute},
		MaxUnhealthy:            new(intstr.FromString("40%")),
	}
	if c.onBareMetal() {
		check.NodeStartupTimeout.Duration = 20 * time.Minute
	}
	if controlPlane {
		check.MaxUnhealthy = new(intstr.FromString("100%"))
	}
	for _, layer := range []*MachineHealthCheck{c.Spec.MachineHealthCheck.DeepCopy(), own.DeepCopy()} {
		if layer != nil {
			check.NodeStartupTimeout = cmp.Or(layer.NodeStartupTimeout, check.NodeStartupTimeout)
			check.UnhealthyMachineTimeout = cmp.Or(layer.UnhealthyMachineTimeout, check.UnhealthyMachineTimeout)
			check.MaxUnhealthy = cmp.Or(layer.MaxUnhealthy, check.MaxUnhealthy)
		}
	}
	return check
}

// SelfManaged reports whether the cluster runs its own controllers.
func (c *Cluster) SelfManaged() bool {
	return cmp.Or(c.Spec.ManagementCluster.Name, c.Name) == c.Name
}

// Paused reports whether the cluster is to be left as it is.
func (c *Cluster) Paused() bool {
	return paused(c)
}

func paused(o metav1.Object) bool {
	return o.GetAnnotations()[PausedAnnotation] == "true"
}

// The providers, as they begin the names of their kinds.
const (
	onAWS        = "AWS"
	onCloudStack = "CloudStack"
	onDocker     = "Docker"
	onMetal3     = "Metal3"
	onNutanix    = "Nutanix"
	onSnow       = "Snow"
	onTinkerbell = "Tinkerbell"
	onVSphere    = "VSphere"
)

// on reports whether the cluster is built by one of the providers.
func (c *Cluster) on(providers ...string) bool {
	for _, provider := range providers {
		if c.Spec.DatacenterRef.Kind == provider+"DatacenterConfig" {
			return true
		}
	}
	return false
}

func (c *Cluster) onBareMetal() bool {
	return c.on(onTinkerbell, onMetal3)
}
