package integration_test

import (
	"errors"
	"strings"
	"sync/atomic"

	"github.com/fluxcd/pkg/apis/meta"
	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	baremetal "github.com/metalsync/metalsync/api/baremetal/v1beta1"
	"github.com/metalsync/metalsync/internal/approval"
	"github.com/metalsync/metalsync/internal/fleet"
	"github.com/metalsync/metalsync/internal/sim"
	"github.com/metalsync/metalsync/internal/syncs"
	"github.com/metalsync/metalsync/test/internal/rig"
)

// tombstones returns all of the sync's, one after the other.
func (s *site) tombstones() string {
	s.Git("fetch", "origin", syncs.DefaultStatusBranch)
	var all strings.Builder
	for name := range strings.FieldsSeq(s.Git("ls-tree", "-r", "--name-only", "FETCH_HEAD", s.sync.String()+"/tombstones")) {
		all.WriteString(s.Git("show", "FETCH_HEAD:"+name) + "\n")
	}
	return all.String()
}

func (s *site) repairedSet() (*baremetal.OpenStackBaremetalSet, error) {
	set := &baremetal.OpenStackBaremetalSet{}
	return set, env.Client.Get(ctx, keyOf(s.ns, "set"), set)
}

func (s *site) secretUIDs() map[string]string {
	var secrets corev1.SecretList
	Expect(env.Client.List(ctx, &secrets, client.InNamespace(s.ns))).To(Succeed())
	uids := map[string]string{}
	for _, secret := range secrets.Items {
		uids[secret.Name] = string(secret.UID)
	}
	return uids
}

// kill makes a machine die, and waits until Metal3 has noticed.
func (s *site) kill(name string) {
	GinkgoHelper()
	machines.Kill(rig.MAC(s.ns, name))
	mergePatch(&metal3.BareMetalHost{ObjectMeta: s.meta(name)}, `{"metadata":{"annotations":{"poll":"now"}}}`)
	Eventually(s.liveHost(name)).Should(HaveField("Status.ErrorType", metal3.PowerManagementError))
}

func (s *site) consentToAbandon(name string) rig.Files {
	GinkgoHelper()
	host, err := s.liveHost(name)()
	Expect(err).NotTo(HaveOccurred())
	data, err := approval.Encode([]approval.Entry{{Machine: fleet.KeyOf(host).String(), Token: fleet.TokenOrStandIn(host), Action: fleet.Abandon}})
	Expect(err).NotTo(HaveOccurred())
	return rig.Files{approval.Dir("fleet") + "/abandon-" + name + ".yaml": string(data)}
}

// onBoard gives a host the boot MAC and the BMC address of another machine.
func onBoard(machine string) func(*rig.Host) { return func(h *rig.Host) { h.Machine = machine } }

