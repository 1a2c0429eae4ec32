package cluster

import (
	"fmt"

	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	anywhere "github.com/metalsync/metalsync/api/anywhere/v1alpha1"
	"github.com/metalsync/metalsync/internal/fleet"
)

var templateKind = infrastructure("Metal3MachineTemplate")

func (s *site) setImage(tag string) {
	GinkgoHelper()
	merge(lookUp(machineConfigKind, s.namespace, "workers"), `spec: {image: {url: "oci://127.0.0.1/os:`+tag+`"}}`)
}

var _ = Describe("A change", func() {
	It("of version needs consent, and reaches the workers after the control plane", func() {
		s := newSite().inGit().up()
		s.settle()
		before := s.writes()
		s.edit(version("1.34"))
		Eventually(s.accepted).Should(failsWith(reasonApprovalRequired, "metalsync approve"))
		Expect(s.writes()).To(Equal(before))
		Expect(s.condition(anywhere.ControlPlaneReadyCondition)()).To(holds())

		s.consent()
		Eventually(s.version(controlPlaneGroup)).Should(HavePrefix("v1.34"))
		s.settle()
		Expect(s.version("a")()).To(HavePrefix("v1.33"))
		Expect(s.condition(anywhere.WorkersReadyCondition)()).To(failsWith(reasonRolling, "waits for its turn"))

		By("finishing it while a newer spec is refused")
		s.edit(version("1.36"))
		Eventually(s.accepted).Should(failsWith(anywhere.ClusterInvalidReason, "kubernetesVersion"))
		s.report(controlPlaneGroup)
		Eventually(s.version("a")).Should(HavePrefix("v1.34"))
		Expect(s.templates()).To(Equal([]string{"-a-1", "-a-1"}))
	})

	It("of version waits until the one before has reached every machine", func() {
		s := newSite().up()
		s.edit(version("1.34"))
		Eventually(s.version(controlPlaneGroup)).Should(HavePrefix("v1.34"))
		s.edit(version("1.35"))
		Eventually(s.accepted).Should(failsWith(reasonEarlierUpgrade, "control-plane is still on its way from v1.33"))
		machine := s.addMachine("old")
		merge(machine, "spec: {version: v1.33.1}")
		s.report(controlPlaneGroup)
		Eventually(s.accepted).Should(failsWith(reasonEarlierUpgrade, "a is still on its way from v1.33.1"))
		Expect(s.version(controlPlaneGroup)()).To(HavePrefix("v1.34"))
		Expect(k8s.Delete(ctx, machine)).To(Succeed())
		Eventually(s.version(controlPlaneGroup)).Should(HavePrefix("v1.35"))
	})

	It("that mends a stuck roll needs no host beyond the one that the roll holds", func() {
		s := newSite().up()
		s.setImage("broken")
		Eventually(s.templates).Should(ContainElement("-a-2"))
		Expect(k8s.DeleteAllOf(ctx, &metal3.BareMetalHost{}, client.InNamespace(s.built))).To(Succeed())
		Expect(k8s.Status().Patch(ctx, s.group("a").Unstructured, mergePatch("status: {replicas: 3, upToDateReplicas: 1}"))).To(Succeed())
		s.settle()
		s.setImage("mended")
		Eventually(s.templates).Should(ContainElement("-a-3"))
	})

	It("of image makes one new template through a crash, and its consent is good once", func() {
		s := newSite().inGit().up()
		wire.refuse("PATCH /apis/cluster.x-k8s.io/v1beta2/namespaces/" + s.built + "/machinedeployments")
		DeferCleanup(wire.refuse, "")
		s.setImage("2")
		s.consent()
		spent := s.get().Annotations[fleet.ConsentAnnotation]
		Eventually(func() *anywhere.FailureReasonType { return s.get().Status.FailureReason }).Should(HaveValue(Equal(reasonReconcileFailed)))
		stopController()
		wire.refuse("")
		startController(Options{})
		Eventually(s.templates).Should(Equal([]string{"-a-2", "-a-1"}))
		Expect(fmt.Sprint(s.object(templateKind, "-a-1").Object)).To(ContainSubstring("os:1"))
		Expect(s.group(controlPlaneGroup).GetGeneration()).To(BeEquivalentTo(1))
		s.report("a")
		Eventually(s.polled(templateKind, "-a-1")).Should(BeNil())

		s.setImage("1")
		s.consent()
		Eventually(s.templates).Should(Equal([]string{"-a-3", "-a-1"}))
		s.setImage("2")
		s.annotate(fleet.ConsentAnnotation, spent)
		s.settle()
		Expect(s.accepted()).To(failsWith(reasonApprovalRequired, "roll a"))
	})

	It("cannot spend consent that was given for another", func() {
		s := newSite().inGit().up()
		s.annotate(anywhere.PausedAnnotation, "true")
		s.edit(workers(1))
		s.consent()
		s.settle()
		Expect(s.accepted().Reason).To(Equal(reasonPaused))
		s.edit(workers(0))
		s.annotate(anywhere.PausedAnnotation, "false")
		Eventually(s.accepted).Should(failsWith(reasonApprovalRequired, "shrink a"))
		Expect(s.replicas("a")()).To(Equal(2))
	})

	It("still needs consent when the Cluster loses its sync's labels", func() {
		s := newSite().inGit().up()
		merge(s.get(), "metadata: {labels: null}")
		s.edit(workers(1))
		Eventually(s.accepted).Should(failsWith(reasonApprovalRequired, fleet.ConsentAnnotation))
	})

	It("of labels and taints rolls nothing", func() {
		s := newSite().inGit().withGroupB().up()
		s.edit(func(spec *anywhere.ClusterSpec) {
			spec.ControlPlaneConfiguration.Labels = map[string]string{"tier": "gold"}
			group := &spec.WorkerNodeGroupConfigurations[0]
			group.Labels, group.Taints = map[string]string{"tier": "gold"}, []corev1.Taint{{Key: "dedicated", Effect: corev1.TaintEffectNoSchedule}}
		})
		template := func() string { return fmt.Sprint(s.object(bootstrapTemplateKind, "-a-1").Object["spec"]) }
		Eventually(template).Should(And(ContainSubstring("tier=gold"), ContainSubstring("dedicated")))
		s.settle()
		Expect(s.group("a").GetGeneration()).To(BeEquivalentTo(1))
		Expect(s.group(controlPlaneGroup).GetGeneration()).To(BeEquivalentTo(1))
	})

	It("that shrinks takes the named machines first, however unhealthy the cluster", func() {
		s := newSite().up()
		machines := []string{"by-name", "by-node", "by-host", "kept"}
		for _, name := range machines {
			s.addMachine(name)
		}
		s.add(hostKind, "rack-7", "spec: {online: true, consumerRef: {name: infra-by-host}}")
		Expect(k8s.Status().Patch(ctx, s.group(controlPlaneGroup).Unstructured, mergePatch("status: {conditions: null, readyReplicas: 0}"))).To(Succeed())
		s.annotate(shrinkFirstAnnotation, "by-name, node-by-node,Rack-7,no/such")
		s.edit(workers(1))
		Eventually(s.replicas("a")).Should(Equal(1))
		for _, name := range machines {
			_, marked := lookUp(clusterv1.GroupVersion.WithKind("Machine"), s.built, name).GetAnnotations()[clusterv1.DeleteMachineAnnotation]
			Expect(marked).To(Equal(name != "kept"), name)
		}
	})

	It("that lacks hosts is held but for its reductions", func() {
		s := newSite().withGroupB().up()
		Expect(k8s.DeleteAllOf(ctx, &metal3.BareMetalHost{}, client.InNamespace(s.built))).To(Succeed())
		s.edit(func(spec *anywhere.ClusterSpec) {
			spec.WorkerNodeGroupConfigurations[0].Count, spec.WorkerNodeGroupConfigurations[1].Count = new(1), new(6)
		})
		Eventually(s.replicas("a")).Should(Equal(1))
		s.settle()
		Expect(s.accepted()).To(failsWith(anywhere.HardwareInvalidReason, "of the 5"))
		Expect([]int{s.replicas("a")(), s.replicas("b")()}).To(Equal([]int{1, 1}))
		s.addHosts(5)
		Eventually(s.replicas("b")).Should(Equal(6))
	})

	It("that removes a group deletes it after consent", func() {
		s := newSite().inGit().withGroupB().up()
		s.edit(func(spec *anywhere.ClusterSpec) {
			spec.WorkerNodeGroupConfigurations = spec.WorkerNodeGroupConfigurations[:1]
		})
		Eventually(s.accepted).Should(failsWith(reasonApprovalRequired, "wipe b"))
		Expect(s.object(deploymentKind, "-b")).NotTo(BeNil())
		s.consent()
		Eventually(func() any { return s.record().Group("b") }).Should(BeNil())
		Expect(s.object(deploymentKind, "-b")).To(BeNil())
		Expect(s.object(healthCheckKind, "-b-worker-unhealthy")).To(BeNil())
		Eventually(s.polled(bootstrapTemplateKind, "-b-1")).Should(BeNil())
	})

	It("leaves an autoscaler's replicas, within its bounds", func() {
		s := newSite().up()
		scaled := func(most int) func(*anywhere.ClusterSpec) {
			return func(spec *anywhere.ClusterSpec) {
				spec.WorkerNodeGroupConfigurations[0].AutoScalingConfiguration = &anywhere.AutoScalingConfiguration{MinCount: 1, MaxCount: most}
			}
		}
		s.edit(scaled(5))
		Eventually(func() map[string]string { return s.group("a").GetAnnotations() }).Should(HaveKeyWithValue(clusterv1.AutoscalerMaxSizeAnnotation, "5"))
		Expect(s.replicas("a")()).To(Equal(2))
		merge(s.group("a").Unstructured, "spec: {replicas: 4}")
		s.setImage("2")
		Eventually(s.templates).Should(ContainElement("-a-2"))
		Expect(s.replicas("a")()).To(Equal(4))
		By("raising the minimum to what there is, with no host to spare")
		Expect(k8s.DeleteAllOf(ctx, &metal3.BareMetalHost{}, client.InNamespace(s.built))).To(Succeed())
		s.edit(func(spec *anywhere.ClusterSpec) {
			spec.WorkerNodeGroupConfigurations[0].AutoScalingConfiguration.MinCount = 2
		})
		Eventually(func() map[string]string { return s.group("a").GetAnnotations() }).Should(HaveKeyWithValue(clusterv1.AutoscalerMinSizeAnnotation, "2"))
		s.edit(scaled(3))
		Eventually(s.replicas("a")).Should(Equal(3))
	})

	It("is never made from a record's hidden values", func() {
		s := newSite()
		s.setImage("1?token=hush")
		s.up()
		Expect(s.object(clusterKind, "").GetAnnotations()).NotTo(ContainElement(ContainSubstring("hush")))
		s.edit(version("1.36"))
		Eventually(s.accepted).Should(HaveField("Reason", BeEquivalentTo(anywhere.ClusterInvalidReason)))
		Expect(k8s.Delete(ctx, s.object(templateKind, "-a-1"))).To(Succeed())
		s.settle()
		Expect(s.object(templateKind, "-a-1")).To(BeNil())
		s.edit(version("1.33"))
		Eventually(func() string { return fmt.Sprint(s.object(templateKind, "-a-1")) }).Should(ContainSubstring("token=hush"))
	})
})

