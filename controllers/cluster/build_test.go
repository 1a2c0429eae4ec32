package cluster

import (
	"fmt"
	"net"
	"os"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	anywhere "github.com/metalsync/metalsync/api/anywhere/v1alpha1"
	"github.com/metalsync/metalsync/api/condition"
	metalsync "github.com/metalsync/metalsync/api/metalsync/v1alpha1"
	"github.com/metalsync/metalsync/internal/clusterspec"
	"github.com/metalsync/metalsync/internal/fleet"
	"github.com/metalsync/metalsync/internal/rollout"
)

var secretKind = corev1.SchemeGroupVersion.WithKind("Secret")

var _ = Describe("A new Cluster", func() {
	It("is built, gets its CNI and node labels, and then costs no write", func() {
		s := newSite().onDocker()
		s.cluster.Spec.WorkerNodeGroupConfigurations[0].Labels = map[string]string{"tier": "gold"}
		s.up()
		Expect(s.condition(condition.Ready)().Status).To(Equal(metav1.ConditionFalse))
		node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "node-first"}}
		Expect(k8s.Create(ctx, node)).To(Succeed())
		s.addMachine("first")

		By("letting the one API server stand for the new cluster's too")
		kubeconfig, err := os.ReadFile(env.Kubeconfig)
		Expect(err).NotTo(HaveOccurred())
		Expect(k8s.Create(ctx, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: s.built, Name: s.name + "-kubeconfig"}, Data: map[string][]byte{"value": kubeconfig}})).To(Succeed())
		Eventually(s.condition(condition.Ready)).Should(holds())
		Expect(k8s.Get(ctx, client.ObjectKey{Namespace: "kube-system", Name: "kindnet"}, &appsv1.DaemonSet{})).To(Succeed())
		Eventually(func() map[string]string {
			return lookUp(corev1.SchemeGroupVersion.WithKind("Node"), "", node.Name).GetLabels()
		}).Should(HaveKeyWithValue("tier", "gold"))
		Expect(s.get().Status.ReconciledGeneration).To(BeEquivalentTo(1))
		Expect(s.record().Running).To(BeTrue())

		s.settle()
		writes := func() []string { return wire.seen(func(r string) bool { return !strings.HasPrefix(r, "GET") }) }
		before := len(writes())
		s.settle()
		Expect(writes()[before:]).To(BeEmpty())
	})

	It("is managed while its API server does not answer", func() {
		silent, err := (&net.ListenConfig{}).Listen(ctx, "tcp", "127.0.0.1:0")
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(silent.Close)
		s := newSite().onDocker().up()
		create(secretKind, s.built, s.name+"-kubeconfig", fmt.Sprintf(`stringData: {value: '{"apiVersion": "v1", "kind": "Config", "current-context": "c",
  "clusters": [{"name": "c", "cluster": {"server": "https://%s"}}], "contexts": [{"name": "c", "context": {"cluster": "c"}}]}'}`, silent.Addr()))
		conn, err := silent.Accept()
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(conn.Close)
		s.edit(workers(3))
		Eventually(s.condition(anywhere.WorkersReadyCondition)).Should(failsWith(reasonOutdated, "a: "))
		Expect(s.replicas("a")()).To(Equal(3))
	})

	It("waits for its sync, whose leave to build is good once", func() {
		s := newSite().inGit().create()
		Eventually(s.accepted).Should(failsWith(reasonWaitingForSync, "does not run already"))
		Expect(s.writes()).To(BeEmpty())
		s.annotate(fleet.ConsentAnnotation, rollout.Consent(s.get(), nil, true))
		s.group("a")
		Expect(s.record().Guarded).To(BeTrue())
		Expect(rollout.MayBuild(s.get())).To(BeFalse())
	})

	It("waits for the sync of its gitOpsRef", func() {
		s := newSite()
		flux := s.add(anywhere.GroupVersion.WithKind("FluxConfig"), "flux", `spec: {git: {repositoryUrl: "ssh://git@127.0.0.1/fleet"}}`)
		s.cluster.Spec.GitOpsRef = &anywhere.Ref{Kind: "FluxConfig", Name: "flux"}
		Eventually(s.create().accepted).Should(failsWith(reasonWaitingForSync, "FluxConfig flux"))
		Expect(k8s.Status().Patch(ctx, flux, mergePatch("status: {lastAppliedRevision: abc}"))).To(Succeed())
		Eventually(s.accepted).Should(holds())
	})

	It("is not built over an endpoint that answers, unless told to", func() {
		s := newSite()
		listener, err := (&net.ListenConfig{}).Listen(ctx, "tcp", s.cluster.Spec.ControlPlaneConfiguration.Endpoint.Host+":6443")
		if err != nil {
			Skip("cannot listen on a second loopback address: " + err.Error())
		}
		DeferCleanup(listener.Close)
		s.cluster.Annotations = nil
		Eventually(s.create().accepted).Should(failsWith(anywhere.UnavailableControlPlaneIPReason, listener.Addr().String()))
		Expect(s.writes()).To(BeEmpty())
		s.annotate(anywhere.SkipIPCheckAnnotation, "true")
		Eventually(s.accepted).Should(holds())
		s.annotate(anywhere.SkipIPCheckAnnotation, "false")
		s.settle()
		Expect(s.accepted()).To(holds())
	})

	It("is never built afresh once it has run", func() {
		s := newSite().up()
		stopController()
		for _, o := range []client.Object{s.object(clusterKind, ""), s.group(controlPlaneGroup).Unstructured, s.group("a").Unstructured} {
			Expect(k8s.Delete(ctx, o)).To(Succeed())
		}
		startController(Options{})
		Eventually(s.accepted).Should(failsWith(reasonClusterLost, "restore"))
		Expect(s.object(clusterKind, "")).To(BeNil())
	})

	DescribeTable("is refused, and nothing is written", func(reason anywhere.FailureReasonType, words string, change func(*site)) {
		s := newSite()
		change(s)
		Eventually(s.create().accepted).Should(failsWith(reason, words))
		Expect(s.get().Status.FailureReason).To(HaveValue(Equal(reason)))
		Expect(s.get().Status.FailureMessage).To(HaveValue(ContainSubstring(words)))
		Expect(s.writes()).To(BeEmpty())
	},
		Entry("for a missing config", anywhere.MissingDependentObjectsReason, "elsewhere", func(s *site) { s.cluster.Spec.DatacenterRef.Name = "elsewhere" }),
		Entry("for a broken rule", anywhere.ClusterInvalidReason, "count", func(s *site) { s.cluster.Spec.ControlPlaneConfiguration.Count = 2 }),
		Entry("for too few hosts", anywhere.HardwareInvalidReason, "a: 3 of the 9", func(s *site) { workers(9)(&s.cluster.Spec) }),
		Entry("for an absent management cluster", anywhere.ManagementClusterRefInvalidReason, "does not exist", func(s *site) { s.cluster.Spec.ManagementCluster.Name = "nobody" }),
		Entry("for a management cluster that is a workload", anywhere.ManagementClusterRefInvalidReason, "workload cluster itself", func(s *site) {
			middle := newSite()
			middle.cluster.Spec.ManagementCluster.Name = "nobody"
			s.cluster.Spec.ManagementCluster.Name = middle.create().name
		}),
		Entry("for the endpoint of one that runs", anywhere.ClusterInvalidReason, "also the endpoint", func(s *site) {
			s.cluster.Spec.ControlPlaneConfiguration.Endpoint = newSite().up().cluster.Spec.ControlPlaneConfiguration.Endpoint
		}),
		Entry("for another Cluster's objects", reasonNameTaken, "belongs to Cluster other/", func(s *site) {
			s.add(clusterKind, s.name, "{metadata: {labels: {"+clusterspec.ClusterNamespaceLabel+": other, "+clusterspec.ClusterNameLabel+": "+s.name+"}}, spec: {paused: false}}")
		}),
		Entry("for objects of another make", reasonAdoptionRefused, "controlPlaneRef", func(s *site) { s.add(clusterKind, s.name, "spec: {paused: false}") }),
	)

	It("makes its Secrets from others, and shows no value", func() {
		s := newSite()
		s.cluster.Spec.RegistryMirrorConfiguration = &anywhere.RegistryMirrorConfiguration{Endpoint: "127.0.0.1", Authenticate: true}
		Eventually(s.create().accepted).Should(failsWith(anywhere.MissingDependentObjectsReason, "registry-credentials"))
		source := s.add(secretKind, "registry-credentials", "stringData: {username: me, password: first}")
		s.group("a")
		derived := func() []corev1.Secret {
			var list corev1.SecretList
			Expect(k8s.List(ctx, &list, client.InNamespace(s.built), client.HasLabels{clusterspec.ClusterNameLabel})).To(Succeed())
			return list.Items
		}
		before := derived()
		Expect(before).NotTo(BeEmpty())
		merge(source, "stringData: {password: second}")
		Eventually(func() map[string][]byte { return derived()[0].Data }).ShouldNot(Equal(before[0].Data))
		Expect(s.group("a").GetGeneration()).To(BeEquivalentTo(1))
	})

	It("owns the configs that Git does not manage, and in Git reads no other catalogue", func() {
		s := newSite().inGit()
		s.add(metalsync.GroupVersion.WithKind("VersionCatalog"), "default", "spec: {releases: [{version: v1.33.1}]}")
		merge(lookUp(machineConfigKind, s.namespace, "control"), "metadata: {labels: {"+fleet.SyncNameLabel+": fleet}}")
		s.up()
		Expect(s.version("a")()).NotTo(Equal("v1.33.1"))
		Expect(lookUp(machineConfigKind, s.namespace, "control").GetOwnerReferences()).To(BeEmpty())
		Expect(lookUp(machineConfigKind, s.namespace, "workers").GetOwnerReferences()).To(ConsistOf(HaveField("Name", s.name)))
	})

	It("waits for Cluster API", func() {
		serve := func(served bool) {
			for _, name := range []string{"clusters.cluster.x-k8s.io", "machines.cluster.x-k8s.io", "kubeadmcontrolplanes.controlplane.cluster.x-k8s.io"} {
				crd := &apiextensionsv1.CustomResourceDefinition{}
				Expect(k8s.Get(ctx, client.ObjectKey{Name: name}, crd)).To(Succeed())
				before := crd.DeepCopy()
				for i := range crd.Spec.Versions {
					crd.Spec.Versions[i].Served = served && crd.Spec.Versions[i].Storage
				}
				Expect(k8s.Patch(ctx, crd, client.MergeFrom(before))).To(Succeed())
			}
			Eventually(func() bool {
				fresh, err := client.New(env.Config, client.Options{})
				Expect(err).NotTo(HaveOccurred())
				_, clusterErr := fresh.RESTMapper().RESTMapping(clusterKind.GroupKind())
				_, controlPlaneErr := fresh.RESTMapper().RESTMapping(controlPlaneKind.GroupKind())
				return (clusterErr == nil) == served && (controlPlaneErr == nil) == served
			}).Should(BeTrue())
		}
		DeferCleanup(serve, true)
		serve(false)
		startController(Options{})
		s := newSite().create()
		Eventually(s.accepted).Should(failsWith(reasonClusterAPINotInstalled, "install Cluster API"))
		serve(true)
		s.group("a")
	})

	It("waits for its provider, and leaves out only the hardware whose own BMC is dead", func() {
		s := newSite()
		s.built = clusterspec.SystemNamespace
		s.add(anywhere.GroupVersion.WithKind("TinkerbellDatacenterConfig"), "site", `spec: {tinkerbellIP: 127.83.1.1, osImageURL: "http://127.0.0.1/ubuntu-1-33.gz"}`)
		s.add(anywhere.GroupVersion.WithKind("TinkerbellMachineConfig"), "all",
			`spec: {osFamily: ubuntu, hardwareSelector: {pool: spare}, users: [{name: me, sshAuthorizedKeys: ["ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA"]}]}`)
		spec, ref := &s.cluster.Spec, &anywhere.Ref{Kind: "TinkerbellMachineConfig", Name: "all"}
		spec.DatacenterRef.Kind, spec.ControlPlaneConfiguration.MachineGroupRef, spec.WorkerNodeGroupConfigurations[0].MachineGroupRef = "TinkerbellDatacenterConfig", ref, ref
		Eventually(s.create().accepted).Should(failsWith(reasonProviderNotInstalled, "TinkerbellCluster"))

		install(infrastructure("TinkerbellCluster"), infrastructure("TinkerbellMachineTemplate"), hardwareKind, bmcKind)
		Expect(client.IgnoreAlreadyExists(k8s.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.built}}))).To(Succeed())
		bmc := create(bmcKind, s.built, "bmc-dead", "spec: {}")
		Expect(k8s.Status().Patch(ctx, bmc, mergePatch(`status: {conditions: [{type: Contactable, status: "False"}]}`))).To(Succeed())
		create(hardwareKind, s.built, "taken", "metadata: {labels: {pool: spare, "+hardwareOwnerLabel+": other}}")
		for _, name := range []string{"dead", "one", "two"} {
			create(hardwareKind, s.built, name, "{metadata: {labels: {pool: spare}}, spec: {bmcRef: {name: bmc-"+name+"}}}")
		}
		Eventually(s.accepted).Should(And(failsWith(anywhere.HardwareInvalidReason, "a: 1 of the 2"), HaveField("Message", HaveSuffix("contacted: dead"))))
		create(hardwareKind, s.built, "three", "metadata: {labels: {pool: spare}}")
		Eventually(s.accepted).Should(holds())
	})
})
