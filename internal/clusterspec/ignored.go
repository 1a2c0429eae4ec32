package clusterspec

import (
	"k8s.io/utils/ptr"

	anywhere "github.com/metalsync/metalsync/api/anywhere/v1alpha1"
)

// Ignored returns the fields that are set and that metalsync does not act on, as warnings.
func (s *Spec) Ignored() []Fault {
	var f findings
	for _, rule := range []func(*Spec, *findings){ignoredDistribution, ignoredByProvider, ignoredTinkerbellStack} {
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
	for i, group := range c.Spec.WorkerNodeGroupConfigurations {
		f.ignore(docker && hasName(group.MachineGroupRef), c, workerPath(i)+".machineGroupRef", noMachineConfigs)
		f.ignore(!s.on("VSphere") && len(group.FailureDomains) > 0, c, workerPath(i)+".failureDomains", "it is only for vSphere, so remove it")
	}
}

func ignoredTinkerbellStack(s *Spec, f *findings) {
	const remedy = "metalsync does not install Tinkerbell, so set it in Tinkerbell's own chart"
	if d := One[*anywhere.TinkerbellDatacenterConfig](s); d != nil {
		f.ignore(d.Spec.HookImagesURLPath != "", d, "spec.hookImagesURLPath", remedy)
		f.ignore(d.Spec.HookISOURL != "", d, "spec.hookIsoURL", remedy)
	}
}
