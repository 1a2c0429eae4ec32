package integration_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"

	baremetal "github.com/metalsync/metalsync/api/baremetal/v1beta1"
	"github.com/metalsync/metalsync/internal/fleet"
	"github.com/metalsync/metalsync/internal/sim"
	"github.com/metalsync/metalsync/internal/syncs"
	"github.com/metalsync/metalsync/test/internal/rig"
)

// waveSite is a fleet of three hosts in one set, and a person's clone of it.
type waveSite struct {
	*site
	clone string
}

var waveEntries = map[string]string{"n1": "h1", "n2": "h2", "n3": "h3"}

func startWaveSite() *waveSite {
	GinkgoHelper()
	w := &waveSite{clone: GinkgoT().TempDir(), site: startWith(func(s *site) rig.Files {
		return rig.Files{"fleet/h1.yaml": s.host("h1"), "fleet/h2.yaml": s.host("h2"), "fleet/h3.yaml": s.host("h3"),
			"fleet/set.yaml": rig.Set(s.ns, "set", waveEntries)}
	})}
	Eventually(w.setRecord).Should(ContainSubstring("ready: true"))
	w.git("clone", "-q", w.URL, ".")
	return w
}

func (w *waveSite) setRecord() string { return w.recorded("sets/" + w.ns + "/set.yaml")() }

// setMessage is the message in the set's record, whose lines YAML folds.
func (w *waveSite) setMessage() string { return strings.Join(strings.Fields(w.setRecord()), " ") }

func (w *waveSite) liveSet() *baremetal.OpenStackBaremetalSet {
	set := &baremetal.OpenStackBaremetalSet{}
	Expect(env.Client.Get(ctx, keyOf(w.ns, "set"), set)).To(Succeed())
	return set
}

func (w *waveSite) git(args ...string) string {
	GinkgoHelper()
	cmd := exec.CommandContext(ctx, "git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"}, args...)...)
	cmd.Dir = w.clone
	out, err := cmd.CombinedOutput()
	Expect(err).NotTo(HaveOccurred(), "%s", out)
	return strings.TrimSpace(string(out))
}

func (w *waveSite) cli(args ...string) string {
	GinkgoHelper()
	w.git("fetch", "-q")
	session := rig.Run(filepath.Join(w.clone, "fleet"), args...)
	Expect(session).To(gexec.Exit(0))
	return string(session.Out.Contents())
}

func (w *waveSite) editImage(image string) {
	text := strings.Replace(rig.Set(w.ns, "set", waveEntries), rig.Image, image, 1)
	Expect(os.WriteFile(filepath.Join(w.clone, "fleet", "set.yaml"), []byte(text), 0o600)).To(Succeed())
}

func (w *waveSite) commit() {
	GinkgoHelper()
	w.git("add", "-A")
	w.git("commit", "-qm", "Edit")
	w.git("push", "-q")
	w.tip = w.git("rev-parse", "HEAD")
	w.request()
	w.expectApplied()
}

func (w *waveSite) wipes() []int {
	return []int{w.machine("h1")().Wipes, w.machine("h2")().Wipes, w.machine("h3")().Wipes}
}

var _ = Describe("Rolling an image", func() {
	It("reinstalls each approved host once, in order and one at a time, through restarts and reverts", func() {
		w := startWaveSite()
		records, address := w.liveSet().Status.BaremetalHosts, w.machine("h2")().Address
		w.editImage(otherImage)
		Expect(w.cli("plan")).To(ContainSubstring("3 × outdated image"))
		w.cli("approve", "--reinstall", "--set", "set")
		Expect(w.cli("plan")).To(MatchRegexp(`Reinstall 3 machines \(approved\)\n.*h1 .*turn 1 of 3, 1 at a time`))

		machines.Fail(rig.MAC(w.ns, "h2"), sim.StepClean)
		w.commit()
		Eventually(w.setMessage).Should(And(ContainSubstring("the wave has stopped"), ContainSubstring("cleaning failed")))
		Expect(w.recorded("README.md")()).To(ContainSubstring("provisioned, outdated image"))
		restartControllers()
		Consistently(w.wipes).Should(Equal([]int{1, 0, 0}))

		machines.Heal(rig.MAC(w.ns, "h2"))
		Eventually(w.setRecord).Should(And(ContainSubstring("ready: true"), Not(ContainSubstring("outdated:"))))
		Expect(w.liveSet().Status.BaremetalHosts).To(Equal(records))
		Expect(w.machine("h2")().Address).To(Equal(address))

		for range 2 {
			w.git("revert", "--no-commit", "HEAD")
			w.commit()
		}
		Consistently(w.wipes).Should(Equal([]int{1, 1, 1}))
		for _, name := range waveEntries {
			Expect(w.machine(name)()).To(And(HaveField("Installs", 2), HaveField("ImageURL", otherImage), HaveField("PoweredOn", true)))
		}
		Expect(w.cli("approve", "--tidy")).To(ContainSubstring("Removed 3 spent approvals"))
	})

	It("stops at a loop without commits, installs a later image only with new consent, and can be cancelled", func() {
		const fixed = "oci://images.example/os:3"
		w := startWaveSite()
		machines.Fail(rig.MAC(w.ns, "h1"), sim.StepDeploy)
		w.editImage(otherImage)
		w.cli("approve", "--reinstall", "--set", "set")
		w.commit()
		Eventually(w.setMessage).Should(ContainSubstring("[provisioning error: image provisioning failed"))
		Eventually(w.recorded("hosts/" + w.ns + "/h1.yaml")).Should(ContainSubstring(fleet.InstallFailedAnnotation))

		statusTip := func() string { return w.git("ls-remote", "origin", syncs.DefaultStatusBranch) }
		before := statusTip()
		for range 3 {
			Eventually(w.liveHost("h1")).Should(HaveField("Status.ErrorType", metal3.ProvisioningError))
			Eventually(w.liveHost("h1")).WithPolling(5 * time.Millisecond).Should(HaveField("Status.ErrorType", BeEmpty()))
		}
		Consistently(statusTip, "3s").Should(Equal(before))

		w.editImage(fixed)
		w.commit()
		Eventually(w.setMessage).Should(ContainSubstring("was approved for another image"))
		Expect(w.liveHost("h1")()).To(HaveField("Spec.Image.URL", otherImage))

		mergePatch(w.expectState("h3", metal3.StateProvisioned), `{"metadata":{"annotations":{"`+fleet.HoldAnnotation+`":"busy"}}}`)
		Expect(w.cli("approve", "--reinstall", "--set", "set")).To(ContainSubstring("Removed 2 replaced approvals"))
		w.commit()
		Eventually(w.liveHost("h1")).Should(HaveField("Spec.Image.URL", fixed))
		machines.Heal(rig.MAC(w.ns, "h1"))
		Eventually(w.machine("h2")).Should(HaveField("ImageURL", fixed))

		w.git("rm", "-rq", "fleet/.metalsync")
		w.commit()
		mergePatch(w.expectState("h3", metal3.StateProvisioned), `{"metadata":{"annotations":{"`+fleet.HoldAnnotation+`":null}}}`)
		Eventually(w.liveSet).Should(HaveField("Status.Wave", BeNil()))
		Consistently(w.wipes).Should(Equal([]int{1, 1, 0}))
	})
})