var _ = Describe("Replacing a board", func() {
	It("keeps the disks, the entry and the Secrets, through a crash after the deletion", func() {
		s := startFleet()
		before, secrets := s.expectState("h1", metal3.StateProvisioned), s.secretUIDs()
		Eventually(s.recorded("hosts/" + s.ns + "/h1.yaml")).Should(ContainSubstring("state: provisioned"))
		s.kill("h1")
		machines.ReplaceBoard(rig.MAC(s.ns, "h1"), rig.MAC(s.ns, "new"))
		s.push(rig.Files{"fleet/h1.yaml": s.host("h1", onBoard("new"), func(h *rig.Host) { h.Annotations = "note: repaired" })})
		consent := s.consent()

		api.intercept(func(write string) error {
			if strings.HasPrefix(write, "POST") && strings.HasSuffix(write, s.ns+"/baremetalhosts") {
				return errors.New("cut off")
			}
			return nil
		})
		s.push(consent)
		Eventually(s.gone(&metal3.BareMetalHost{}, "h1")).Should(BeTrue())
		Eventually(s.recorded("hosts/" + s.ns + "/h1.yaml")).Should(ContainSubstring("fate: missing"))
		Expect(s.repairedSet()).To(HaveField("Status.BaremetalHosts", HaveKeyWithValue("n1", HaveField("BmhRef", "h1"))))
		stopControllers()
		api.intercept(nil)
		startControllers()

		s.expectApplied()
		Eventually(s.machine("new")).Should(And(untouched, HaveField("Installs", 1), HaveField("Hostname", "n1")))
		after := s.expectState("h1", metal3.StateProvisioned)
		Expect(after.Spec.ConsumerRef).To(Equal(before.Spec.ConsumerRef))
		Expect(fleet.Token(after)).NotTo(Equal(fleet.Token(before)))
		Eventually(s.secretUIDs).Should(Equal(secrets))
		Eventually(s.recorded("hosts/" + s.ns + "/h1.yaml")).Should(And(ContainSubstring("credentials: verified"), ContainSubstring(rig.MAC(s.ns, "new"))))
		Expect(s.tombstones()).To(BeEmpty())

		By("leaving Git's fields to Git")
		s.push(rig.Files{"fleet/h1.yaml": strings.Replace(s.host("h1", onBoard("new")), "  description: \"\"\n", "", 1)})
		s.expectApplied()
		Expect(s.liveHost("h1")()).To(HaveField("ObjectMeta.Annotations", Not(HaveKey("note"))))
		Expect(s.machine("new")()).To(untouched)
	})

	It("is undone by a revert before the deletion, and only registers an unused host again", func() {
		solo := func(s *site, edits ...func(*rig.Host)) string {
			return s.host("solo", append(edits, running(rig.Image))...)
		}
		s := startWith(func(s *site) rig.Files {
			return rig.Files{"fleet/solo.yaml": solo(s), "fleet/spare.yaml": s.host("spare")}
		})
		before := s.expectState("solo", metal3.StateProvisioned)
		s.expectState("spare", metal3.StateAvailable)
		var tried atomic.Bool
		api.intercept(func(write string) error {
			if strings.HasPrefix(write, "DELETE") && strings.HasSuffix(write, s.ns+"/baremetalhosts/solo") {
				tried.Store(true)
				return errors.New("cut off")
			}
			return nil
		})
		s.push(rig.Files{"fleet/solo.yaml": solo(s, onBoard("typo"))})
		s.push(s.consent())
		Eventually(tried.Load).Should(BeTrue())

		s.push(rig.Files{"fleet/solo.yaml": solo(s), "fleet/spare.yaml": s.host("spare", onBoard("spare2"))})
		s.expectApplied()
		Eventually(s.liveHost("solo")).Should(And(HaveField("ObjectMeta.UID", before.UID), HaveField("Status.OperationalStatus", metal3.OperationalStatusOK)))
		Eventually(s.machine("spare2")).Should(HaveField("Reboots", 1))
		Eventually(s.secretUIDs).ShouldNot(HaveKey(HavePrefix("metalsync-board-")))
		Eventually(s.recorded("hosts/" + s.ns + "/spare.yaml")).Should(ContainSubstring(rig.MAC(s.ns, "spare2")))
		Expect(s.tombstones()).To(BeEmpty())
		Expect(s.machine("solo")()).To(untouched)
	})
})

var _ = Describe("Abandoning dead machines", func() {
	It("frees an entry, ends a stuck cleaning, and guards the machines", func() {
		s := startFleet()
		s.kill("h1")
		s.kill("h2")
		s.push(s.setOf(map[string]string{"n1": "h1"}))
		s.push(s.consent())
		Eventually(s.liveHost("h2")).Should(HaveField("Status.ErrorType", metal3.ProvisioningError))

		files := s.setOf(map[string]string{"n1": "spare"})
		files["fleet/spare.yaml"] = s.host("spare")
		for _, name := range []string{"h1", "h2"} {
			for path, content := range s.consentToAbandon(name) {
				files[path] = content
			}
		}
		s.push(files, "fleet/h1.yaml", "fleet/h2.yaml")
		Eventually(s.machine("spare")).Should(And(HaveField("Installs", 1), HaveField("Hostname", "n1"), HaveField("Address", s.machine("h1")().Address)))
		Eventually(s.recorded("README.md")).Should(And(ContainSubstring("h1: abandoned, not-erased"), ContainSubstring("h2: abandoned, not-erased")))
		for _, name := range []string{"h1", "h2"} {
			Expect(s.gone(&metal3.BareMetalHost{}, name)()).To(BeTrue())
			Expect(s.machine(name)()).To(And(HaveField("Installed", true), HaveField("Wipes", 0)))
		}
		s.push(rig.Files{"fleet/back.yaml": s.host("back", onBoard("h2"))})
		s.expectNotReady("ApprovalRequired", "abandoned and not erased")
	})
})

