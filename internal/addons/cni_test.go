package addons

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	anywhere "github.com/metalsync/metalsync/api/anywhere/v1alpha1"
	"github.com/metalsync/metalsync/internal/addons/charttest"
)

func agent() *appsv1.DaemonSet     { return &appsv1.DaemonSet{ObjectMeta: system("cilium")} }
func operator() *appsv1.Deployment { return &appsv1.Deployment{ObjectMeta: system("cilium-operator")} }
func settings() *corev1.ConfigMap  { return &corev1.ConfigMap{ObjectMeta: system("cilium-config")} }
func certificates() *corev1.Secret { return &corev1.Secret{ObjectMeta: system("cilium-ca")} }
func job(name string) *batchv1.Job { return &batchv1.Job{ObjectMeta: system(name)} }
func cni() (CNIState, error)       { return installer.CNI(ctx, target) }
func helmValues(json string)       { cilium.HelmValues = &runtime.RawExtension{Raw: []byte(json)} }
func image() string                { return get(agent()).Spec.Template.Spec.Containers[0].Image }

func policy(namespace string) *networkingv1.NetworkPolicy {
	return &networkingv1.NetworkPolicy{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "allow-all-" + namespace}}
}

func refused(message string) {
	GinkgoHelper()
	before := writes.Load()
	Expect(cni()).Error().To(MatchError(ContainSubstring(message)))
	Expect(writes.Load()).To(Equal(before))
}

// theirCilium is applied as another tool would.
func theirCilium(namespace, version string) {
	d := daemon("cilium", map[string]string{"k8s-app": "cilium"}, corev1.PodSpec{
		InitContainers: []corev1.Container{{Name: "theirs", Image: "registry.example/init"}},
		Containers:     []corev1.Container{{Name: "cilium-agent", Image: "registry.example:5000/theirs:" + version + "@sha256:00"}},
	})[3]
	d.SetNamespace(namespace)
	create(d)
}

var _ = Describe("Cilium", func() {
	It("is installed, and then costs nothing, even after a restart", func() {
		address, stop, err := charttest.Serve()
		Expect(err).NotTo(HaveOccurred())
		useChart(address)
		Expect(cni()).To(Equal(CNIConfigured))
		Expect(get(settings()).Data).To(Equal(map[string]string{"enable-policy": "default", "routing-mode": "tunnel", "kubernetes": "v1.34.2"}))
		Expect([]bool{absent(job("cilium-test")), absent(job("cilium-cleanup"))}).To(HaveEach(true))
		Expect(env.Client.Delete(ctx, job("cilium-certs"), client.PropagationPolicy("Background"))).To(Succeed())
		stop()
		installer = &Installer{}
		idle(func() { Expect(cni()).To(Equal(CNIConfigured)) })
	})

	It("is repaired with no download, and keeps its CA", func() {
		must(cni())
		ca, pulled := get(certificates()).Data["ca"], pulls.Load()
		change(settings(), func(c *corev1.ConfigMap) { c.Data["routing-mode"] = "edited" })
		must(cni())
		Expect(get(settings()).Data).To(HaveKeyWithValue("routing-mode", "tunnel"))
		Expect(env.Client.Delete(ctx, operator())).To(Succeed())
		must(cni())
		Expect(absent(operator())).To(BeFalse())
		Expect(get(certificates()).Data["ca"]).To(Equal(ca))
		Expect(pulls.Load()).To(Equal(pulled))
	})

	It("moves one minor version at a time, and is upgrading until its pods are new", func() {
		must(cni())
		useVersion("1.20.0")
		refused("version 1.18.0 runs and the chart has 1.20.0")
		useVersion("1.19.0")
		Expect(cni()).To(Equal(CNIUpgrading))
		Expect(image()).To(HaveSuffix(":v1.19.0"))
		o := get(operator())
		o.Status = appsv1.DeploymentStatus{ObservedGeneration: o.Generation, Replicas: 2, UpdatedReplicas: 2}
		Expect(env.Client.Status().Update(ctx, o)).To(Succeed())
		for updated, state := range []CNIState{CNIUpgrading, CNIConfigured} {
			a := get(agent())
			a.Status = appsv1.DaemonSetStatus{ObservedGeneration: a.Generation, CurrentNumberScheduled: 1, UpdatedNumberScheduled: int32(updated)}
			Expect(env.Client.Status().Update(ctx, a)).To(Succeed())
			idle(func() { Expect(cni()).To(Equal(state)) })
		}
	})

	It("leaves nothing behind of an apply that stopped at any write", func() {
		for allowed, stopped := 0, true; stopped; allowed++ {
			cilium.HelmValues, cilium.PolicyEnforcementMode = nil, "always"
			crashAfter(allowed)
			_, err := cni()
			stopped, beforeWrite = err != nil, nil
			helmValues(`{"hubble": {"enabled": false}}`)
			must(cni())
			Expect([]bool{absent(certificates()), absent(policy("kube-system")), !absent(agent())}).To(HaveEach(true), "after %d writes", allowed)
		}
	})

	It("allows the traffic of system namespaces when policy is always enforced", func() {
		provider := namespace("capt-system")
		provider.Labels = map[string]string{"cluster.x-k8s.io/provider": "infrastructure-tinkerbell"}
		create(provider)
		cilium.PolicyEnforcementMode = "always"
		must(cni())
		Expect(get(policy("kube-system")).Spec).To(And(HaveField("Ingress", HaveLen(1)), HaveField("Egress", HaveLen(1))))
		Expect([]bool{absent(policy("capt-system")), absent(policy("eksa-system")), absent(policy("default"))}).To(Equal([]bool{false, false, true}))
		target.Spec.Cluster.Spec.ManagementCluster.Name = "other"
		must(cni())
		Expect([]bool{absent(policy("capt-system")), absent(policy("kube-system"))}).To(Equal([]bool{true, false}))
	})

	It("is never removed by values that leave it out", func() {
		must(cni())
		helmValues(`{"agent": false}`)
		refused("no DaemonSet named cilium")
	})

	It("is installed once under skipUpgrade, even through a crash", func() {
		cilium.SkipUpgrade = new(true)
		crashAfter(2)
		Expect(cni()).Error().To(HaveOccurred())
		beforeWrite = nil
		Expect(cni()).To(Equal(CNISkipped))
		Expect(env.Client.Delete(ctx, agent())).To(Succeed())
		useVersion("1.19.0")
		idle(func() { Expect(cni()).To(Equal(CNISkipped)) })
	})

	It("is left alone if another tool installed it, until it is offered for this very version", func() {
		theirCilium("kube-system", "v1.17.3-eksa.1")
		offer := func(version string) {
			change(agent(), func(d *appsv1.DaemonSet) { metav1.SetMetaDataAnnotation(&d.ObjectMeta, "metalsync.io/adopt", version) })
		}
		idle(func() { Expect(cni()).To(Equal(CNISkipped)) })
		offer("1.19.0")
		idle(func() { Expect(cni()).To(Equal(CNISkipped)) })
		useVersion("1.19.0")
		refused("one minor version at a time")
		useVersion("1.18.0")
		offer("1.18.0")
		Expect(cni()).To(Equal(CNIUpgrading))
		Expect(image()).To(Equal("registry.example/cilium:v1.18.0"))
		Expect(get(agent()).Spec.Template.Spec.InitContainers).To(BeEmpty())
		idle(func() { Expect(cni()).To(Equal(CNIUpgrading)) })
	})

	It("is not installed beside one in another namespace", func() {
		theirCilium("eksa-system", "v1.18.0")
		idle(func() { Expect(cni()).To(Equal(CNISkipped)) })
	})
})

