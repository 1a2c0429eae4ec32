package capi_test

import (
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"

	anywhere "github.com/metalsync/metalsync/api/anywhere/v1alpha1"
	"github.com/metalsync/metalsync/internal/capi"
	"github.com/metalsync/metalsync/internal/clusterspec"
)

func shapes(o *capi.Objects) (all []string) {
	for _, group := range o.Groups {
		machine, bootstrap := group.Shape()
		all = append(all, asYAML([]any{machine, bootstrap}))
	}
	return all
}

func changeAllButShape(spec *clusterspec.Spec) {
	cluster := &spec.Cluster.Spec
	cluster.ControlPlaneConfiguration.Count += 2
	cluster.EksaVersion = new(anywhere.EksaVersion("v0.99.0"))
	cluster.MachineHealthCheck = &anywhere.MachineHealthCheck{NodeStartupTimeout: &metav1.Duration{Duration: time.Hour}, MaxUnhealthy: new(intstr.FromInt32(7))}
	cluster.ClusterNetwork.CNIConfig = &anywhere.CNIConfig{Cilium: &anywhere.CiliumConfig{PolicyEnforcementMode: "always"}}
	for i := range cluster.WorkerNodeGroupConfigurations {
		group := &cluster.WorkerNodeGroupConfigurations[i]
		group.Count, group.AutoScalingConfiguration = new(9), &anywhere.AutoScalingConfiguration{MinCount: 8, MaxCount: 20}
	}
	for minor, release := range spec.Base {
		release.Version = "v" + minor + ".99"
		spec.Base[minor] = release
	}
}

func TestEveryValidCluster(t *testing.T) {
	for name, spec := range validSpecs(t) {
		t.Run(name, func(t *testing.T) {
			g, input := NewWithT(t), asYAML(spec)
			objects := built(t, spec)
			text := asYAML(applied(objects))
			g.Expect(asYAML(spec)).To(Equal(input), "the input is left alone")
			g.Expect(asYAML(applied(built(t, spec)))).To(Equal(text))
			g.Expect(text).NotTo(MatchRegexp(`: null|creationTimestamp|(?m)^  status:`))
			g.Expect(asYAML(objects.Shown())).NotTo(ContainSubstring("hunter2"))
			g.Expect(built(t, spec.Redacted()).Groups).To(HaveLen(len(objects.Groups)))
			changeAllButShape(spec)
			g.Expect(shapes(built(t, spec))).To(Equal(shapes(objects)))
		})
	}
}

func TestAWSHasNoProvider(t *testing.T) {
	spec := specIn(t, onMetal3)
	spec.Cluster.Spec.DatacenterRef.Kind = "AWSDatacenterConfig"
	_, err := capi.Build(spec)
	NewWithT(t).Expect(err).To(MatchError(capi.ErrNoProvider))
}

func TestGroups(t *testing.T) {
	g, objects := NewWithT(t), built(t, specIn(t, onMetal3))
	controlPlane, web, batch := objects.Groups[0], objects.Groups[1], objects.Groups[2]
	g.Expect(objects.Fork).To(BeEmpty())
	g.Expect([]int32{controlPlane.Surge, web.Surge, web.Min, web.Max, batch.Min, batch.Max}).To(Equal([]int32{0, 1, 2, 2, 1, 5}))
	g.Expect(at(web.Owner, "spec.replicas")).To(BeEquivalentTo(2))
	g.Expect(at(batch.Owner, "spec.replicas")).To(BeNil())
	g.Expect(batch.Owner.GetAnnotations()).To(HaveKeyWithValue("cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size", "5"))
	g.Expect(at(batch.Owner, "spec.template.spec.version")).To(HavePrefix("v1.33."))
	g.Expect(batch.HealthCheck.GetName()).To(Equal("edge-batch-worker-unhealthy"))
	g.Expect(asYAML(at(batch.HealthCheck, "spec"))).To(And(ContainSubstring("timeoutSeconds: 90"), ContainSubstring("unhealthyLessThanOrEqualTo: 2")))
	g.Expect(at(controlPlane.HealthCheck, "spec.remediation.triggerIf.unhealthyLessThanOrEqualTo")).To(Equal("100%"))
	g.Expect(*kubeadmOf(t, batch).JoinConfiguration.NodeRegistration.Taints).To(Equal(batch.Taints))
	g.Expect(argsOf(kubeadmOf(t, web).JoinConfiguration.NodeRegistration.KubeletExtraArgs)).To(HaveKeyWithValue(
		"node-labels", "metal3.io/uuid={{ ds.meta_data.uuid }},node.kubernetes.io/pool=web,tier=10"))
}

func TestMetal3Objects(t *testing.T) {
	g, objects := NewWithT(t), built(t, specIn(t, onMetal3))
	for _, o := range applied(objects) {
		g.Expect(o.GetNamespace()).To(Equal("hosts"))
		g.Expect(o.GetLabels()).To(HaveKeyWithValue(clusterspec.ClusterNamespaceLabel, "site"))
	}
	g.Expect(asYAML(at(objects.Infrastructure, "spec"))).To(MatchYAML(`{cloudProviderEnabled: false, controlPlaneEndpoint: {host: 192.0.2.10, port: 6443}}`))
	g.Expect(asYAML(at(objects.Groups[1].MachineTemplate, "spec.template.spec"))).To(MatchYAML(`
automatedCleaningMode: metadata
dataTemplate: {name: bonded, namespace: hosts}
image: {url: "https://images.example/node.raw", checksum: "https://images.example/node.sha256", checksumType: sha256, diskFormat: raw}
hostSelector:
  matchLabels: {small: "true"}
  matchExpressions: [{key: rack, operator: notin, values: [r1]}, {key: broken, operator: "!", values: []}]`))
}

