package v1alpha1

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"
	kubelet "k8s.io/kubelet/config/v1beta1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/json"

	"github.com/metalsync/metalsync/api/internal/faults"
)

// maxWorkerLag is how many minor versions a worker group may be behind the control plane.
const maxWorkerLag = 2

var percentage = regexp.MustCompile(`^(100|[0-9]{1,2})%$`)

// isCount reports whether Cluster API can hold the number.
func isCount(n int) bool {
	return n >= 0 && n <= math.MaxInt32
}

func badControlPlaneCount(c *Cluster, f *faults.List) {
	const path = controlPlanePath + ".count"
	count := c.Spec.ControlPlaneConfiguration.Count
	if f.Want(count > 0 && isCount(count), path, count, "give the number of machines, such as 3") {
		f.Want(count%2 == 1 || c.Spec.ExternalEtcdConfiguration != nil, path, count, "give an odd number, such as 3, so that etcd has a majority")
	}
}

func badExternalEtcd(c *Cluster, f *faults.List) {
	if etcd := c.Spec.ExternalEtcdConfiguration; etcd != nil {
		f.If(c.onBareMetal(), etcdPath, "is not supported on bare metal; remove it, and etcd runs on the control plane")
		f.Want(isCount(etcd.Count) && etcd.Count%2 == 1, etcdPath+".count", etcd.Count, "give an odd number, such as 3")
	}
}

func badMachineRefs(c *Cluster, f *faults.List) {
	if !c.on(providers...) || c.on(onDocker, onAWS) {
		return
	}
	kind := strings.TrimSuffix(c.Spec.DatacenterRef.Kind, "DatacenterConfig") + "MachineConfig"
	check := func(path string, ref *Ref) { badRef(f, path+".machineGroupRef", ptr.Deref(ref, Ref{}), kind) }
	check(controlPlanePath, c.Spec.ControlPlaneConfiguration.MachineGroupRef)
	if etcd := c.Spec.ExternalEtcdConfiguration; etcd != nil {
		check(etcdPath, etcd.MachineGroupRef)
	}
	for i, group := range c.Spec.WorkerNodeGroupConfigurations {
		check(faults.Item(workersPath, i), group.MachineGroupRef)
	}
}

func badControlPlaneStrategy(c *Cluster, f *faults.List) {
	const path = controlPlanePath + ".upgradeRolloutStrategy"
	strategy := c.Spec.ControlPlaneConfiguration.UpgradeRolloutStrategy
	if strategy == nil {
		return
	}
	badStrategyType(c, f, path, strategy.Type, strategy.RollingUpdate != nil)
	if rolling := strategy.RollingUpdate; rolling != nil {
		f.Want(rolling.MaxSurge == 0 || rolling.MaxSurge == 1, path+".rollingUpdate.maxSurge", rolling.MaxSurge, "give 0 or 1")
	}
}

func badStrategyType(c *Cluster, f *faults.List, path string, strategy UpgradeRolloutStrategyType, hasRollingUpdate bool) {
	f.If(c.on(onNutanix), path, "is not supported on Nutanix; remove it")
	f.OneOf(path+".type", strategy, string(RollingUpdate), string(InPlace))
	if strategy == InPlace {
		f.If(!c.on(onTinkerbell), path+".type", "is InPlace, which is only for Tinkerbell; give RollingUpdate")
		f.If(hasRollingUpdate, path+".rollingUpdate", "does not go with type InPlace; remove it")
	}
}

func badWorkerStrategies(c *Cluster, f *faults.List) {
	for i, group := range c.Spec.WorkerNodeGroupConfigurations {
		at, strategy := faults.Item(workersPath, i)+".upgradeRolloutStrategy", group.UpgradeRolloutStrategy
		if strategy == nil {
			continue
		}
		badStrategyType(c, f, at, strategy.Type, strategy.RollingUpdate != nil)
		at += ".rollingUpdate"
		switch rolling := strategy.RollingUpdate; {
		case strategy.Type != RollingUpdate:
		case rolling == nil:
			f.Add(at, "is missing; give maxSurge and maxUnavailable")
		default:
			f.Want(isCount(rolling.MaxSurge), at+".maxSurge", rolling.MaxSurge, "give 0 or more machines")
			f.Want(isCount(rolling.MaxUnavailable), at+".maxUnavailable", rolling.MaxUnavailable, "give 0 or more machines")
			f.If(rolling.MaxSurge == 0 && rolling.MaxUnavailable == 0, at, "lets no machine be replaced; raise maxSurge or maxUnavailable")
		}
	}
}

