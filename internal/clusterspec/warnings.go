package clusterspec

import (
	"fmt"
	"net/netip"
	"slices"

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
