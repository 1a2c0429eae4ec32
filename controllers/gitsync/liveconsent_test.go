package gitsync_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/metalsync/metalsync/api/metalsync/v1alpha1"
	"github.com/metalsync/metalsync/internal/rollout"
	"github.com/metalsync/metalsync/internal/syncs"
)

var _ = Describe("Live consent", func() {
	It("reaches a Cluster that was edited while suspended, for that very edit", func() {
		s := runningSite()
		patch(s.get(), `{"spec":{"suspend":true}}`)
		Eventually(func() bool { sync := s.get(); return sync.Status.ObservedGeneration == sync.Generation }).Should(BeTrue())
		unconsented := func() []rollout.Change {
			return rollout.Unconsented(s.object(), must(rollout.Compare(s.record(), s.spec())))
		}
		approve := func(request string) {
			Eventually(func(g Gomega) {
				request += "+"
				patch(s.get(), `{"metadata":{"annotations":{"`+syncs.PreviewAnnotation+`":"`+request+`"}}}`)
				Eventually(s.get).Should(HaveField("Status.Preview", And(Not(BeNil()), HaveField("Request", request))))
				g.Expect(s.get().Status.Preview.Steps).To(ContainElement(HaveField("NeedsConsent", true)))
			}).Should(Succeed())
			sync := s.get()
			before := client.MergeFrom(sync.DeepCopy())
			for _, step := range sync.Status.Preview.Steps {
				sync.Status.LiveApprovals = append(sync.Status.LiveApprovals, v1alpha1.LiveApproval{Approval: step.Approval, Edit: step.Edit, By: "test", Time: metav1.Now()})
			}
			Expect(env.Client.Status().Patch(ctx, sync, before)).To(Succeed())
			Eventually(unconsented).Should(BeEmpty())
		}
		patch(s.object(), `{"spec":{"kubernetesVersion":"1.34"}}`)
		Expect(unconsented()).NotTo(BeEmpty())
		approve("first")

		By("taking it back when the edit is undone")
		patch(s.object(), `{"spec":{"kubernetesVersion":"1.33"}}`)
		Eventually(s.get).Should(HaveField("Status.LiveApprovals", BeEmpty()))
		Expect(s.consent()).NotTo(ContainSubstring("roll"))

		By("holding drift repair back until it is used")
		patch(s.object(), `{"spec":{"kubernetesVersion":"1.34"}}`)
		approve("second")
		patch(s.get(), `{"spec":{"suspend":false}}`)
		s.expectReady(v1alpha1.ProgressingReason, "drift repair waits for the approved edit")
		Expect(unconsented()).To(BeEmpty())
		Expect(s.object().Spec.KubernetesVersion).To(BeEquivalentTo("1.34"))
		s.accept()
		Eventually(s.get).Should(HaveField("Status.LiveApprovals", BeEmpty()))
	})
})
