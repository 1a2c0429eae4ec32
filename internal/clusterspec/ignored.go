package clusterspec

import (
	"k8s.io/utils/ptr"

	anywhere "github.com/metalsync/metalsync/api/anywhere/v1alpha1"
)

// Ignored returns the fields that are set and that metalsync does not act on, as warnings.
func (s *Spec) Ignored() []Fault {
	var f findings
	for _, rule := range []func(*Spec, *findings){ignoredDistribution, ignoredByProvider, ignoredEmptyTaints, ignoredCilium, ignoredTinkerbellStack, ignoredRepositorySetup} {
		rule(s, &f)
	}
	return f
}

// ignore warns of a field if it is set.
func (f *findings) ignore(set bool, o Object, path, remedy string) {
	if set {
		f.warn(o, path, "is not acted on; "+remedy)
	}
}

func ignoredDistribution(s *Spec, f *findings) {
	c := s.Cluster
	f.ignore(c.Spec.EksaVersion != nil, c, "spec.eksaVersion", "it only selects entries of a VersionCatalog, so set versions and images there")
	f.ignore(c.Spec.BundlesRef != nil, c, "spec.bundlesRef", "set versions and images in a VersionCatalog")
	f.ignore(c.Spec.LicenseToken != "", c, "spec.licenseToken", "no licence is needed, so keep the token out of Git")
	f.ignore(c.Spec.Packages != nil, c, "spec.packages", "install packages with Helm, or commit their manifests")
}

func ignoredByProvider(s *Spec, f *findings) {
	const noMachineConfigs = "Docker has no machine configs, so remove it"
	c, docker := s.Cluster, s.on("Docker")
	hasName := func(ref *anywhere.Ref) bool { return ptr.Deref(ref, anywhere.Ref{}).Name != "" }
	f.ignore(docker && hasName(c.Spec.ControlPlaneConfiguration.MachineGroupRef), c, controlPlanePath+".machineGroupRef", noMachineConfigs)
	if etcd := c.Spec.ExternalEtcdConfiguration; etcd != nil {
		f.ignore(docker && hasName(etcd.MachineGroupRef), c, "spec.externalEtcdConfiguration.machineGroupRef", noMachineConfigs)
	}
	f.ignore(c.Spec.ControlPlaneConfiguration.SkipLoadBalancerDeployment && !s.on("Tinkerbell") && !s.on("Metal3"), c,
		controlPlanePath+".skipLoadBalancerDeployment", "it is only for Tinkerbell and Metal3, so remove it")
	for i, group := range c.Spec.WorkerNodeGroupConfigurations {
		f.ignore(docker && hasName(group.MachineGroupRef), c, workerPath(i)+".machineGroupRef", noMachineConfigs)
		f.ignore(!s.on("VSphere") && len(group.FailureDomains) > 0, c, workerPath(i)+".failureDomains", "it is only for vSphere, so remove it")
	}
}

func ignoredEmptyTaints(s *Spec, f *findings) {
	c := s.Cluster
	taints := c.Spec.ControlPlaneConfiguration.Taints
	f.ignore(taints != nil && len(taints) == 0 && len(c.Spec.WorkerNodeGroupConfigurations) > 0, c, controlPlanePath+".taints",
		"an empty list leaves kubeadm's taint on while there are workers, so give pods a toleration")
}

func ignoredCilium(s *Spec, f *findings) {
	cilium := ptr.Deref(s.Cluster.Spec.ClusterNetwork.CNIConfig, anywhere.CNIConfig{}).Cilium
	if cilium == nil {
		return
	}
	ignore := func(set bool, name, remedy string) {
		f.ignore(set, s.Cluster, "spec.clusterNetwork.cniConfig.cilium."+name, remedy)
	}
	replaced, routing := cilium.HelmValues != nil && len(cilium.HelmValues.Raw) > 0, "write routingMode: direct for native routing, or remove it"
	const inValues = "helmValues replaces all other values, so set it there"
	if replaced {
		routing = inValues
	}
	direct := !replaced && cilium.RoutingMode == "direct"
	ignore(replaced && cilium.PolicyEnforcementMode != "", "policyEnforcementMode", inValues)
	ignore(replaced && cilium.EgressMasqueradeInterfaces != "", "egressMasqueradeInterfaces", inValues)
	ignore(replaced && cilium.CNIExclusive != nil, "cniExclusive", inValues)
	ignore(!direct && cilium.RoutingMode != "" && (replaced || cilium.RoutingMode != "overlay"), "routingMode", routing)
	ignore(!direct && cilium.IPv4NativeRoutingCIDR != "", "ipv4NativeRoutingCIDR", routing)
	ignore(!direct && cilium.IPv6NativeRoutingCIDR != "", "ipv6NativeRoutingCIDR", routing)
}

func ignoredTinkerbellStack(s *Spec, f *findings) {
	const remedy = "metalsync does not install Tinkerbell, so set it in Tinkerbell's own chart"
	if d := One[*anywhere.TinkerbellDatacenterConfig](s); d != nil {
		f.ignore(d.Spec.HookImagesURLPath != "", d, "spec.hookImagesURLPath", remedy)
		f.ignore(d.Spec.HookISOURL != "", d, "spec.hookIsoURL", remedy)
		f.ignore(d.Spec.LoadBalancerInterface != "", d, "spec.loadBalancerInterface", remedy)
		// With no workers it decides whether the control plane's kube-vip serves Services.
		f.ignore(d.Spec.SkipLoadBalancerDeployment && len(s.Cluster.Spec.WorkerNodeGroupConfigurations) > 0, d, "spec.skipLoadBalancerDeployment", remedy)
	}
}

func ignoredRepositorySetup(s *Spec, f *findings) {
	const notCreated = "metalsync creates no repository, so create it yourself"
	if flux := One[*anywhere.FluxConfig](s); flux != nil {
		f.ignore(flux.Spec.Github != nil && flux.Spec.Github.Personal, flux, "spec.github.personal", notCreated)
		f.ignore(flux.Spec.Git != nil && flux.Spec.Git.SSHKeyAlgorithm != "ecdsa", flux, "spec.git.sshKeyAlgorithm",
			"the key in the Secret flux-system decides, so remove it")
	}
	if legacy := One[*anywhere.GitOpsConfig](s); legacy != nil {
		f.ignore(legacy.Spec.Flux.Github.Personal, legacy, "spec.flux.github.personal", notCreated)
	}
}