// missingWorkers lets any cluster leave the list out. One that was emptied is more likely a slip.
func missingWorkers(c *Cluster, f *faults.List) {
	if len(c.Spec.WorkerNodeGroupConfigurations) > 0 {
		return
	}
	f.If(c.Spec.WorkerNodeGroupConfigurations != nil && !c.onBareMetal(), workersPath,
		"is empty, which only Tinkerbell and Metal3 allow; add a worker group")
	f.If(len(c.Spec.ControlPlaneConfiguration.Taints) > 0, controlPlanePath+".taints",
		"would leave pods nowhere to run, as there is no worker group; remove the taints, or add a group")
	minor, ok := faults.Minor(c.Spec.KubernetesVersion)
	// EKS Anywhere's files from before 1.22 do without workers only if they lift the taint themselves.
	f.Want(!ok || minor > 21 || !c.onBareMetal() || c.Spec.ControlPlaneConfiguration.Taints != nil,
		"spec.kubernetesVersion", c.Spec.KubernetesVersion, `give "1.22" or later, or add a worker group`)
}

func badWorkerNames(c *Cluster, f *faults.List) {
	seen := map[string]bool{}
	for i, group := range c.Spec.WorkerNodeGroupConfigurations {
		at, name := faults.Item(workersPath, i)+".name", group.Name
		switch {
		case name == "":
			f.Add(at, "is missing; name the group, as only the first has a default")
		case name == "control-plane" || name == "etcd":
			f.Want(false, at, name, "choose another, as that one is reserved")
		case len(validation.IsDNS1123Subdomain(name)) > 0:
			f.Want(false, at, name, "give lower-case letters, digits, and inner hyphens and dots")
		case len(c.Name+"-"+name) > validation.LabelValueMaxLength:
			f.Add(at, "is too long; with the cluster's name and a hyphen before it, keep to 63 characters")
		default:
			f.Want(!seen[name], at, name, "choose another, as an earlier group has that name")
		}
		seen[name] = true
	}
}

func badWorkerCounts(c *Cluster, f *faults.List) {
	for i, group := range c.Spec.WorkerNodeGroupConfigurations {
		at, count := faults.Item(workersPath, i), ptr.Deref(group.Count, 0)
		scaling := group.AutoScalingConfiguration
		if scaling == nil {
			f.Want(isCount(count), at+".count", count, "give 0 or more machines")
			continue
		}
		low, high := scaling.MinCount, scaling.MaxCount
		if f.Want(isCount(low), at+".autoscalingConfiguration.minCount", low, "give 0 or more machines") &&
			f.Want(isCount(high) && high >= low, at+".autoscalingConfiguration.maxCount", high, fmt.Sprintf("give minCount, %d, or more", low)) {
			f.Want(low <= count && count <= high, at+".count", count, fmt.Sprintf("give %d to %d, the autoscaler's range, or leave it out", low, high))
		}
	}
}

func skewedWorkers(c *Cluster, f *faults.List) {
	newest, known := faults.Minor(c.Spec.KubernetesVersion)
	for i, group := range c.Spec.WorkerNodeGroupConfigurations {
		at, own := faults.Item(workersPath, i)+".kubernetesVersion", ptr.Deref(group.KubernetesVersion, "")
		if own != "" && f.MinorVersion(at, string(own)) && known {
			minor, _ := faults.Minor(own)
			f.Want(minor <= newest && minor >= newest-maxWorkerLag, at, own,
				"give "+minorName(newest-maxWorkerLag)+" to "+minorName(newest)+", as workers may be up to two minor versions behind the control plane")
		}
	}
}

