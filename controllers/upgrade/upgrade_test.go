package upgrade

import (
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	anywhere "github.com/metalsync/metalsync/api/anywhere/v1alpha1"
	"github.com/metalsync/metalsync/internal/capi"
)

func commands(p *corev1.Pod) (lines []string) {
	for _, c := range append(p.Spec.InitContainers, p.Spec.Containers...) {
		lines = append(lines, c.Name+": "+strings.Join(append(c.Command, c.Args...), " "))
	}
	return lines
}

func nodeSays(message string) OmegaMatcher {
	return HaveField("Status.Conditions", ContainElement(And(HaveField("Type", BeEquivalentTo("Ready")), HaveField("Message", ContainSubstring(message)))))
}

var _ = Describe("A control plane", func() {
	const enter = ": nsenter --target 1 --mount --uts --ipc --net /foo/eksa-upgrades/tools/upgrader upgrade "

	It("is upgraded node by node, through restarts, and then looks current to Cluster API", func() {
		addControlPlane(stackedEtcd, kubeVIP, "a", "b")
		Consistently(absent(cpUpgrade())).Should(BeTrue())
		ask(kcp())
		first := awaitPod("a")
		Expect(live(healthCheck())()).To(paused())
		Expect(live(kubeVIPConfigMap())()).To(HaveField("Data", Equal(map[string]string{"kube-vip.yaml": "the manifest"})))
		Expect(commands(first)).To(Equal([]string{
			"components-copier: cp -r /eksa-upgrades /usr/host",
			"containerd-upgrader" + enter + "containerd",
			"cni-plugins-upgrader" + enter + "cni-plugins",
			"kubeadm-upgrader" + enter + "node --type FirstCP --k8sVersion " + newVersion + " --etcdVersion v3.6.4",
			"kubelet-kubectl-upgrader" + enter + "kubelet-kubectl",
			"post-upgrade-status" + enter + "status",
		}))
		Expect(first.Spec).To(And(HaveField("NodeName", node("a").Name), HaveField("HostPID", true)))
		Expect(first.Spec.InitContainers[0].VolumeMounts).To(ContainElement(HaveField("MountPath", "/eksa-upgrades/kube-vip.yaml")))

		run("a", 0, 0)
		Eventually(live(nodeUpgrade("a"))).Should(nodeSays("cni-plugins-upgrader has not started"))
		restart()
		Consistently(absent(nodeUpgrade("b"))).Should(BeTrue())
		succeed("a", newVersion)
		restart()
		Expect(commands(awaitPod("b"))).To(ContainElement(HaveSuffix("--type RestCP --k8sVersion " + newVersion)))
		Expect(live(pod("a"))()).To(HaveField("UID", first.UID))
		Expect(live(cpUpgrade())()).To(And(HaveField("Status.Upgraded", int64(1)), HaveField("Status.RequireUpgrade", int64(1))))
		succeed("b", newVersion)
		Eventually(live(cpUpgrade())).Should(HaveField("Status.Ready", true))
		Consistently(live(healthCheck())).Should(paused())

		mergeStatus(kcp(), "{version: %s}", newVersion)
		Eventually(absent(cpUpgrade())).Should(BeTrue())
		for _, o := range []client.Object{nodeUpgrade("a"), nodeUpgrade("b"), pod("a"), pod("b"), kubeVIPConfigMap()} {
			Expect(absent(o)()).To(BeTrue(), o.GetName())
		}
		Expect(live(healthCheck())()).To(HaveField("Annotations", BeEmpty()))
		Expect(must(live(kcp())()).GetAnnotations()).To(BeEmpty())
		for name, way := range map[string]string{"a": "initConfiguration: {skipPhases: [init]}", "b": strings.Replace(joining, "{", "{skipPhases: [join], ", 1)} {
			Expect(yaml.Marshal(must(live(kubeadmConfig(name))()).Object["spec"])).To(MatchYAML(`{forked: new, ` + way +
				`, clusterConfiguration: {etcd: ` + stackedEtcd + `, featureGates: {ControlPlaneKubeletLocalMode: true}}, files: [{path: ` + kubeVIP + `, content: the manifest}]}`))
			Expect(must(live(object(infraAPI, "TinkerbellMachine", name))()).GetAnnotations()).To(HaveKeyWithValue("cluster.x-k8s.io/cloned-from-name", "lab-control-plane-2"))
			m := must(live(object(coreAPI, "Machine", name))())
			Expect(m.GetAnnotations()).To(HaveKeyWithValue(clusterConfigurationAnnotation, `{"etcd":{"local":{"imageTag":"v3.6.4"}}}`))
			Expect(m.Object["spec"]).To(HaveKeyWithValue("forked", "kept"))
		}
	})

	It("gives the first turn to the next machine if one vanishes", func() {
		addControlPlane(stackedEtcd, kubeVIP, "a", "b")
		ask(kcp())
		awaitPod("a")
		Expect(env.Client.Delete(ctx, machine("a"))).To(Succeed())
		Expect(commands(awaitPod("b"))).To(ContainElement(ContainSubstring("FirstCP")))
		succeed("b", newVersion)
		Eventually(live(cpUpgrade())).Should(HaveField("Status", And(HaveField("Ready", true), HaveField("Upgraded", int64(1)), HaveField("Skipped", int64(1)))))
		mergeStatus(kcp(), "{version: %s}", newVersion)
		Eventually(absent(cpUpgrade())).Should(BeTrue())
	})

	DescribeTable("is refused before anything is touched", func(etcd, file, patch, message string) {
		addControlPlane(etcd, file, "a")
		merge(kcp(), "%s", patch)
		ask(kcp())
		Eventually(warnings).Should(ContainElement(ContainSubstring(message)))
		Eventually(live(kcp())).Should(stopped(message))
		Expect(absent(cpUpgrade())()).To(BeTrue())
		Expect(live(healthCheck())()).NotTo(paused())
	},
		Entry("with external etcd", "{external: {endpoints: [e], caFile: a, certFile: b, keyFile: c}}", kubeVIP, "{}", "etcd is external"),
		Entry("with no etcd tag", "{local: {dataDir: /d}}", kubeVIP, "{}", "set etcdTag"),
		Entry("with no kube-vip", stackedEtcd, "/etc/motd", "{}", "kube-vip's manifest"),
		Entry("when it skips a minor version", stackedEtcd, kubeVIP, "spec: {version: v1.35.0}", "machine a has "+oldVersion),
		Entry("when it goes back one", stackedEtcd, kubeVIP, "spec: {version: v1.32.0}", "neither that minor version nor the next"),
		Entry("with a timeout that has no unit", stackedEtcd, kubeVIP, "metadata: {annotations: {"+timeoutAnnotation+": '45'}}", "such as 45m"),
	)
})

