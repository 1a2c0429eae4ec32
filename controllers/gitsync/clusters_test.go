package gitsync_test

import (
	"path/filepath"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	anywhere "github.com/metalsync/metalsync/api/anywhere/v1alpha1"
	"github.com/metalsync/metalsync/api/condition"
	"github.com/metalsync/metalsync/api/metalsync/v1alpha1"
	"github.com/metalsync/metalsync/internal/fleet"
	"github.com/metalsync/metalsync/internal/rollout"
	"github.com/metalsync/metalsync/internal/syncs"
	"github.com/metalsync/metalsync/internal/testenv"
)

func restartAs(clusterID string) {
	stopControllers()
	startControllers(clusterID)
}

var _ = Describe("A sync with a cluster", func() {
	It("writes the configs, the Cluster and its consent in turn, and rolls only with consent", func() {
		s := newSite()
		writes := api.since("PATCH /apis/")
		s.push(s.cluster())
		s.expectApplied()
		own := slices.DeleteFunc(writes(), func(write string) bool { return !strings.HasSuffix(write, "/prod") })
		Expect(own[:4]).To(HaveExactElements(ContainSubstring("configs/"), ContainSubstring("configs/"), HaveSuffix("clusters/prod"), HaveSuffix("clusters/prod")))
		s.accept()
		Eventually(s.consent).Should(BeEmpty())

		By("refusing a skipped minor version whole")
		s.push(s.cluster("1.33", "1.35", "pool: a", "pool: b"))
		s.expectReady(v1alpha1.InvalidCommitReason, clusterFile+":1")
		Expect(rollout.Compare(s.record(), s.spec())).To(BeEmpty())

		By("holding a roll")
		s.push(s.cluster("1.33", "1.34"))
		s.expectReady(v1alpha1.ApprovalRequiredReason, "roll "+s.key.String()+"/w")
		Expect(s.object().Spec.KubernetesVersion).To(BeEquivalentTo("1.33"))
		s.push(s.approvals())
		s.expectApplied()

		By("withdrawing consent when the commit is reverted, and when it is spent")
		s.push(s.cluster())
		Eventually(s.consent).Should(BeEmpty())
		s.push(s.cluster("1.33", "1.34"))
		Eventually(s.consent).Should(ContainSubstring("w=roll:"))
		s.accept()
		Eventually(s.consent).Should(BeEmpty())

		By("recording it, and passing over changes of status")
		cluster := s.object()
		cluster.Status.ObservedGeneration = cluster.Generation
		cluster.Status.Conditions = condition.Conditions{{Type: condition.Ready, Status: metav1.ConditionTrue, LastTransitionTime: metav1.Now()}}
		Expect(env.Client.Status().Update(ctx, cluster)).To(Succeed())
		Eventually(s.recorded("clusters")).Should(And(ContainSubstring("\nready: true"), ContainSubstring(s.record().Group("w").Token)))
		Eventually(s.says(v1alpha1.HealthyCondition)).Should(Equal("Succeeded: 1 of 1 clusters ready"))
		commits, days := s.CommitCount(syncs.DefaultStatusBranch), 0
		// A pass from the steps above may still be due. If status woke the sync, every try would fail.
		Eventually(func(g Gomega) {
			requests := api.since(s.key.Namespace)
			days++
			cluster.Status.ClusterCertificateInfo = []anywhere.ClusterCertificateInfo{{Machine: "a", ExpiresInDays: days}}
			g.Expect(env.Client.Status().Update(ctx, cluster)).To(Succeed())
			g.Consistently(requests, "2500ms").Should(BeEmpty())
		}).Should(Succeed())
		Expect(s.CommitCount(syncs.DefaultStatusBranch)).To(Equal(commits))
	})

	It("gives consent that the controller can use when a catalogue leaves Git", func() {
		s := newSite()
		both := s.cluster()
		both["fleet/catalog.yaml"] = "{apiVersion: metalsync.io/v1alpha1, kind: VersionCatalog, metadata: {name: default, namespace: " + s.key.Namespace +
			"}, spec: {releases: [{kubeVIPImage: 'registry.example/kube-vip:v1'}]}}"
		s.push(both)
		s.expectApplied()
		s.accept()
		Eventually(s.consent).Should(BeEmpty())
		s.push(nil, "fleet/catalog.yaml")
		s.push(s.approvals())
		s.expectApplied()
		Expect(rollout.Compare(s.record(), s.spec())).To(ConsistOf(HaveField("Action", fleet.Roll)))
		s.accept()
		Eventually(s.consent).Should(BeEmpty())
	})

	It("deletes a Cluster with consent on it, and what it needs only after it", func() {
		s := runningSite()
		release := s.holdDeletion()
		Eventually(s.recorded("clusters")).ShouldNot(BeEmpty())
		s.push(nil, clusterFile, "fleet/namespace.yaml")
		s.expectReady(v1alpha1.ApprovalRequiredReason, "wipe "+s.key.String()+"/control-plane")
		s.push(s.approvals())
		Eventually(s.object).Should(HaveField("DeletionTimestamp", Not(BeNil())))
		Expect(rollout.Unconsented(s.object(), rollout.Removal(s.record(), ""))).To(BeEmpty())
		s.expectReady(v1alpha1.SucceededReason, "Metal3MachineConfig "+s.key.String()+" waits for Cluster")
		deleted := func() *metav1.Time {
			var namespace corev1.Namespace
			Expect(env.Client.Get(ctx, client.ObjectKey{Name: s.key.Namespace}, &namespace)).To(Succeed())
			return namespace.DeletionTimestamp
		}
		Expect(deleted()).To(BeNil())

		Expect(env.Client.Delete(ctx, s.built())).To(Succeed())
		release()
		Eventually(s.gone(&v1alpha1.Metal3MachineConfig{})).Should(BeTrue())
		Eventually(deleted).ShouldNot(BeNil())
		Eventually(s.recorded("cluster-tombstones")).Should(ContainSubstring("fate: retired"))
		Expect(s.recorded("clusters")()).To(BeEmpty())
	})

	It("withdraws consent from a removal that is reverted in time, and gives none for a forget", func() {
		s := runningSite()
		release := s.holdDeletion()
		Eventually(s.recorded("clusters")).ShouldNot(BeEmpty())
		s.push(nil, clusterFile)
		wipe, forget := s.approvals(), s.approvals(fleet.Forget)
		s.push(wipe)
		Eventually(s.object).Should(HaveField("DeletionTimestamp", Not(BeNil())))
		s.push(s.cluster())
		Eventually(s.consent).Should(BeEmpty())
		release()
		s.expectApplied()
		Expect(s.object().DeletionTimestamp).To(BeNil())
		Expect(s.consent()).To(BeEmpty())

		release = s.holdDeletion()
		s.push(forget, clusterFile, "fleet/namespace.yaml")
		Eventually(s.object).Should(HaveField("DeletionTimestamp", Not(BeNil())))
		Expect(s.consent()).To(BeEmpty())
		release()
		s.expectReady(v1alpha1.SucceededReason, "Namespace "+s.key.Namespace+" is kept: Cluster")
		Eventually(s.recorded("cluster-tombstones")).Should(ContainSubstring("fate: forgotten"))
	})

	It("holds a change until the cluster is adopted, and only that cluster's for a damaged record", func() {
		s := newSite()
		s.build()
		s.push(s.cluster())
		s.expectApplied()
		Eventually(s.consent).Should(BeEmpty())
		s.push(s.cluster("count: 2", "count: 1"))
		s.expectReady(v1alpha1.ApprovalRequiredReason, "no token until the cluster is adopted")
		s.accept()
		Eventually(s.get).Should(HaveField("Status.MissingApprovals", ConsistOf(HaveField("Token", s.record().Group("w").Token))))

		s.setRecord("{")
		s.expectReady(v1alpha1.InvalidCommitReason, "is damaged")
		s.push(s.cluster())
		s.expectApplied()
		Eventually(s.says(v1alpha1.HealthyCondition)).Should(And(HavePrefix(v1alpha1.FailingReason), ContainSubstring("is damaged")))
	})

	It("does not build a running cluster afresh: from memory, from the branch, or for another cluster", func() {
		s := runningSite()
		patch(s.get(), `{"spec":{"writeBack":{"disabled":true}}}`)
		s.request()
		Expect(env.Client.Delete(ctx, s.built())).To(Succeed())
		s.expectReady(v1alpha1.ApprovalRequiredReason, "recorded as running")
		Expect(s.consent()).To(BeEmpty())

		s = runningSite()
		token := s.record().Group("w").Token
		Eventually(s.recorded("clusters")).Should(ContainSubstring(token))
		stopControllers()
		Expect(env.Client.Delete(ctx, s.built())).To(Succeed())
		Expect(env.Client.Delete(ctx, s.object())).To(Succeed())
		startControllers("there")
		s.expectReady(v1alpha1.ForeignInventoryReason, "another cluster")
		restartAs("here")
		s.expectReady(v1alpha1.ApprovalRequiredReason, "recorded as running")
		Eventually(s.recorded("cluster-tombstones")).Should(And(ContainSubstring("fate: missing"), ContainSubstring(token)))
		Expect(s.gone(&anywhere.Cluster{})()).To(BeTrue())

		s.push(s.approvals())
		s.expectApplied()
		s.accept()
		Eventually(s.recorded("cluster-tombstones")).Should(BeEmpty())
	})
})

