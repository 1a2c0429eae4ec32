package v1alpha1

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/utils/ptr"

	"github.com/metalsync/metalsync/api/internal/faults"
)

const skipReleaseSkewAnnotation = "anywhere.eks.amazonaws.com/skip-eksa-version-skew-check"

type clusterChange struct {
	was, now *Cluster
}

// ValidateUpdate returns what may not change from old. Both must have their defaults.
// If old is paused its frozen fields may change, but the rules for versions still hold.
func (c *Cluster) ValidateUpdate(old *Cluster) field.ErrorList {
	change := clusterChange{was: old, now: c}
	errs := faults.Of(change, skippedVersion, skippedWorkerVersion, scaledDuringUpgrade, droppedRelease, skippedRelease, severalEncryptions)
	if old.Paused() {
		return errs
	}
	return append(errs, faults.Of(change, movedCluster, movedEndpoint, movedEtcd, changedNetwork, changedProxy, changedGitOpsRef, swappedIAMConfig)...)
}

func movedCluster(c clusterChange, f *faults.List) {
	f.Frozen("spec.managementCluster.name", c.was.Spec.ManagementCluster.Name, c.now.Spec.ManagementCluster.Name)
	f.Frozen("spec.datacenterRef", c.was.Spec.DatacenterRef, c.now.Spec.DatacenterRef)
}

func movedEndpoint(c clusterChange, f *faults.List) {
	was, now := c.was.endpointHost(), c.now.endpointHost()
	if !c.now.on(onCloudStack) || strings.TrimSuffix(was, ":6443") != strings.TrimSuffix(now, ":6443") {
		f.Frozen(controlPlanePath+".endpoint.host", was, now)
	}
}

func movedEtcd(c clusterChange, f *faults.List) {
	was, now := c.was.Spec.ExternalEtcdConfiguration != nil, c.now.Spec.ExternalEtcdConfiguration != nil
	f.If(was && !now, etcdPath, "cannot be removed, as etcd's data would be lost; put it back")
	f.If(now && !was, etcdPath, "cannot be added, as etcd's data would be lost; remove it")
}

func unordered(list []string) []string {
	return slices.Sorted(slices.Values(list))
}

func changedNetwork(c clusterChange, f *faults.List) {
	was, now := &c.was.Spec.ClusterNetwork, &c.now.Spec.ClusterNetwork
	f.Frozen(networkPath+".pods.cidrBlocks", strings.Join(unordered(was.Pods.CIDRBlocks), ", "), strings.Join(unordered(now.Pods.CIDRBlocks), ", "))
	f.Frozen(networkPath+".services.cidrBlocks",
		strings.Join(unordered(was.Services.CIDRBlocks), ", "), strings.Join(unordered(now.Services.CIDRBlocks), ", "))
	f.Frozen(networkPath+".dns.resolvConf.path", ptr.Deref(was.DNS.ResolvConf, ResolvConf{}).Path, ptr.Deref(now.DNS.ResolvConf, ResolvConf{}).Path)
	f.Frozen(networkPath+".nodes.cidrMaskSize", was.nodeMask(), now.nodeMask())
	f.Frozen(networkPath+".cniConfig", was.plugin(), now.plugin())
}

func (n *ClusterNetwork) plugin() string {
	if n.CNIConfig != nil && n.CNIConfig.Kindnetd != nil {
		return "kindnetd"
	}
	return "cilium"
}

func changedProxy(c clusterChange, f *faults.List) {
	settings := func(c *Cluster) ProxyConfiguration {
		proxy := ptr.Deref(c.Spec.ProxyConfiguration, ProxyConfiguration{})
		proxy.NoProxy = unordered(proxy.NoProxy)
		return proxy
	}
	f.Frozen("spec.proxyConfiguration", settings(c.was), settings(c.now))
}

func changedGitOpsRef(c clusterChange, f *faults.List) {
	if c.was.Spec.GitOpsRef != nil || !c.was.SelfManaged() {
		f.Frozen("spec.gitOpsRef", c.was.Spec.GitOpsRef, c.now.Spec.GitOpsRef)
	}
}

func swappedIAMConfig(c clusterChange, f *faults.List) {
	was := c.was.identityProvider("AWSIamConfig")
	for i, ref := range c.now.Spec.IdentityProviderRefs {
		if ref.Kind == "AWSIamConfig" && was != "" {
			f.Frozen(faults.Item("spec.identityProviderRefs", i)+".name", was, ref.Name)
		}
	}
}

func skippedVersion(c clusterChange, f *faults.List) {
	badVersionStep(f, "spec.kubernetesVersion", c.was.Spec.KubernetesVersion, c.now.Spec.KubernetesVersion)
}

