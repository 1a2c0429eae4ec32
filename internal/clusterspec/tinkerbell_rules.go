package clusterspec

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"

	anywhere "github.com/metalsync/metalsync/api/anywhere/v1alpha1"
)

// lastBottlerocketMinor is the last Kubernetes version with a Bottlerocket image for bare metal.
const lastBottlerocketMinor = 28

// tinkerbellGroup is the control plane or a worker group.
type tinkerbellGroup struct {
	path, minor string
	// versionPath is the field that minor comes from.
	versionPath string
	strategy    anywhere.UpgradeRolloutStrategyType
	autoscaled  bool
	// config is nil if the reference leads nowhere.
	config *anywhere.TinkerbellMachineConfig
}

// tinkerbellGroups returns the control plane and then the workers, or nothing on another provider.
func tinkerbellGroups(s *Spec) []tinkerbellGroup {
	if !s.on("Tinkerbell") {
		return nil
	}
	newGroup := func(path string, ref *anywhere.Ref) tinkerbellGroup {
		return tinkerbellGroup{
			path: path, minor: s.MinorOf(nil), versionPath: "spec.kubernetesVersion",
			strategy: anywhere.RollingUpdate, config: machineConfig[*anywhere.TinkerbellMachineConfig](s, ref),
		}
	}
	controlPlane := &s.Cluster.Spec.ControlPlaneConfiguration
	groups := []tinkerbellGroup{newGroup(controlPlanePath, controlPlane.MachineGroupRef)}
	if strategy := controlPlane.UpgradeRolloutStrategy; strategy != nil && strategy.Type == anywhere.InPlace {
		groups[0].strategy = anywhere.InPlace
	}
	for i, workers := range s.Cluster.Spec.WorkerNodeGroupConfigurations {
		group := newGroup(workerPath(i), workers.MachineGroupRef)
		group.autoscaled = workers.AutoScalingConfiguration != nil
		if own := s.MinorOf(&workers); own != group.minor {
			group.minor, group.versionPath = own, group.path+".kubernetesVersion"
		}
		if strategy := workers.UpgradeRolloutStrategy; strategy != nil && strategy.Type == anywhere.InPlace {
			group.strategy = anywhere.InPlace
		}
		groups = append(groups, group)
	}
	return groups
}

func (g tinkerbellGroup) runsBottlerocket() bool {
	return g.config != nil && g.config.Spec.OSFamily == anywhere.Bottlerocket
}

func endpointIsTinkerbell(s *Spec, f *findings) {
	if d := One[*anywhere.TinkerbellDatacenterConfig](s); d != nil && d.Spec.TinkerbellIP != "" && d.Spec.TinkerbellIP == s.endpoint() {
		f.refuse(d, "spec.tinkerbellIP", "is also the control plane's endpoint; give each its own address")
	}
}

func proxyWithoutHookImages(s *Spec, f *findings) {
	if d := One[*anywhere.TinkerbellDatacenterConfig](s); d != nil && s.Cluster.Spec.ProxyConfiguration != nil && d.Spec.HookImagesURLPath == "" {
		f.refuse(d, "spec.hookImagesURLPath", "is missing, and machines cannot boot through a proxy; give a URL that they reach directly")
	}
}

func mixedOSFamilies(s *Spec, f *findings) {
	first := machineConfig[*anywhere.TinkerbellMachineConfig](s, s.Cluster.Spec.ControlPlaneConfiguration.MachineGroupRef)
	for _, config := range All[*anywhere.TinkerbellMachineConfig](s) {
		if first != nil && config.Spec.OSFamily != first.Spec.OSFamily {
			f.refuse(config, "spec.osFamily", "differs from the control plane's; use one family in the whole cluster")
		}
	}
}

func unsupportedVersions(s *Spec, f *findings) {
	refused := map[string]bool{}
	for _, group := range tinkerbellGroups(s) {
		v, err := version.ParseGeneric(group.minor)
		switch {
		case err != nil || refused[group.versionPath]:
			continue
		case v.Minor() == 20:
			f.refuse(s.Cluster, group.versionPath, `is "1.20", which Tinkerbell does not support; give a later version`)
		case group.runsBottlerocket() && v.Minor() > lastBottlerocketMinor:
			f.refuse(s.Cluster, group.versionPath, fmt.Sprintf(
				"is %q, and Bottlerocket on bare metal ends at 1.28; set osFamily to ubuntu or redhat in %s", group.minor, group.config.Name))
		default:
			continue
		}
		refused[group.versionPath] = true
	}
}

func badOSImages(s *Spec, f *findings) {
	const path = "spec.osImageURL"
	datacenter := One[*anywhere.TinkerbellDatacenterConfig](s)
	if datacenter == nil {
		return
	}
	shared, configs := datacenter.Spec.OSImageURL, All[*anywhere.TinkerbellMachineConfig](s)
	someHaveOwn := slices.ContainsFunc(configs, func(m *anywhere.TinkerbellMachineConfig) bool { return m.Spec.OSImageURL != "" })
	for _, config := range configs {
		switch own := config.Spec.OSImageURL; {
		case own != "" && shared != "":
			f.refuse(config, path, "is set on the datacenter config too; keep it there, or on every machine config")
		case own == "" && shared == "" && (someHaveOwn || config.Spec.OSFamily != anywhere.Bottlerocket):
			f.refuse(config, path, "is missing; give it on every machine config, or once on the datacenter config")
		}
	}
	if shared != "" {
		imageOfAnotherVersion(s, f, datacenter, shared, func(tinkerbellGroup) bool { return true })
	}
	for _, config := range configs {
		if own := config.Spec.OSImageURL; own != "" {
			imageOfAnotherVersion(s, f, config, own, func(g tinkerbellGroup) bool { return g.config == config })
		}
	}
}

var separators = strings.NewReplacer(".", "", "-", "", "_", "")

func imageOfAnotherVersion(s *Spec, f *findings, owner Object, url string, uses func(tinkerbellGroup) bool) {
	for _, group := range tinkerbellGroups(s) {
		if _, err := version.ParseGeneric(group.minor); err == nil && uses(group) && !strings.Contains(separators.Replace(url), separators.Replace(group.minor)) {
			f.refuse(owner, "spec.osImageURL", fmt.Sprintf("does not name Kubernetes %s; give an image built for it, with the version in its URL", group.minor))
			return
		}
	}
}

func mixedStrategies(s *Spec, f *findings) {
	groups := tinkerbellGroups(s)
	for _, group := range groups {
		if group.strategy != groups[0].strategy {
			f.refuse(s.Cluster, group.path+".upgradeRolloutStrategy.type",
				fmt.Sprintf("is %s, and the control plane's is %s; use one type in the whole cluster", group.strategy, groups[0].strategy))
		}
	}
}

func unfitForInPlace(s *Spec, f *findings) {
	for _, group := range tinkerbellGroups(s) {
		if group.strategy == anywhere.InPlace && group.runsBottlerocket() {
			f.refuse(s.Cluster, group.path+".upgradeRolloutStrategy.type", "is InPlace, which Bottlerocket does not support; give RollingUpdate")
		}
		if group.strategy == anywhere.InPlace && group.autoscaled {
			f.refuse(s.Cluster, group.path+".autoscalingConfiguration", "does not go with InPlace upgrades; remove it, or use RollingUpdate")
		}
	}
}
