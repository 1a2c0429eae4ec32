package addons

import (
	"context"
	"fmt"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	anywhere "github.com/metalsync/metalsync/api/anywhere/v1alpha1"
)

const (
	// adoptAnnotation, on a Cilium DaemonSet that we did not install, names the chart version that may replace it.
	adoptAnnotation = "metalsync.io/adopt"
	// installedAnnotation is how EKS Anywhere records on a Cluster that it installed Cilium once.
	installedAnnotation = "anywhere.eks.amazonaws.com/eksa-cilium"
)

func (i *Installer) cilium(ctx context.Context, t Target, l *ledger) (CNIState, error) {
	agent, err := findAgent(ctx, t.Cluster, "cilium")
	if err != nil {
		return "", fmt.Errorf("looking for Cilium: %w", err)
	}
	cluster := t.Spec.Cluster
	once := ptr.Deref(cluster.Spec.ClusterNetwork.CNIConfig.Cilium.SkipUpgrade, false)
	installed := l.Installed || metav1.HasAnnotation(cluster.ObjectMeta, installedAnnotation) || agent != nil && !l.exists()
	if once && (installed || foreign(agent)) || foreign(agent) && !offered(agent, t.release().CiliumChart) {
		return CNISkipped, nil
	}
	b, err := i.ciliumBundle(ctx, t, agent)
	if err == nil {
		err = l.sync(ctx, b)
	}
	switch {
	case err != nil:
		return "", fmt.Errorf("installing Cilium: %w", err)
	case once:
		return CNISkipped, nil
	}
	return progress(ctx, l)
}

// offered reports whether a person has agreed that this chart replaces the running Cilium.
func offered(agent *appsv1.DaemonSet, chart string) bool {
	return client.ObjectKeyFromObject(agent) == inSystem("cilium") && strings.HasSuffix(chart, ":"+agent.Annotations[adoptAnnotation])
}

func (i *Installer) ciliumBundle(ctx context.Context, t Target, agent *appsv1.DaemonSet) (bundle, error) {
	values, err := ciliumValues(&t.Spec.Cluster.Spec)
	if err != nil {
		return bundle{}, err
	}
	var policies []client.Object
	if values["policyEnforcementMode"] == "always" {
		if policies, err = systemPolicies(ctx, t); err != nil {
			return bundle{}, err
		}
	}
	release := t.release()
	return bundle{
		inputs:   []any{release.CiliumChart, release.Version, values, policies},
		takeOver: foreign(agent),
		render: func() ([]client.Object, error) {
			chart, err := i.chart(ctx, t, release.CiliumChart)
			if err != nil {
				return nil, err
			}
			if err := checkStep(agent, chart.AppVersion()); err != nil {
				return nil, err
			}
			objects, err := renderChart(ctx, t.Cluster, chart, values, release.Version)
			return append(objects, policies...), err
		},
	}, nil
}

// checkStep refuses to skip a minor version, up or down, which Cilium does not support.
func checkStep(agent *appsv1.DaemonSet, wanted string) error {
	if agent == nil {
		return nil
	}
	image, _, _ := strings.Cut(agent.Spec.Template.Spec.Containers[0].Image, "@")
	from, _ := version.ParseGeneric(image[strings.LastIndex(image, ":")+1:])
	to, _ := version.ParseGeneric(wanted)
	if from == nil || to == nil || from.Major() != to.Major() || max(from.Minor(), to.Minor())-min(from.Minor(), to.Minor()) <= 1 {
		return nil
	}
	return fmt.Errorf("version %s runs and the chart has %s; set ciliumChart in a VersionCatalog to move one minor version at a time", from, to)
}

// ciliumValues returns the chart's values. They are a map because helmValues can be anything.
func ciliumValues(spec *anywhere.ClusterSpec) (map[string]any, error) {
	type table = map[string]any
	config := spec.ClusterNetwork.CNIConfig.Cilium
	if config.HelmValues != nil && len(config.HelmValues.Raw) > 0 {
		var values table
		if err := json.Unmarshal(config.HelmValues.Raw, &values); err != nil {
			return nil, fmt.Errorf("cilium.helmValues must be a map: %w", err)
		}
		return values, nil
	}
	cni := table{"chainingMode": "portmap"}
	operator := table{"prometheus": table{"enabled": true}}
	values := table{
		"cni": cni, "operator": operator,
		"ipam": table{"mode": "kubernetes"}, "identityAllocationMode": "crd",
		"prometheus": table{"enabled": true}, "envoy": table{"enabled": false},
		"rollOutCiliumPods": true,
	}
	set := func(key, value string) {
		if value != "" {
			values[key] = value
		}
	}
	set("policyEnforcementMode", string(config.PolicyEnforcementMode))
	set("egressMasqueradeInterfaces", config.EgressMasqueradeInterfaces)
	if config.RoutingMode == "direct" {
		values["routingMode"], values["autoDirectNodeRoutes"] = "native", true
		set("ipv4NativeRoutingCIDR", config.IPv4NativeRoutingCIDR)
		set("ipv6NativeRoutingCIDR", config.IPv6NativeRoutingCIDR)
	} else {
		values["routingMode"], values["tunnelProtocol"] = "tunnel", "geneve"
	}
	if config.CNIExclusive != nil {
		cni["exclusive"] = *config.CNIExclusive
	}
	if spec.ControlPlaneConfiguration.Count == 1 && len(spec.WorkerNodeGroupConfigurations) == 0 {
		operator["replicas"] = 1
	}
	return values, nil
}