// badVersionStep leaves a malformed version to Validate.
func badVersionStep(f *faults.List, path string, was, now KubernetesVersion) {
	from, fromOK := faults.Minor(was)
	to, toOK := faults.Minor(now)
	switch {
	case !fromOK || !toOK:
	case to < from:
		f.Add(path, fmt.Sprintf("goes down from %s to %s; put back %s", was, now, minorName(from)))
	case to > from+1:
		f.Add(path, fmt.Sprintf("skips from %s to %s; give %s, and go on when that upgrade is done", was, now, minorName(from+1)))
	}
}

// earlier returns the old Cluster's worker groups by name.
func (c clusterChange) earlier() map[string]*WorkerNodeGroupConfiguration {
	groups := map[string]*WorkerNodeGroupConfiguration{}
	for i, group := range c.was.Spec.WorkerNodeGroupConfigurations {
		groups[group.Name] = &c.was.Spec.WorkerNodeGroupConfigurations[i]
	}
	return groups
}

func skippedWorkerVersion(c clusterChange, f *faults.List) {
	earlier, clusterWas, clusterNow := c.earlier(), c.was.Spec.KubernetesVersion, c.now.Spec.KubernetesVersion
	for i, group := range c.now.Spec.WorkerNodeGroupConfigurations {
		if earlier[group.Name] == nil {
			continue
		}
		at := faults.Item(workersPath, i) + ".kubernetesVersion"
		was, now := ptr.Deref(earlier[group.Name].KubernetesVersion, ""), ptr.Deref(group.KubernetesVersion, "")
		switch {
		case was == "" && now == "":
		case now == "" && clusterWas != clusterNow:
			f.Add(at, "is removed while the cluster's version changes; keep it until that upgrade is done")
		default:
			badVersionStep(f, at, cmp.Or(was, clusterWas), cmp.Or(now, clusterNow))
		}
	}
}

func scaledDuringUpgrade(c clusterChange, f *faults.List) {
	if !c.now.on(onTinkerbell) || c.was.Spec.KubernetesVersion == c.now.Spec.KubernetesVersion {
		return
	}
	const rest = " along with kubernetesVersion, which Tinkerbell does not allow; make one change, and the other when that is done"
	f.If(c.was.Spec.ControlPlaneConfiguration.Count != c.now.Spec.ControlPlaneConfiguration.Count, controlPlanePath+".count", "changes"+rest)
	earlier := c.earlier()
	for i, group := range c.now.Spec.WorkerNodeGroupConfigurations {
		at, was := faults.Item(workersPath, i), earlier[group.Name]
		f.If(was == nil, at, "is added"+rest)
		f.If(was != nil && !ptr.Equal(was.Count, group.Count), at+".count", "changes"+rest)
		delete(earlier, group.Name)
	}
	f.If(len(earlier) > 0, workersPath, "loses a group"+rest)
}

func droppedRelease(c clusterChange, f *faults.List) {
	was, now := &c.was.Spec, &c.now.Spec
	f.If(was.EksaVersion != nil && now.EksaVersion == nil, "spec.eksaVersion", "cannot be removed; put it back")
	f.If(was.BundlesRef != nil && now.BundlesRef == nil && now.EksaVersion == nil, "spec.bundlesRef",
		"cannot be removed alone; put it back, or give eksaVersion instead")
}

func skippedRelease(c clusterChange, f *faults.List) {
	was, now := c.was.release(), c.now.release()
	if was == nil || now == nil || isDevelopmentBuild(was) || isDevelopmentBuild(now) || c.now.Annotations[skipReleaseSkewAnnotation] == "true" {
		return
	}
	undoesRefusal := ptr.Deref(c.was.Status.FailureReason, "") == EksaVersionInvalidReason
	f.Want(now.Major() == was.Major() && now.Minor() <= was.Minor()+1 && (now.Minor() >= was.Minor() || undoesRefusal),
		"spec.eksaVersion", *c.now.Spec.EksaVersion,
		fmt.Sprintf("stay on v%d.%d, or go up one minor version", was.Major(), was.Minor()))
}

func isDevelopmentBuild(v *version.Version) bool {
	return v.Major() == 0 && v.Minor() == 19 && v.Patch() == 0
}

// severalEncryptions lets a cluster keep what it was adopted with.
func severalEncryptions(c clusterChange, f *faults.List) {
	entries := c.now.Spec.EtcdEncryption
	if equality.Semantic.DeepEqual(c.was.Spec.EtcdEncryption, entries) {
		return
	}
	f.If(len(entries) > 1, "spec.etcdEncryption", "has several entries; give one")
	for i, entry := range entries {
		f.If(len(entry.Providers) > 1, faults.Item("spec.etcdEncryption", i)+".providers", "has several entries; give one")
	}
}