func TestASmallControlPlaneNeedsASurge(t *testing.T) {
	g, spec := NewWithT(t), specIn(t, onMetal3)
	spec.Cluster.Spec.ControlPlaneConfiguration.Count = 1
	objects := built(t, spec)
	g.Expect(objects.Groups[0].Surge).To(BeEquivalentTo(1))
	g.Expect(objects.Warnings).To(ContainElement(ContainSubstring("maxSurge")))
}

func TestAVeryLongTimeoutStaysLong(t *testing.T) {
	g, spec := NewWithT(t), specIn(t, onMetal3)
	spec.Cluster.Spec.ControlPlaneConfiguration.MachineHealthCheck = &anywhere.MachineHealthCheck{NodeStartupTimeout: &metav1.Duration{Duration: 999999 * time.Hour}}
	g.Expect(asYAML(built(t, spec).Groups[0].HealthCheck.Object)).To(ContainSubstring("nodeStartupTimeoutSeconds: 2147483647"))
}

func TestZonesShareAGroup(t *testing.T) {
	g, spec := NewWithT(t), specIn(t, publicData(t)+"/valid/nutanix-worker-fds.yaml")
	group := &spec.Cluster.Spec.WorkerNodeGroupConfigurations[0]
	group.Count, group.AutoScalingConfiguration = new(5), &anywhere.AutoScalingConfiguration{MinCount: 3, MaxCount: 8}
	zones := built(t, spec).Groups[1:]
	g.Expect(zones).To(HaveLen(2))
	g.Expect(zones[0].Name).To(HavePrefix(group.Name + "-"))
	g.Expect([]int32{zones[0].Min, zones[0].Count, zones[0].Max, zones[1].Min, zones[1].Count, zones[1].Max}).To(Equal([]int32{2, 3, 5, 1, 2, 3}))
}

// forkSpec uses each feature of the fork, in a way that no one provider allows.
func forkSpec(t *testing.T) *clusterspec.Spec {
	t.Helper()
	spec := specIn(t, onTinkerbell)
	cluster := &spec.Cluster.Spec
	cluster.ExternalEtcdConfiguration = &anywhere.ExternalEtcdConfiguration{Count: 3, MachineGroupRef: cluster.ControlPlaneConfiguration.MachineGroupRef}
	cluster.WorkerNodeGroupConfigurations[0].UpgradeRolloutStrategy = &anywhere.WorkerNodesUpgradeRolloutStrategy{Type: anywhere.InPlace}
	cluster.WorkerNodeGroupConfigurations[0].KubeletConfiguration = &runtime.RawExtension{Raw: []byte(`{"maxPods":60,"clusterDNS":["10.96.0.10"],"port":1}`)}
	for _, config := range clusterspec.All[*anywhere.TinkerbellMachineConfig](spec) {
		config.Spec.OSFamily = anywhere.Bottlerocket
		config.Spec.HostOSConfiguration = &anywhere.HostOSConfiguration{
			CertBundles: []anywhere.CertBundle{{Name: "site", Data: "PEM"}},
			BottlerocketConfiguration: &anywhere.BottlerocketConfiguration{
				Boot: &anywhere.BottlerocketBootSettings{BootKernelParameters: map[string][]string{"console": {"tty0", "ttyS0,115200"}}},
			},
		}
	}
	return spec
}

func TestFork(t *testing.T) {
	g, spec := NewWithT(t), forkSpec(t)
	objects := built(t, spec)
	etcd, controlPlane, workers := objects.Groups[0], objects.Groups[1], objects.Groups[2]
	g.Expect(objects.Fork).To(ConsistOf(capi.ForkBottlerocket, capi.ForkExternalEtcd, capi.ForkInPlace))
	g.Expect(at(objects.Cluster, "spec.managedExternalEtcdRef.name")).To(Equal(etcd.Owner.GetName()))
	g.Expect(at(etcd.Owner, "spec.infrastructureTemplate.name")).To(Equal("shop-etcd-1"))
	g.Expect(kubeadmOf(t, controlPlane).ClusterConfiguration.Etcd.External.CAFile).To(Equal("/var/lib/kubeadm/pki/etcd/ca.crt"))
	g.Expect(controlPlane.Owner.GetAnnotations()).To(HaveKey("cluster.x-k8s.io/skip-pause-cp-managed-etcd"))
	g.Expect(at(workers.Owner, "spec.rollout.strategy")).To(Equal(map[string]any{"type": "InPlace"}))
	const join = "spec.template.spec.joinConfiguration."
	g.Expect(asYAML(at(workers.BootstrapTemplate, join+"bottlerocket.kubernetes"))).To(MatchYAML(`{maxPods: 60, clusterDNSIPs: [10.96.0.10]}`))
	g.Expect(at(workers.BootstrapTemplate, join+"proxy.httpsProxy")).To(Equal("192.0.2.3:3128"))
	g.Expect(at(controlPlane.MachineTemplate, "spec.template.spec.templateOverride")).To(ContainSubstring(`console = "tty0", "ttyS0,115200"`))
	g.Expect(strings.Join(objects.Warnings, "\n")).To(And(ContainSubstring("kubeletConfiguration.port"), ContainSubstring("bottlerocketBootstrapImage")))

	spec.Cluster.Spec.ProxyConfiguration.HTTPSProxy = "http://ops:hunter2@proxy.example:3128"
	_, err := capi.Build(spec)
	g.Expect(err).To(MatchError(ContainSubstring("cannot read the proxy's password")))
}
