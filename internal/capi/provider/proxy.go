package provider

import (
	"slices"
	"strings"

	anywhere "github.com/metalsync/metalsync/api/anywhere/v1alpha1"
	"github.com/metalsync/metalsync/internal/clusterspec"
)

// DefaultRegistry holds EKS Anywhere's own images.
const DefaultRegistry = "public.ecr.aws"

// NoProxy lists what the machines of a cluster with a proxy reach without it.
func NoProxy(spec *clusterspec.Spec, cluster Cluster) (list []string) {
	network := spec.Cluster.Spec.ClusterNetwork
	// The order of the user's list means nothing, so it must not replace machines.
	given := slices.Sorted(slices.Values(spec.Cluster.Spec.ProxyConfiguration.NoProxy))
	all := slices.Concat(network.Pods.CIDRBlocks, network.Services.CIDRBlocks, given, []string{"localhost", "127.0.0.1", ".svc"})
	if cluster.Endpoint != nil {
		all = append(all, cluster.Endpoint.Host)
	}
	for _, entry := range append(all, cluster.NoProxy...) {
		if entry != "" && !slices.Contains(list, entry) {
			list = append(list, entry)
		}
	}
	return list
}

// HasCredentials reports whether a proxy's address must be kept out of all objects but Secrets.
func HasCredentials(proxy *anywhere.ProxyConfiguration) bool {
	return strings.ContainsAny(proxy.HTTPProxy+proxy.HTTPSProxy, "@?")
}
