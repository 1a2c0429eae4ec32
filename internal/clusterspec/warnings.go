package clusterspec

import (
	"fmt"
	"net/netip"
	"slices"

	"k8s.io/apimachinery/pkg/util/version"

	anywhere "github.com/metalsync/metalsync/api/anywhere/v1alpha1"
)

func unusualControlPlaneCount(s *Spec, f *findings) {
	count := s.Cluster.Spec.ControlPlaneConfiguration.Count
	if s.Cluster.Spec.ExternalEtcdConfiguration != nil || count%2 != 1 || count == 3 || count == 5 {
		return
	}
	harm := "slows etcd's writes"
	if count == 1 {
		harm = "leaves etcd with a single copy"
	}
	f.warn(s.Cluster, controlPlanePath+".count", fmt.Sprintf("is %d, which %s; 3 or 5 is usual", count, harm))
}

func virtualWithoutWorkers(s *Spec, f *findings) {
	if s.Cluster.Spec.WorkerNodeGroupConfigurations == nil && !s.on("Tinkerbell") && !s.on("Metal3") {
		f.warn(s.Cluster, "spec.workerNodeGroupConfigurations", "is missing, so every pod runs on the control plane; add a worker group")
	}
}

func endpointIsAName(s *Spec, f *findings) {
	if _, err := netip.ParseAddr(s.endpoint()); err != nil && s.endpoint() != "" && (s.on("VSphere") || s.on("Nutanix")) {
		f.warn(s.Cluster, endpointPath, "is not an IP address, so the cluster depends on DNS to find itself; give an unused address")
	}
}

func emptyIAMMappings(s *Spec, f *findings) {
	iam := One[*anywhere.AWSIamConfig](s)
	if iam != nil && slices.Contains(iam.Spec.BackendMode, "EKSConfigMap") && len(iam.Spec.MapRoles)+len(iam.Spec.MapUsers) == 0 {
		f.warn(iam, "spec.backendMode", "has EKSConfigMap, but nobody is mapped; add mapRoles or mapUsers")
	}
}

func providerlessAWS(s *Spec, f *findings) {
	if s.on("AWS") {
		f.warn(s.Cluster, "spec.datacenterRef.kind", "is AWSDatacenterConfig, which has no provider, so no machine is built; use another kind of datacenter")
	}
}

// overlappingNetworks only warns, since the fields are frozen and such a cluster may be running.
func overlappingNetworks(s *Spec, f *findings) {
	first := func(blocks []string) (prefix netip.Prefix) {
		if len(blocks) > 0 {
			prefix, _ = netip.ParsePrefix(blocks[0])
		}
		return prefix
	}
	network := s.Cluster.Spec.ClusterNetwork
	pods, services := first(network.Pods.CIDRBlocks), first(network.Services.CIDRBlocks)
	if pods.Overlaps(services) {
		f.warn(s.Cluster, "spec.clusterNetwork.services.cidrBlocks[0]", "overlaps the pod network, so a Service can take a pod's address; separate them before the cluster is built")
	}
	if endpoint, err := netip.ParseAddr(s.endpoint()); err == nil && !s.on("Snow") && (pods.Contains(endpoint) || services.Contains(endpoint)) {
		f.warn(s.Cluster, endpointPath, "lies in the pod or service network, which may hide it from pods; choose networks that the site does not use, before the cluster is built")
	}
}

func unverifiedVCenter(s *Spec, f *findings) {
	if d := One[*anywhere.VSphereDatacenterConfig](s); d != nil && d.Spec.Thumbprint == "" && !d.Spec.Insecure {
		f.warn(d, "spec.thumbprint", "is missing, so the provider does not verify vCenter's certificate; give it, or set insecure: true")
	}
}

func bottlerocketOnSnow(s *Spec, f *findings) {
	for _, m := range All[*anywhere.SnowMachineConfig](s) {
		if m.Spec.OSFamily == anywhere.Bottlerocket {
			f.warn(m, "spec.osFamily", "is bottlerocket, whose network metalsync does not set up on Snow; use ubuntu")
		}
	}
}

func olderThanClusterAPI(s *Spec, f *findings) {
	judge := func(path, minor string) {
		if v, err := version.ParseGeneric(minor); err == nil && v.LessThan(version.MajorMinor(1, 22)) {
			f.warn(s.Cluster, path, "is older than any that Cluster API can boot, so no new machine starts; move to 1.22 or later")
		}
	}
	judge("spec.kubernetesVersion", string(s.Cluster.Spec.KubernetesVersion))
	for i, group := range s.Cluster.Spec.WorkerNodeGroupConfigurations {
		if own := group.KubernetesVersion; own != nil && *own != s.Cluster.Spec.KubernetesVersion {
			judge(workerPath(i)+".kubernetesVersion", string(*own))
		}
	}
}

// stalledInPlace warns of what the upgrader would otherwise refuse only once an upgrade has been approved.
func stalledInPlace(s *Spec, f *findings) {
	controlPlane := s.Cluster.Spec.ControlPlaneConfiguration
	if controlPlane.UpgradeRolloutStrategy == nil || controlPlane.UpgradeRolloutStrategy.Type != anywhere.InPlace {
		return
	}
	if s.Release(s.MinorOf(nil)).EtcdTag == "" {
		f.warn(s.Cluster, controlPlanePath+".upgradeRolloutStrategy.type",
			"is InPlace, and an upgrade to Kubernetes "+s.MinorOf(nil)+" would not start without the tag of etcd's image; set etcdTag in a VersionCatalog")
	}
	if controlPlane.SkipLoadBalancerDeployment {
		f.warn(s.Cluster, controlPlanePath+".skipLoadBalancerDeployment", "leaves out kube-vip, without which no upgrade in place starts; use RollingUpdate")
	}
}
