package cluster

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	anywhere "github.com/metalsync/metalsync/api/anywhere/v1alpha1"
	"github.com/metalsync/metalsync/api/condition"
	metalsync "github.com/metalsync/metalsync/api/metalsync/v1alpha1"
	"github.com/metalsync/metalsync/internal/clusterspec"
	"github.com/metalsync/metalsync/internal/fleet"
	"github.com/metalsync/metalsync/internal/rollout"
)

func (s *site) consentToRemoval() {
	GinkgoHelper()
	s.annotate(fleet.ConsentAnnotation, rollout.Consent(s.get(), rollout.Removal(s.record(), ""), false))
}

var _ = Describe("Deleting a Cluster", func() {
	DescribeTable("leaves its machines, for the next one to take up", func(before func(*site)) {
		s := newSite().inGit().up()
		s.annotate(anywhere.ManagedByCLIAnnotation, "true")
		before(s)
		Expect(k8s.Delete(ctx, s.get())).To(Succeed())
		Eventually(s.gone).Should(BeTrue())
		Expect(s.object(clusterKind, "").GetDeletionTimestamp()).To(BeNil())

		s.cluster.Labels = nil
		workers(1)(&s.cluster.Spec)
		Eventually(s.create().accepted).Should(failsWith(reasonApprovalRequired, "shrink a"))
	},
		Entry("without consent", func(*site) {}),
		Entry("without consent, and paused", func(s *site) { s.annotate(anywhere.PausedAnnotation, "true") }),
		Entry("without consent, and without its sync's labels", func(s *site) { merge(s.get(), "metadata: {labels: null}") }),
		Entry("with consent for fewer machines than it has", func(s *site) {
			s.consentToRemoval()
			merge(s.group("a").Unstructured, "spec: {replicas: 5}")
		}),
	)

	It("with consent needs no config, and lists what remains", func() {
		s := newSite().inGit().up()
		s.addMachine("slow")
		capiCluster := s.object(clusterKind, "")
		merge(capiCluster, "metadata: {finalizers: [cluster.cluster.x-k8s.io]}")
		Expect(k8s.Delete(ctx, lookUp(metalsync.GroupVersion.WithKind("Metal3DatacenterConfig"), s.namespace, "site"))).To(Succeed())
		s.annotate(anywhere.ManagedByCLIAnnotation, "true")
		s.consentToRemoval()
		Expect(k8s.Delete(ctx, s.get())).To(Succeed())
		Eventually(s.condition(condition.Ready)).Should(failsWith(reasonDeleting, "Machine slow"))
		Expect(s.object(clusterKind, "").GetDeletionTimestamp()).NotTo(BeNil())
		merge(capiCluster, "metadata: {finalizers: null}")
		Eventually(s.gone).Should(BeTrue())
	})

	It("waits for its pause, its workload clusters and leave to delete itself", func() {
		s, workload := newSite().up(), newSite()
		workload.cluster.Spec.ManagementCluster.Name = s.name
		workload.up()
		s.annotate(anywhere.PausedAnnotation, "true")
		Expect(k8s.Delete(ctx, s.get())).To(Succeed())
		Eventually(s.condition(condition.Ready)).Should(failsWith(reasonDeletionBlocked, "paused"))
		s.annotate(anywhere.AllowDeleteWhenPausedAnnotation, "true")
		Eventually(s.condition(condition.Ready)).Should(failsWith(reasonDeletionBlocked, workload.name))
		Expect(k8s.Delete(ctx, workload.get())).To(Succeed())
		Eventually(workload.gone).Should(BeTrue())
		Expect(workload.object(clusterKind, "")).To(BeNil())
		s.settle()
		Expect(s.condition(condition.Ready)()).To(failsWith(reasonDeletionBlocked, anywhere.ManagedByCLIAnnotation))
		Expect(s.object(clusterKind, "")).NotTo(BeNil())
		s.annotate(anywhere.ManagedByCLIAnnotation, "true")
		Eventually(s.gone).Should(BeTrue())
		Expect(s.object(clusterKind, "")).To(BeNil())
	})

	It("leaves what it made to another that uses it too", func() {
		r := &reconciler{client: client.WithFieldOwner(k8s, fieldManager), api: k8s}
		use := func(cluster string, size int64) {
			s := &scope{cluster: &anywhere.Cluster{ObjectMeta: metav1.ObjectMeta{Namespace: "site", Name: cluster}}}
			pool := &unstructured.Unstructured{Object: map[string]any{"spec": map[string]any{"size": size}}}
			pool.SetGroupVersionKind(infrastructure("DockerCluster"))
			pool.SetNamespace("default")
			pool.SetName("pool")
			pool.SetLabels(map[string]string{clusterspec.ClusterNamespaceLabel: "site", clusterspec.ClusterNameLabel: cluster})
			pool.SetOwnerReferences([]metav1.OwnerReference{{APIVersion: clusterKind.GroupVersion().String(), Kind: "Cluster", Name: cluster, UID: types.UID(cluster)}})
			Expect(r.ensure(ctx, s, pool)).To(Succeed())
		}
		use("first", 1)
		use("second", 2)
		use("second", 2)
		use("first", 3)
		pool := lookUp(infrastructure("DockerCluster"), "default", "pool")
		Expect(pool.GetOwnerReferences()).To(ConsistOf(HaveField("Name", "first"), HaveField("Name", "second")))
		Expect(field(pool, "spec.size")).To(BeEquivalentTo(3))
	})

	It("leaves the objects of another of its name", func() {
		first, second := newSite().onDocker().up(), newSite().onDocker()
		second.name, second.cluster.Name = first.name, first.name
		second.cluster.Annotations[anywhere.ManagedByCLIAnnotation] = "true"
		Eventually(second.create().accepted).Should(HaveField("Message", ContainSubstring(first.namespace)))
		Expect(k8s.Delete(ctx, second.get())).To(Succeed())
		Eventually(second.gone).Should(BeTrue())
		Expect(first.record().Key().Namespace).To(Equal(first.namespace))
		Expect(first.accepted()).To(holds())
	})
})