var _ = Describe("Retiring machines", func() {
	It("records what became of each one's disks", func() {
		uncleaned := func(s *site, entries map[string]string) string {
			return strings.Replace(rig.Set(s.ns, "kept", entries), "spec:\n", "spec:\n  automatedCleaningMode: disabled\n", 1)
		}
		s := startWith(func(s *site) rig.Files {
			return rig.Files{
				"fleet/clean.yaml": s.host("clean"), "fleet/set.yaml": rig.Set(s.ns, "set", map[string]string{"n1": "clean"}),
				"fleet/dirty.yaml": s.host("dirty", func(h *rig.Host) { h.Spec = "  automatedCleaningMode: metadata\n" }),
				"fleet/kept.yaml":  uncleaned(s, map[string]string{"k1": "dirty"}),
				"fleet/stuck.yaml": s.host("stuck", running(rig.Image)), "fleet/spare.yaml": s.host("spare"),
			}
		})
		for _, name := range []string{"clean", "dirty", "stuck"} {
			s.expectState(name, metal3.StateProvisioned)
		}
		s.push(rig.Files{"fleet/set.yaml": rig.Set(s.ns, "set", nil), "fleet/kept.yaml": uncleaned(s, nil)})
		s.push(s.consent())
		Eventually(s.recorded("hosts/" + s.ns + "/clean.yaml")).Should(ContainSubstring("erasure: erased"))
		Eventually(s.liveHost("dirty")).Should(HaveField("Spec", And(HaveField("ConsumerRef", BeNil()), HaveField("AutomatedCleaningMode", metal3.CleaningModeMetadata))))
		restartControllers()

		machines.Fail(rig.MAC(s.ns, "stuck"), sim.StepClean)
		s.push(nil, "fleet/clean.yaml", "fleet/dirty.yaml", "fleet/stuck.yaml", "fleet/spare.yaml")
		s.push(s.consent())
		Eventually(s.recorded("README.md")).Should(And(
			MatchRegexp(`dirty: retired, cleaning-disabled; disks: \w`), ContainSubstring("stuck: forgotten, cleaning-failed"),
			ContainSubstring("spare: retired, never-installed"), Not(ContainSubstring("/clean:"))))
		Eventually(s.tombstones).Should(And(ContainSubstring("erasure: erased"), ContainSubstring("serialNumber:")))
		Expect(s.machine("clean")()).To(HaveField("Wipes", 1))
		Expect(s.machine("dirty")()).To(HaveField("Installed", true))
		Expect(s.machine("stuck")()).To(HaveField("Installed", true))
	})
})

var _ = Describe("Rotating a BMC password", func() {
	It("shows a rejected one, which harms nothing", func() {
		s := startWith(func(s *site) rig.Files { return rig.Files{"fleet/h1.yaml": s.host("h1", running(rig.Image))} })
		s.expectState("h1", metal3.StateProvisioned)
		machines.SetPassword(rig.MAC(s.ns, "h1"), "rotated")
		for _, try := range [][2]string{{"mistyped", "rejected"}, {"rotated", "verified"}} {
			s.push(rig.Files{"fleet/h1.yaml": strings.Replace(s.host("h1", running(rig.Image)), rig.Password, try[0], 1)})
			Eventually(s.recorded("hosts/" + s.ns + "/h1.yaml")).Should(And(ContainSubstring("credentials: "+try[1]), Not(ContainSubstring(try[0]))))
		}
		Expect(s.machine("h1")()).To(And(untouched, HaveField("Installs", 1)))
	})
})