func allWorkersTainted(c *Cluster, f *faults.List) {
	repels := func(taint corev1.Taint) bool {
		return taint.Effect == corev1.TaintEffectNoSchedule || taint.Effect == corev1.TaintEffectNoExecute
	}
	open := func(group WorkerNodeGroupConfiguration) bool { return !slices.ContainsFunc(group.Taints, repels) }
	groups := c.Spec.WorkerNodeGroupConfigurations
	f.If(c.SelfManaged() && len(groups) > 0 && !slices.ContainsFunc(groups, open), workersPath+"[0].taints",
		"keeps pods off, as do those of every group, so the controllers have nowhere to run; leave one group without NoSchedule and NoExecute")
}

func badNodeSettings(c *Cluster, f *faults.List) {
	check := func(path string, labels map[string]string, taints []corev1.Taint, config *runtime.RawExtension) {
		f.Labels(path+".labels", labels)
		for i, taint := range taints {
			at := faults.Item(path+".taints", i)
			f.Label(at, taint.Key, taint.Value)
			f.OneOf(at+".effect", taint.Effect, "NoSchedule", "PreferNoSchedule", "NoExecute")
			f.If(slices.ContainsFunc(taints[:i], func(earlier corev1.Taint) bool { return earlier.MatchTaint(&taint) }), at,
				"has the key and effect of an earlier taint, so no node could register; keep one of them")
		}
		badKubeletConfiguration(f, path+".kubeletConfiguration", config)
	}
	controlPlane := &c.Spec.ControlPlaneConfiguration
	check(controlPlanePath, controlPlane.Labels, controlPlane.Taints, controlPlane.KubeletConfiguration)
	for i, group := range c.Spec.WorkerNodeGroupConfigurations {
		check(faults.Item(workersPath, i), group.Labels, group.Taints, group.KubeletConfiguration)
	}
}

func badKubeletConfiguration(f *faults.List, path string, raw *runtime.RawExtension) {
	if raw == nil || len(raw.Raw) == 0 {
		return
	}
	var config kubelet.KubeletConfiguration
	unknown, err := json.UnmarshalStrict(raw.Raw, &config, json.DisallowUnknownFields)
	if err != nil {
		f.Add(path, "is not a kubelet configuration ("+err.Error()+"); correct that setting")
		return
	}
	for _, err := range unknown {
		if setting, ok := err.(json.FieldError); ok { //nolint:errorlint // The decoder returns them unwrapped.
			f.Add(path+"."+setting.FieldPath(), "is not a setting of the kubelet; correct its spelling, or remove it")
		}
	}
	f.OneOf(path+".apiVersion", config.APIVersion, "", kubelet.SchemeGroupVersion.String())
	f.OneOf(path+".kind", config.Kind, "", "KubeletConfiguration")
	f.If(config.ProviderID != "", path+".providerID", "is set for each machine by the provider; remove it")
}

func badHealthChecks(c *Cluster, f *faults.List) {
	badHealthCheck(f, "spec", c.Spec.MachineHealthCheck)
	badHealthCheck(f, controlPlanePath, c.Spec.ControlPlaneConfiguration.MachineHealthCheck)
	for i, group := range c.Spec.WorkerNodeGroupConfigurations {
		badHealthCheck(f, faults.Item(workersPath, i), group.MachineHealthCheck)
	}
}

func badHealthCheck(f *faults.List, owner string, check *MachineHealthCheck) {
	if check == nil {
		return
	}
	path := owner + ".machineHealthCheck"
	if timeout := check.NodeStartupTimeout; timeout != nil {
		f.Want(timeout.Duration == 0 || timeout.Seconds() >= 30, path+".nodeStartupTimeout", timeout.Duration, "give 30s or more, or 0s to wait for ever")
	}
	if timeout := check.UnhealthyMachineTimeout; timeout != nil {
		f.Want(timeout.Duration >= 0, path+".unhealthyMachineTimeout", timeout.Duration, "give a time such as 5m")
	}
	if limit := check.MaxUnhealthy; limit != nil {
		f.Want(limit.Type == intstr.Int && limit.IntVal >= 0 || percentage.MatchString(limit.StrVal),
			path+".maxUnhealthy", limit.String(), "give a number without quotes, or a percentage such as 40%")
	}
}