var _ = Describe("A sync where the cluster kinds are not installed", func() {
	It("asks nothing about them, and finds them once they are", func() {
		stopControllers()
		for _, name := range []string{fleet.BuiltCRD, fleet.ClusterCRD} {
			crd := &apiextensionsv1.CustomResourceDefinition{ObjectMeta: metav1.ObjectMeta{Name: name}}
			Expect(env.Client.Delete(ctx, crd)).To(Succeed())
			Eventually(func() error { return env.Client.Get(ctx, client.ObjectKey{Name: name}, crd) }).Should(MatchError(ContainSubstring("not found")))
		}
		requests := api.since(".x-k8s.io")
		others := api.since(anywhere.GroupVersion.Group)
		startControllers("here")
		s := newSite()
		s.request()
		Eventually(s.says(v1alpha1.WrittenBackCondition)).Should(HavePrefix(v1alpha1.SucceededReason))
		Expect(append(requests(), others()...)).To(BeEmpty())

		must(envtest.InstallCRDs(env.Config, envtest.CRDInstallOptions{Paths: []string{
			filepath.Join(testenv.Root(), "config", "crd", "bases", "anywhere.eks.amazonaws.com_clusters.yaml"), filepath.Join(testenv.Root(), "bin", "clusterapi", "crds"),
		}}))
		s.push(s.cluster())
		s.expectApplied()
		s.accept()
		Eventually(s.consent).Should(BeEmpty())
	})
})