var _ = Describe("A host on hold", func() {
	It("waits with its approved step while the rest of the commit goes on", func() {
		s := startFleet()
		const hold = "metalsync.io/hold: draining"
		mergePatch(s.expectState("h1", metal3.StateProvisioned), `{"metadata":{"annotations":{"metalsync.io/hold":""}}}`)
		files := s.setOf(map[string]string{"n2": "h2"})
		files["fleet/solo.yaml"] = s.host("solo", running(otherImage), func(h *rig.Host) { h.Annotations = hold })
		files["fleet/rest.yaml"] = rig.ConfigMap(s.ns, "rest", "1")
		s.push(files, "fleet/h1.yaml")
		s.push(s.consent())
		Eventually(s.value("rest")).Should(Equal("1"))
		Eventually(s.condition(meta.ReadyCondition)).Should(HaveField("Message", ContainSubstring("solo is on hold")))
		Eventually(s.recorded("README.md")).Should(ContainSubstring("solo: on hold: draining"))
		Expect(s.machine("h1")()).To(untouched)
		Expect(s.machine("solo")()).To(untouched)

		s.push(rig.Files{"fleet/solo.yaml": s.host("solo", running(otherImage))})
		Eventually(s.machine("solo")).Should(And(HaveField("Wipes", 1), HaveField("ImageURL", otherImage)))
		Eventually(s.condition(meta.ReadyCondition)).Should(HaveField("Message", ContainSubstring("h1 is on hold")))
		mergePatch(&metal3.BareMetalHost{ObjectMeta: s.meta("h1")}, `{"metadata":{"annotations":{"metalsync.io/hold":null}}}`)
		Eventually(s.gone(&metal3.BareMetalHost{}, "h1")).Should(BeTrue())
		Expect(s.machine("h1")()).To(HaveField("Wipes", 1))
	})
})

var _ = Describe("An object marked reconcile: disabled", func() {
	It("is neither written nor pruned, and passes no consent on", func() {
		const mark = "kustomize.toolkit.fluxcd.io/reconcile"
		s := startFleet()
		s.push(rig.Files{"fleet/edited.yaml": rig.ConfigMap(s.ns, "edited", "1"), "fleet/removed.yaml": rig.ConfigMap(s.ns, "removed", "1")})
		s.expectApplied()
		s.push(s.setOf(map[string]string{"n2": "h2"}))
		files := s.consent()

		Expect(env.Client.Create(ctx, &corev1.ConfigMap{ObjectMeta: s.meta("theirs"), Data: map[string]string{"value": "1"}})).To(Succeed())
		set := &baremetal.OpenStackBaremetalSet{ObjectMeta: s.meta("set")}
		mergePatch(set, `{"metadata":{"labels":{"`+mark+`":"disabled"}}}`)
		for _, name := range []string{"edited", "removed", "theirs"} {
			mergePatch(&corev1.ConfigMap{ObjectMeta: s.meta(name)}, `{"metadata":{"annotations":{"`+mark+`":"disabled"}}}`)
		}
		Eventually(s.condition(meta.ReadyCondition)).Should(HaveField("Message", ContainSubstring("removed is skipped")))
		files["fleet/edited.yaml"], files["fleet/theirs.yaml"] = rig.ConfigMap(s.ns, "edited", "2"), rig.ConfigMap(s.ns, "theirs", "2")
		files["fleet/solo.yaml"] = s.host("solo", running(otherImage), func(h *rig.Host) { h.Annotations = mark + ": disabled" })
		s.push(files, "fleet/removed.yaml")
		s.expectApplied()
		for _, name := range []string{"edited", "removed", "theirs"} {
			Expect(s.value(name)()).To(Equal("1"))
			Expect(s.condition(meta.ReadyCondition)().Message).To(ContainSubstring(name + " is skipped"))
		}
		Expect(s.liveHost("solo")()).To(HaveField("Spec.Image.URL", rig.Image))
		Expect(s.liveHost("h1")()).To(HaveField("ObjectMeta.Annotations", Not(HaveKey(fleet.ConsentAnnotation))))

		mergePatch(set, `{"metadata":{"labels":{"`+mark+`":null}}}`)
		Eventually(s.machine("h1")).Should(HaveField("Wipes", 1))
	})
})