var _ = Describe("A repair", func() {
	It("puts back what was deleted or edited, and rolls nothing", func() {
		s := newSite().inGit().up()
		merge(s.group(controlPlaneGroup).Unstructured, "spec: {kubeadmConfigSpec: {postKubeadmCommands: [mine]}, rollout: {strategy: {rollingUpdate: {maxSurge: 0}}}}")
		merge(s.group("a").Unstructured, "{metadata: {annotations: null}, spec: {replicas: 1}}")
		Expect(k8s.Delete(ctx, s.object(templateKind, "-a-1"))).To(Succeed())
		Expect(k8s.Delete(ctx, s.object(healthCheckKind, "-kcp-unhealthy"))).To(Succeed())
		s.settle()
		Expect(s.object(templateKind, "-a-1")).NotTo(BeNil())
		Expect(s.object(healthCheckKind, "-kcp-unhealthy")).NotTo(BeNil())
		Expect(s.replicas("a")()).To(Equal(2))
		Expect(s.templates()).To(Equal([]string{"-a-1", "-a-1"}))
		controlPlane := s.group(controlPlaneGroup).Unstructured
		Expect(field(controlPlane, "spec.rollout.strategy.rollingUpdate.maxSurge")).To(BeEquivalentTo(1))
		Expect(field(controlPlane, "spec.kubeadmConfigSpec.postKubeadmCommands")).To(ConsistOf("mine"))
	})

	DescribeTable("needs consent to undo", func(inGit bool, edit, change string) {
		s := newSite()
		if inGit {
			s.inGit()
		}
		s.up()
		built, edited := s.group("a"), s.group("a")
		merge(edited.Unstructured, edit)
		Eventually(s.accepted).Should(failsWith(reasonApprovalRequired, change))
		s.settle()
		Expect(s.group("a").Object["spec"]).To(Equal(edited.Object["spec"]))
		s.consent()
		Eventually(func() any { return s.group("a").Object["spec"] }).Should(Equal(built.Object["spec"]))
	},
		Entry("growth by hand", true, "spec: {replicas: 5}", "shrink a (from 5 to 2"),
		Entry("growth by hand outside Git", false, "spec: {replicas: 5}", "shrink a (from 5 to 2"),
		Entry("a version set by hand", true, "spec: {template: {spec: {version: v1.33.1}}}", "roll a (Kubernetes goes from v1.33.1"),
	)

	It("makes no new owner over the Machines of one that has gone", func() {
		s := newSite().up()
		machine := s.addMachine("orphan")
		Expect(k8s.Delete(ctx, s.group("a").Unstructured)).To(Succeed())
		Eventually(s.condition(anywhere.WorkersReadyCondition)).Should(failsWith(reasonScalingUp, "has left Machines"))
		Expect(k8s.Delete(ctx, machine)).To(Succeed())
		Expect(s.replicas("a")()).To(Equal(2))
	})
})
