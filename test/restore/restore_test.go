package restore_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"strings"
	"time"

	"github.com/fluxcd/pkg/apis/meta"
	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	baremetal "github.com/metalsync/metalsync/api/baremetal/v1beta1"
	"github.com/metalsync/metalsync/api/metalsync/v1alpha1"
	"github.com/metalsync/metalsync/gitsync"
	"github.com/metalsync/metalsync/internal/fleet"
	"github.com/metalsync/metalsync/internal/gittest"
	"github.com/metalsync/metalsync/internal/manager"
	"github.com/metalsync/metalsync/internal/restore"
	"github.com/metalsync/metalsync/internal/sim"
	"github.com/metalsync/metalsync/internal/standdown"
	"github.com/metalsync/metalsync/internal/syncs"
	"github.com/metalsync/metalsync/internal/testenv"
	"github.com/metalsync/metalsync/render"
	"github.com/metalsync/metalsync/test/internal/rig"
)

// One fleet loses its cluster again and again, so each restore also reads what a restored cluster wrote.
var _ = Describe("A fleet that loses its management cluster", Ordered, func() {
	var (
		w *world
		// current is the cluster that has the fleet.
		current *cluster
		// machines and entries are as they were at the last loss.
		machines []sim.Machine
		entries  map[string]baremetal.HostStatus
	)
	remember := func() { machines, entries = w.machines.All(), current.set().Status.BaremetalHosts }
	expectUntouched := func() {
		GinkgoHelper()
		Expect(w.machines.All()).To(Equal(machines))
	}
	runURL := func() *v1alpha1.GitSyncSpec { return &v1alpha1.GitSyncSpec{URL: w.URL, Path: "fleet"} }
	standIn := types.NamespacedName{Namespace: syncs.Namespace, Name: manager.SyncName}

	BeforeAll(func() {
		w = &world{Repo: gittest.New(GinkgoT()), entries: map[string]string{"guest": "outside"}, addresses: map[string]int{}}
		DeferCleanup(func() {
			for _, c := range w.clusters {
				c.destroy()
			}
		})
		var err error
		w.machines, err = sim.OpenMachines("")
		Expect(err).NotTo(HaveOccurred())
		files := rig.Files{"fleet/base.yaml": rig.Base(site), "fleet/solo.yaml": hostFile("solo", solo)}
		for _, name := range []string{"spare1", "spare2", "node"} {
			files["fleet/"+name+".yaml"] = hostFile(name)
		}
		for i := range *hostCount {
			name := fmt.Sprintf("h%d", i)
			files["fleet/"+name+".yaml"], w.entries[fmt.Sprintf("compute-%d", i)] = hostFile(name), name
		}
		files["fleet/set.yaml"] = w.setFile()
		w.tip = w.Push(files)

		current = w.newCluster(testenv.Options{})
		current.startMetal3(w.machines)
		current.startControllers(nil)
		current.create(fmt.Sprintf("{apiVersion: metalsync.io/v1alpha1, kind: GitSync, metadata: {namespace: %s, name: %s}, spec: {url: %q, path: fleet, interval: 1h}}",
			syncKey.Namespace, syncKey.Name, w.URL))
		w.expectApplied(current)
		current.create(outside()...)
		current.patch(current.hosts()["node"],
			`{"spec":{"online":true,"image":{"url":"`+rig.Image+`"},"consumerRef":{"kind":"Metal3Machine","namespace":"site","name":"worker-0"}}}`)
		w.expectRecorded(current)
		remember()
		Expect(machines).To(HaveLen(*hostCount + 5))
	})

	It("can be drilled without a cluster", func() {
		commits := w.CommitCount(syncs.DefaultStatusBranch)
		var report restore.Report
		Expect(json.Unmarshal([]byte(finish(start("/nonexistent", w.restoreArgs("--check", "-o", "json")...), 0)), &report)).To(Succeed())
		Expect(report.Hosts).To(Equal(len(machines)))
		Expect(report.Syncs).To(ConsistOf(And(HaveField("Name", syncKey.String()), HaveField("Behind", false))))
		Expect(report.Missing).To(ConsistOf(HaveField("Name", "outside-bmc")))
		Expect(report.Doubtful).To(ConsistOf(HaveField("Host", "site/spare1"), HaveField("Host", "site/spare2")))
		Expect(finish(start("/nonexistent", w.restoreArgs("--check", "--path", "other")...), 1)).To(ContainSubstring("metalsync-system/lab (branch main, path fleet)"))
		Expect(w.CommitCount(syncs.DefaultStatusBranch)).To(Equal(commits))
	})

	It("comes back as it was in a cluster that has nothing, not even Metal3", func() {
		before := current.hosts()
		current.destroy()
		current = w.newCluster(testenv.Options{NoCRDs: true})

		By("writing nothing if the person says no")
		commits, declined := w.CommitCount(syncs.DefaultStatusBranch), errors.New("no")
		cache, err := gitsync.NewCache(GinkgoT().TempDir(), gitsync.CacheOptions{})
		Expect(err).NotTo(HaveOccurred())
		repository := &restore.Repository{Remote: gitsync.Remote{URL: w.URL}, StatusBranch: syncs.DefaultStatusBranch, Git: cache, Renderer: render.New(render.Options{})}
		defer repository.Renderer.Close()
		Expect(restore.Run(ctx, current.Client, repository, func(restore.Report) error { return declined }, GinkgoWriter.Printf)).Error().To(MatchError(declined))
		Expect(current.Client.List(ctx, &v1alpha1.GitSyncList{})).NotTo(Succeed())
		Expect(w.CommitCount(syncs.DefaultStatusBranch)).To(Equal(commits))

		began := time.Now()
		Expect(current.run(0, w.restoreArgs()...)).To(ContainSubstring("Secret site/outside-bmc, for the BMC of host site/outside"))
		AddReportEntry("restore", fmt.Sprintf("%d hosts in %s", len(before), time.Since(began).Round(100*time.Millisecond)))
		Expect(current.set().Status.BaremetalHosts).To(Equal(entries))
		Expect(current.doubtful()).To(ConsistOf("spare1", "spare2"))

		By("a first sync that writes no host and no set")
		restored, set := current.hosts(), current.set()
		current.startControllers(nil)
		w.expectApplied(current)
		bySync := func(o client.Object) (fields []metav1.ManagedFieldsEntry) {
			for _, entry := range o.GetManagedFields() {
				if entry.Manager == "metalsync" {
					fields = append(fields, entry)
				}
			}
			return fields
		}
		Expect(bySync(current.set())).To(Equal(bySync(set)))
		for name, host := range current.hosts() {
			Expect(bySync(host)).To(Equal(bySync(restored[name])), name)
			Expect(host.Spec).To(Equal(before[name].Spec), name)
			Expect(host.Status.HardwareDetails).To(Equal(before[name].Status.HardwareDetails), name)
			Expect(fleet.Doubtful(host) || fleet.Token(host) == fleet.Token(before[name])).To(BeTrue(), name)
		}

		By("Metal3 arriving, and a BMC Secret after it")
		current.startMetal3(w.machines)
		Eventually(current.host("outside")).Should(HaveField("Status.ErrorType", metal3.RegistrationError))
		current.create(outside()[0])
		Expect(current.run(0, "host", "settle", "--all", "--blank")).To(Equal("host site/spare1: blank\nhost site/spare2: blank\n"))
		w.expectRecorded(current)
		Expect(current.set().Status.BaremetalHosts).To(Equal(entries))
		Expect(current.Client.Get(ctx, client.ObjectKey{Namespace: site, Name: entries["guest"].UserDataSecretName}, &corev1.Secret{})).To(Succeed())
		Expect(current.Client.Get(ctx, client.ObjectKey{Namespace: site, Name: "h0"}, &metal3.HardwareData{})).To(Succeed())
		Expect(w.Git("log", "--patch", "FETCH_HEAD", "--", syncKey.String()+"/hosts/site/solo.yaml")).NotTo(ContainSubstring("marker-"))
		expectUntouched()
	})

	It("is not changed by the same restore again", func() {
		gate, commits := current.gate(math.MaxInt64), w.CommitCount(syncs.DefaultStatusBranch)
		Expect(finish(start(gate.kubeconfig, w.restoreArgs()...), 0)).To(ContainSubstring("restored already"))
		Expect(gate.writes.Load()).To(BeZero())
		Expect(w.CommitCount(syncs.DefaultStatusBranch)).To(Equal(commits))
	})

	It("follows Git again, in what is removed too, and leaves a claimed host's power alone", func() {
		current.patch(current.hosts()["h0"], `{"spec":{"description":"drift"}}`)
		w.push(current, rig.Files{"fleet/solo.yaml": hostFile("solo", solo, func(h *rig.Host) { h.Annotations, h.Spec = "", "" })})
		w.expectRecorded(current)
		hosts := current.hosts()
		Expect(hosts["solo"].Spec.RootDeviceHints).To(BeNil())
		Expect(hosts["solo"].Annotations).To(And(Not(HaveKey("example.com/owner")), HaveKey(fleet.TokenAnnotation)))
		Expect(hosts["h0"].Spec).To(And(HaveField("Description", ""), HaveField("Online", true)))
		expectUntouched()
	})

	It("comes back through a restore that is killed again and again, under running controllers", func() {
		next := w.newCluster(testenv.Options{})
		next.startMetal3(w.machines)
		next.startControllers(runURL())

		By("not standing down for a second cluster, or for an edited status.yaml")
		Eventually(next.condition(standIn, meta.ReadyCondition)).Should(HaveField("Reason", v1alpha1.ApprovalRequiredReason))
		Eventually(next.condition(standIn, v1alpha1.WrittenBackCondition)).Should(HaveField("Status", metav1.ConditionTrue))
		w.editStatusBranch("status.yaml", func(old string) string { return strings.Replace(old, "clusterID: ", "clusterID: other-", 1) })
		w.push(current, rig.Files{"fleet/note.yaml": rig.ConfigMap(site, "note", "1")})
		Eventually(current.condition(syncKey, v1alpha1.WrittenBackCondition)).Should(HaveField("Reason", v1alpha1.ForeignInventoryReason))
		w.expectApplied(current)
		Expect(current.hosts()).To(HaveEach(HaveField("Annotations", Not(HaveKey(metal3.DetachedAnnotation)))))
		current.destroy()
		current = next

		By("refusing a cluster that holds another host")
		current.create(strings.Split(rig.Base(site), "---")[0], outside()[0],
			"{apiVersion: metal3.io/v1alpha1, kind: BareMetalHost, metadata: {namespace: site, name: stranger, annotations: {"+metal3.PausedAnnotation+": ''}}, spec: {online: false}}")
		gate := current.gate(math.MaxInt64)
		Expect(finish(start(gate.kubeconfig, w.restoreArgs()...), 1)).To(ContainSubstring("it holds site/stranger"))
		Expect(gate.writes.Load()).To(BeZero())
		Expect(current.Client.Delete(ctx, current.hosts()["stranger"])).To(Succeed())

		// The first kill is before the takeover, the second among the Secrets, and the others among the hosts.
		n := int64(len(machines))
		for _, writes := range []int64{2, n / 2, 3 * n, n} {
			gate := current.gate(writes)
			session := start(gate.kubeconfig, w.restoreArgs()...)
			Eventually(gate.reached).Should(BeClosed())
			session.Kill().Wait(rig.Patience)
		}
		Expect(len(current.hosts())).To(And(BeNumerically(">", n/3), BeNumerically("<", n)))
		Eventually(current.ready).Should(HaveField("Reason", v1alpha1.RestoringReason))
		Expect(current.run(1, "host", "settle", "--all", "--blank")).To(ContainSubstring("is not finished"))

		current.run(0, w.restoreArgs()...)
		current.run(0, "host", "settle", "-l", "machine in (spare1,spare2)", "--blank")
		w.expectRecorded(current)
		Expect(current.doubtful()).To(BeEmpty())
		Expect(current.set().Status.BaremetalHosts).To(Equal(entries))
		expectUntouched()
	})

	It("comes back from a status branch that is several changes behind, and waits to be settled", func() {
		stale := w.Git("rev-parse", "FETCH_HEAD")
		change := func(files rig.Files, remove ...string) {
			GinkgoHelper()
			w.push(current, files, remove...)
			w.expectAtRest(current)
		}
		By("wiping h0 and giving it to another entry, filling a spare, adding a machine, retiring one and reinstalling one")
		delete(w.entries, "compute-0")
		delete(w.entries, "compute-1")
		consent := w.consent(current, fleet.Wipe, "h0")
		maps.Copy(consent, w.consent(current, fleet.Wipe, "h1"))
		change(consent, "fleet/h1.yaml")
		w.entries["heir"], w.entries["filled"], w.entries["newcomer"] = "h0", "spare1", "added"
		change(rig.Files{"fleet/added.yaml": hostFile("added")})
		Eventually(current.hosts).ShouldNot(HaveKey("h1"))
		consent = w.consent(current, fleet.Reinstall, "solo")
		consent["fleet/solo.yaml"] = hostFile("solo", func(h *rig.Host) { h.Online, h.Image = true, rig.Image+".1" })
		change(consent)
		Eventually(w.machine("solo")).Should(HaveField("Installs", 2))
		Expect(w.machine("h0")()).To(And(HaveField("Wipes", 1), HaveField("Hostname", "heir")))
		remember()
		current.destroy()
		w.Git("push", "--force", "origin", strings.TrimSpace(stale)+":refs/heads/"+syncs.DefaultStatusBranch)
		w.entries["unborn"] = "spare2"
		w.tip = w.Push(rig.Files{"fleet/set.yaml": w.setFile()})

		current = w.newCluster(testenv.Options{})
		current.startMetal3(w.machines)
		current.startControllers(nil)
		Expect(current.run(0, w.restoreArgs("--branch", "main", "--path", "fleet")...)).To(ContainSubstring("behind main@sha1:"))
		current.create(outside()[0])
		Expect(current.doubtful()).To(ConsistOf("h0", "h1", "solo", "spare1", "spare2", "added"))
		Eventually(current.ready).Should(And(HaveField("Reason", v1alpha1.DoubtfulReason), HaveField("Message", ContainSubstring("site/h0 (its entry is removed)"))))
		Eventually(func() string { return w.recorded("README.md") }).Should(ContainSubstring("no host is recorded for filled, heir, newcomer, unborn"))
		Expect(current.run(0, "hosts")).To(MatchRegexp(`h0 .* doubtful`))
		Expect(current.run(0, "status")).To(ContainSubstring("6 doubtful"))

		By("settling")
		Expect(current.run(1, "host", "settle", "spare1", "--installed")).To(ContainSubstring("name its entry with --entry"))
		Expect(current.run(1, "host", "settle", "spare1", "--installed", "--entry", "compute-2")).To(ContainSubstring("site/h2 serves entry compute-2"))
		Expect(current.run(1, "host", "settle", "--all", "--blank")).To(ContainSubstring("site/h0, site/h1, site/solo: claimed or installed"))
		doubts, err := restore.ReadDoubts(ctx, current.Client)
		Expect(err).NotTo(HaveOccurred())
		overtaken, err := doubts.Judge([]*metal3.BareMetalHost{current.hosts()["h0"]}, restore.Verdict{Finding: restore.Blank})
		Expect(err).NotTo(HaveOccurred())
		current.run(0, "host", "settle", "spare2", "--blank")
		for host, entry := range map[string]string{"h0": "heir", "spare1": "compute/filled", "site/added": "newcomer"} {
			current.run(0, "host", "settle", host, "--installed", "--entry", entry)
		}
		Expect(restore.Settle(ctx, current.Client, overtaken)).To(MatchError(ContainSubstring("settled or replaced meanwhile")))
		Expect(current.hosts()["h0"].Spec.Image).NotTo(BeNil(), "a colleague's late --blank must not reach a host that runs again")
		current.run(0, "host", "settle", "h1", "--gone")
		current.run(0, "host", "settle", "solo", "--installed")
		w.expectApplied(current)
		Expect(current.run(0, "host", "settle")).To(MatchRegexp(`^KIND.*\nentry\s+site/compute/unborn.*\n$`))
		Eventually(current.set).Should(HaveField("Status.BaremetalHosts", entries))
		Consistently(current.host("spare2")).Should(HaveField("Spec.ConsumerRef", BeNil()))
		expectUntouched()

		By("claiming only once the entry is known to have no machine")
		current.run(0, "host", "settle", "unborn", "--no-machine")
		Eventually(w.machine("spare2")).Should(And(HaveField("Installs", 1), HaveField("Hostname", "unborn")))
	})

	It("is let go by the old cluster from the moment that it returns", func() {
		w.push(current, rig.Files{"fleet/spare3.yaml": hostFile("spare3")})
		w.expectRecorded(current)
		remember()
		old := current
		old.stopControllers()
		old.stopMetal3()
		current = w.newCluster(testenv.Options{})
		current.startMetal3(w.machines)
		current.startControllers(nil)
		current.run(0, w.restoreArgs()...)
		current.create(outside()[0])
		w.expectRecorded(current)

		By("giving the old cluster a claim to make, and a commit with consent for the new one")
		current.stopControllers()
		old.patch(old.set(), `{"spec":{"baremetalHosts":{"late":{"ctlPlaneIP":"2001:db8::ffff/64"}}}}`)
		delete(w.entries, "compute-2")
		consent := w.consent(current, fleet.Wipe, "h2")
		Expect(consent).To(Equal(w.consent(old, fleet.Wipe, "h2")))
		consent["fleet/set.yaml"] = w.setFile()
		w.tip = w.Push(consent)
		commits, before := w.CommitCount(syncs.DefaultStatusBranch), old.hosts()

		By("waiting for Git, though not for ever")
		w.Stop()
		cache, err := gitsync.NewCache(GinkgoT().TempDir(), gitsync.CacheOptions{})
		Expect(err).NotTo(HaveOccurred())
		Expect(standdown.Await(ctx, &syncs.Env{API: old.Client, Git: cache}, old.Client, time.Millisecond)).To(Succeed())
		old.startControllers(nil)
		Eventually(old.ready).Should(HaveField("Reason", v1alpha1.FetchFailedReason))
		Consistently(old.host("spare3")).Should(HaveField("Spec.ConsumerRef", BeNil()))
		w.Start()

		Eventually(old.ready).Should(And(HaveField("Reason", v1alpha1.StoodDownReason), HaveField("Message", ContainSubstring("detached its hosts"))))
		old.startMetal3(w.machines)
		Eventually(old.hosts).Should(HaveEach(Satisfy(fleet.Detached)))
		Eventually(old.condition(syncKey, v1alpha1.WrittenBackCondition)).Should(HaveField("Reason", v1alpha1.StoodDownReason))
		for name, host := range old.hosts() {
			Expect(host.Spec).To(Equal(before[name].Spec), name)
		}
		Expect(w.CommitCount(syncs.DefaultStatusBranch)).To(Equal(commits))
		expectUntouched()

		By("the way back: emptying the old cluster, and restoring into it")
		Expect(old.run(1, w.restoreArgs()...)).To(ContainSubstring("the cluster is not empty"))
		Expect(old.Client.DeleteAllOf(ctx, &metal3.BareMetalHost{}, client.InNamespace(site))).To(Succeed())
		Eventually(old.hosts).Should(BeEmpty())
		old.run(0, w.restoreArgs()...)
		Eventually(old.ready).Should(HaveField("Reason", v1alpha1.DoubtfulReason))
		Expect(old.doubtful()).To(ConsistOf("h2", "spare3"))
		Expect(old.set().Annotations).NotTo(HaveKey(fleet.SetPausedAnnotation))
		current.startControllers(nil)
		Eventually(current.hosts).Should(HaveEach(Or(Satisfy(fleet.Detached), Satisfy(fleet.Doubtful))))
		expectUntouched()
	})
})