var _ = It("installs kindnetd for the pod network", func() {
	network := &target.Spec.Cluster.Spec.ClusterNetwork
	network.CNIConfig, network.Pods.CIDRBlocks = &anywhere.CNIConfig{Kindnetd: &anywhere.KindnetdConfig{}}, []string{"192.168.0.0/16"}
	Expect(cni()).To(Equal(CNIConfigured))
	Expect(get(&appsv1.DaemonSet{ObjectMeta: system("kindnet")}).Spec.Template.Spec.Containers).To(ConsistOf(And(
		HaveField("Image", "registry.example/kindnetd"), HaveField("Env", ContainElement(corev1.EnvVar{Name: "POD_SUBNET", Value: "192.168.0.0/16"})))))
	idle(func() { Expect(cni()).To(Equal(CNIConfigured)) })
})

func TestCiliumValues(t *testing.T) {
	const common = `ipam: {mode: kubernetes}, identityAllocationMode: crd, prometheus: {enabled: true}, envoy: {enabled: false}, rollOutCiliumPods: true`
	for name, c := range map[string]struct {
		nodes          int
		config, values string
	}{
		"defaults": {3, `{}`, `{` + common + `, cni: {chainingMode: portmap}, operator: {prometheus: {enabled: true}}, routingMode: tunnel, tunnelProtocol: geneve}`},
		"every option, on one node": {
			1, `{routingMode: direct, ipv4NativeRoutingCIDR: 10.0.0.0/8, ipv6NativeRoutingCIDR: "fd00::/8", cniExclusive: false, policyEnforcementMode: never, egressMasqueradeInterfaces: eth0}`,
			`{` + common + `, cni: {chainingMode: portmap, exclusive: false}, operator: {replicas: 1, prometheus: {enabled: true}}, routingMode: native, autoDirectNodeRoutes: true,
 ipv4NativeRoutingCIDR: 10.0.0.0/8, ipv6NativeRoutingCIDR: "fd00::/8", policyEnforcementMode: never, egressMasqueradeInterfaces: eth0}`,
		},
		"helmValues replaces all": {1, `{routingMode: direct, helmValues: {MTU: 9000}}`, `{MTU: 9000}`},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			var spec anywhere.ClusterSpec
			g.Expect(yaml.UnmarshalStrict([]byte("clusterNetwork: {cniConfig: {cilium: "+c.config+"}}"), &spec)).To(Succeed())
			spec.ControlPlaneConfiguration.Count = c.nodes
			values, err := ciliumValues(&spec)
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(yaml.Marshal(values)).To(MatchYAML(c.values))
		})
	}
}
