package forge

import (
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/metalsync/metalsync/api/metalsync/v1alpha1"
	"github.com/metalsync/metalsync/internal/forge/forgetest"
	"github.com/metalsync/metalsync/internal/giteatest"
)

var _ = Describe("A pull request", func() {
	It("fails until its wipe is approved, with one comment that follows it", func() {
		head := propose(nil, "lab/n1.yaml")
		number := open(head)
		start()
		expectStatuses(head, "failed: Needs consent: 1 to wipe")
		Expect(hub.Comments(number)).To(ConsistOf(And(ContainSubstring(namespace+"/n1"), ContainSubstring("lab/n1.yaml"), ContainSubstring("metalsync approve"))))

		head = propose(consent(), "lab/n1.yaml")
		hub.Set(number, forgetest.Pull{Head: head, Target: "main"})
		requestSync()
		expectStatuses(head, "success: Destructive, and approved")
		Expect(hub.Comments(number)).To(ConsistOf(ContainSubstring("Destructive, and approved")))

		head = propose(files{"README.md": "Nothing after all"})
		hub.Set(number, forgetest.Pull{Head: head, Target: "main"})
		requestSync()
		expectStatuses(head, "success: No changes")
		Expect(hub.Comments(number)).To(ConsistOf(ContainSubstring("no longer changes")))
	})

	It("is planned again when the fleet changes", func() {
		head := propose(nil, "lab/n2.yaml")
		open(head)
		start()
		expectStatuses(head, "success: Nothing destructive")
		provision(&metal3.BareMetalHost{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "n2"}})
		expectStatuses(head, "success", "failed: Needs consent: 1 to wipe")
	})

	It("is planned as merged into the tip, or not at all", func() {
		behind := propose(files{"lab/n2.yaml": strings.Replace(hostFile(2), "credentialsName: bmc", "credentialsName: other", 1)})
		clashing := propose(files{"lab/n2.yaml": labelled(hostFile(2), "a")})
		number := open(clashing)
		start()
		expectStatuses(clashing, "success")

		play(repo.Push(files{"lab/n2.yaml": labelled(hostFile(2), "b"), "lab/n3.yaml": hostFile(3)}), metav1.ConditionTrue, v1alpha1.SucceededReason, "")
		expectStatuses(clashing, "success", "failed: No plan: merge conflict")
		Expect(hub.Comments(number)).To(ConsistOf(And(ContainSubstring("lab/n2.yaml"), Not(ContainSubstring("rack")))))

		// The head alone lacks n3 and the label.
		provision(createHost(3))
		number = open(behind)
		requestSync()
		Eventually(hub.Statuses).WithArguments(behind).Should(ContainElement(status("success: Nothing destructive: 1 object changed")))
		Expect(hub.Comments(number)).To(ConsistOf(And(ContainSubstring("other"), Not(ContainSubstring("rack")), Not(ContainSubstring("/n3")))))
	})

	It("lists its invalid files", func() {
		head := propose(files{"lab/n1.yaml": "kind: [", "lab/n2.yaml": "a: b: c"})
		number := open(head)
		start()
		expectStatuses(head, "failed: Refused: 2 problems")
		Expect(hub.Comments(number)).To(ConsistOf(And(ContainSubstring("lab/n1.yaml"), ContainSubstring("lab/n2.yaml"))))
	})

	DescribeTable("passes without a comment if it leaves the sync alone", func(tip func()) {
		head := propose(files{"README.md": "News", "prod/broken.yaml": "kind: ["})
		number := open(head)
		tip()
		start()
		expectStatuses(head, "success: No changes")
		Expect(hub.Comments(number)).To(BeEmpty())
	},
		Entry("on a held branch", func() { repo.Push(nil, "lab/n1.yaml") }),
		Entry("on a broken branch", func() { repo.Push(files{"lab/n1.yaml": "kind: ["}) }),
	)

	It("shows the wipe that its approval releases on a held branch", func() {
		head := propose(consent())
		open(head)
		repo.Push(nil, "lab/n1.yaml")
		start()
		expectStatuses(head, "success: Destructive, and approved: 1 to wipe")
	})

	It("wipes nothing by moving a host to another sync", func() {
		gitSync.Spec.Ref.Branch = "main"
		sibling := gitSync.DeepCopy()
		sibling.Name, sibling.Spec.Path, sibling.Spec.Forge = "prod", "prod", nil
		Expect(env.Client.Create(ctx, sibling)).To(Succeed())
		head := propose(files{"prod/n1.yaml": hostFile(1)}, "lab/n1.yaml")
		open(head)
		start()
		expectStatuses(head, "success: Nothing destructive")
	})

	It("is skipped if it is from a fork, until forks are allowed", func() {
		own, forked := propose(nil, "lab/n2.yaml"), propose(nil, "lab/n1.yaml")
		open(own)
		number := hub.Open(forgetest.Pull{Head: forked, Target: "main", Fork: true})
		start()
		expectStatuses(own, "success")
		Expect(hub.Statuses(forked)).To(BeEmpty())
		Expect(hub.Comments(number)).To(BeEmpty())
		change(gitSync, func() { gitSync.Spec.Forge.AllowForks, gitSync.Spec.Forge.StatusName = true, "lab" })
		Eventually(hub.Statuses).WithArguments(forked).Should(ConsistOf(HavePrefix("lab: failed")))
	})

	It("does not keep others from their plans when its head cannot be fetched", func() {
		head := propose(nil, "lab/n2.yaml")
		open(head)
		open(strings.Repeat("1", 40))
		start()
		expectStatuses(head, "success")
		expectHealth(v1alpha1.ReportFailedReason, "pull request 2")
	})

	It("costs no plan and no write while nothing changes, and no write after a restart", func() {
		var polls atomic.Int64
		front.Intercept(func(w http.ResponseWriter, r *http.Request) {
			if strings.HasSuffix(r.URL.Path, "/merge_requests") {
				polls.Add(1)
			}
			hub.ServeHTTP(w, r)
		})
		awaitPass := func() { Eventually(polls.Load).Should(BeNumerically(">=", polls.Load()+2)) }
		gitSync.Spec.Interval.Duration = time.Second
		open(propose(nil, "lab/n1.yaml"))
		start()
		expectHealth(v1alpha1.SucceededReason, "")
		writes, version := front.Writes.Load(), liveSync().ResourceVersion
		Expect(writes).To(BeEquivalentTo(3))

		// Only the polls, each with its one listing, may add to the counts.
		pollsBefore := polls.Load()
		listed := listings.Load()
		awaitPass()
		Expect(listings.Load() - listed).To(BeNumerically("<=", polls.Load()-pollsBefore+1))

		stopManager()
		startManager()
		awaitPass()
		Expect(front.Writes.Load()).To(Equal(writes))
		Expect(liveSync().ResourceVersion).To(Equal(version))
	})

	It("is reviewed, merged and held on a real Gitea", func() {
		server := giteatest.Start(GinkgoT())
		hosted := server.NewRepo("fleet")
		applied = hosted.Push("main", firstFiles())
		head := hosted.Push("retire", nil, "lab/n1.yaml")
		number := hosted.Open("retire")
		setToken(server.Token)
		gitSync.Spec.URL, gitSync.Spec.Forge = hosted.URL, &v1alpha1.Forge{Kind: "gitea", SecretRef: gitSync.Spec.Forge.SecretRef}
		start()
		Eventually(hosted.Statuses).WithArguments(head).Should(ConsistOf(status("failure: Needs consent: 1 to wipe")))
		Expect(hosted.Comments(number)).To(ConsistOf(HaveField("Body", ContainSubstring(namespace+"/n1"))))

		merged := hosted.Merge(number)
		play(merged, metav1.ConditionFalse, v1alpha1.ApprovalRequiredReason, "needs consent")
		Eventually(hosted.Statuses).WithArguments(merged).Should(ConsistOf(status("failure: Held: needs consent")))
		expectHealth(v1alpha1.SucceededReason, "")
	})
})