var _ = Describe("A worker group", func() {
	template := func() map[string]any { return table(must(live(machineSet())()).Object, "spec", "template", "spec") }

	It("waits for each Node, takes in a late machine, and updates its MachineSet", func() {
		addWorkers("a")
		ask(deployment())
		Expect(commands(awaitPod("a"))).To(ContainElement(HaveSuffix("--type Worker --k8sVersion " + newVersion)))
		addMachine("late", inDeployment())
		run("a", 0, 0, 0, 0, 0, 0)
		Eventually(live(nodeUpgrade("a"))).Should(nodeSays("the kubelet reports v1.33.1"))
		mergeStatus(node("a"), "{nodeInfo: {kubeletVersion: v1.34.2}, conditions: [{type: Ready, status: Unknown}]}")
		Eventually(live(nodeUpgrade("a"))).Should(nodeSays("not ready"))
		Expect(template()).To(HaveKeyWithValue("version", oldVersion))
		succeed("a", newVersion)
		awaitPod("late")
		Expect(live(healthCheck())()).To(paused())
		succeed("late", newVersion)
		Eventually(absent(mdUpgrade())).Should(BeTrue())
		Expect(template()).To(Equal(table(must(live(deployment())()).Object, "spec", "template", "spec")))
		Expect(live(healthCheck())()).NotTo(paused())
	})

	It("stops at a node that misses its deadline, and goes on when that is retried", func() {
		addWorkers("a", "b")
		merge(deployment(), "metadata: {annotations: {%s: 2h}}", timeoutAnnotation)
		ask(deployment())
		run("a", 0, 0, 0, 7)
		Eventually(live(nodeUpgrade("a"))).Should(nodeSays("exited with code 7"))
		ahead.Store(int64(time.Hour))
		Consistently(live(nodeUpgrade("a"))).Should(HaveField("Status.Failure", BeNil()))
		ahead.Store(int64(3 * time.Hour))
		Eventually(live(mdUpgrade())).Should(And(says("delete NodeUpgrade a-node-upgrader"), HaveField("Status.Failure", Equal(&anywhere.UpgradeFailure{
			Machine: "a", Node: node("a").Name, Step: "KubeadmUpgraded", Reason: "DeadlineExceeded",
			Message: "not done after 2h0m0s: container kubeadm-upgrader exited with code 7",
		}))))
		Eventually(live(deployment())).Should(stopped("delete NodeUpgrade a-node-upgrader"))
		restart()
		Consistently(absent(nodeUpgrade("b"))).Should(BeTrue())
		Expect(live(healthCheck())()).To(paused())
		Expect(live(machine("a"))()).To(HaveField("Spec.Version", oldVersion))

		failed := must(live(nodeUpgrade("a"))())
		Expect(env.Client.Delete(ctx, failed)).To(Succeed())
		Eventually(live(pod("a"))).ShouldNot(HaveField("DeletionTimestamp", BeNil()))
		Consistently(live(nodeUpgrade("a"))).Should(HaveField("UID", failed.UID), "the old pod is still stopping")
		Expect(env.Client.Delete(ctx, pod("a"), client.GracePeriodSeconds(0))).To(Succeed())
		succeed("a", newVersion)
		awaitPod("b")
		Expect(live(mdUpgrade())()).To(HaveField("Status.Failure", BeNil()))
		Eventually(live(deployment())).ShouldNot(stopped(""))
	})

	It("fails at once when the pod has failed for good", func() {
		addWorkers("a")
		ask(deployment())
		mergeStatus(awaitPod("a"), "{phase: Failed, reason: Evicted}")
		Eventually(live(mdUpgrade())).Should(And(says("Evicted"), HaveField("Status.Failure.Reason", "PodFailed")))
	})

	It("names the missing image, and gives up after the default time", func() {
		addWorkers("a")
		want("v1.34.9")
		ask(deployment())
		Eventually(live(nodeUpgrade("a"))).Should(nodeSays("add the key v1.34.9 to ConfigMap eksa-system/in-place-upgrade"))
		ahead.Store(int64(31 * time.Minute))
		Eventually(live(mdUpgrade())).Should(says("step UpgraderPodCreated of machine a: not done after 30m0s"))
	})

	It("finishes one version before it starts a newer one", func() {
		addWorkers("a", "b")
		ask(deployment())
		awaitPod("a")
		want(nextVersion)
		succeed("a", newVersion)
		check := must(live(healthCheck())())
		succeed("b", newVersion)
		Eventually(live(pod("a"))).Should(HaveField("Spec.Containers", ConsistOf(HaveField("Image", "registry.example/upgrader:35"))))
		Expect(live(healthCheck())()).To(And(paused(), HaveField("ResourceVersion", check.ResourceVersion)))
		succeed("a", nextVersion)
		succeed("b", nextVersion)
		Eventually(absent(mdUpgrade())).Should(BeTrue())
	})

	It("starts no node while paused or after a revert, and leaves a person's pause of the health check", func() {
		addWorkers("a", "b")
		merge(healthCheck(), "metadata: {annotations: {%s: mine}}", clusterv1.PausedAnnotation)
		add(object(coreAPI, "Cluster", "lab"), nil, "{paused: true}")
		ask(deployment())
		Eventually(live(mdUpgrade())).Should(says("is paused"))
		Expect(absent(nodeUpgrade("a"))()).To(BeTrue())
		merge(object(coreAPI, "Cluster", "lab"), "spec: {paused: false}")
		awaitPod("a")
		want(oldVersion)
		succeed("a", newVersion)
		Eventually(live(mdUpgrade())).Should(says(oldVersion + " is now wanted"))
		Expect(absent(nodeUpgrade("b"))()).To(BeTrue())
		want(newVersion)
		succeed("b", newVersion)
		Eventually(absent(mdUpgrade())).Should(BeTrue())
		Expect(live(healthCheck())()).To(HaveField("Annotations", Equal(map[string]string{clusterv1.PausedAnnotation: "mine"})))
	})

	It("does not take an earlier upgrade's finished pod for its own", func() {
		addWorkers("a")
		create(upgrader{upgrade: nodeUpgrade("a"), node: node("a").Name, image: "old"}.pod())
		run("a", 0, 0, 0, 0, 0, 0)
		ask(deployment())
		Eventually(live(pod("a"))).Should(HaveField("Spec.Containers", ConsistOf(HaveField("Image", "registry.example/upgrader:34"))))
		Expect(live(machine("a"))()).To(HaveField("Spec.Version", oldVersion))
	})
})

func stopped(why string) OmegaMatcher {
	return WithTransform(client.Object.GetAnnotations, HaveKeyWithValue(capi.StoppedAnnotation, ContainSubstring(why)))
}
