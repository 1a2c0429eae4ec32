package e2e_test

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"
	corev1 "k8s.io/api/core/v1"

	"github.com/metalsync/metalsync/test/internal/rig"
)

var idle = flag.Duration("idle", 8*time.Second, "how long an idle fleet is watched; the demo polls every 2s")

var _ = Describe("The demo", func() {
	var dir, clone, kubeconfig string

	start := func() (*gexec.Session, string) {
		GinkgoHelper()
		demo := rig.Start(dir, "demo", "--dir", "data", "--delay", "100ms")
		Eventually(demo.Out).Should(gbytes.Say(`(?s)all hosts provisioned.*Ctrl-C`))
		return demo, regexp.MustCompile(`Clone URL +(\S+)`).FindStringSubmatch(string(demo.Out.Contents()))[1]
	}
	git := func(args ...string) string {
		GinkgoHelper()
		cmd := exec.Command("git", append([]string{"-c", "user.name=Test", "-c", "user.email=test@example.com"}, args...)...)
		cmd.Dir, cmd.Env = clone, append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
		out, err := cmd.CombinedOutput()
		Expect(err).NotTo(HaveOccurred(), "%s", out)
		return string(out)
	}
	statusTip := func() string { return git("ls-remote", "origin", statusBranch) }
	addEntry := func(n int) {
		GinkgoHelper()
		file := filepath.Join(clone, "clusters/lab/sets/compute.yaml")
		set, err := os.ReadFile(file)
		Expect(err).NotTo(HaveOccurred())
		Expect(os.WriteFile(file, fmt.Appendf(set, "    compute-%d:\n      ctlPlaneIP: 192.0.2.2%[1]d/24\n", n), 0o600)).To(Succeed())
		git("commit", "--all", "--message", "Add an entry")
		git("push")

		var host string
		Eventually(func(g Gomega) {
			git("fetch")
			readme := git("show", "origin/"+statusBranch+":metalsync-system/fleet/README.md")
			row := regexp.MustCompile(fmt.Sprintf("`compute-%d`.*\\((hosts/.*)\\) \\| `provisioned`", n)).FindStringSubmatch(readme)
			g.Expect(row).NotTo(BeNil())
			g.Expect(readme).NotTo(ContainSubstring("in progress"))
			host = git("show", "origin/"+statusBranch+":metalsync-system/fleet/"+row[1])
		}).Should(Succeed())
		Expect(host).To(ContainSubstring("\nstate: provisioned\n"))
		digest := regexp.MustCompile(`checksum: ([0-9a-f]{64})`).FindStringSubmatch(host)[1]
		Expect(machinesIn(filepath.Join(dir, "data", "machines"))).To(ContainElement(HaveField("Disk", And(
			HaveField("Hostname", fmt.Sprint("compute-", n)), HaveField("ImageDigest", digest), HaveField("Address", HavePrefix("192.0.2.2%d", n))))))
	}
	expectIdle := func(provisioned int) {
		GinkgoHelper()
		Eventually(output(dir, "status", "--kubeconfig", kubeconfig)).Should(MatchRegexp(`Healthy +True .* %d provisioned`, provisioned))
		c := connect(kubeconfig)
		before, tip := versions(c), statusTip()
		Consistently(statusTip, *idle, time.Second).Should(Equal(tip))
		Expect(versions(c)).To(Equal(before))
	}

	It("provisions a pushed entry, rests, and does both again after it is killed", func() {
		dir, clone = GinkgoT().TempDir(), GinkgoT().TempDir()
		kubeconfig = filepath.Join(dir, "data", "kubeconfig")
		demo, url := start()
		git("clone", url, ".")
		addEntry(5)
		expectIdle(8)

		By("refusing a second process on the same data")
		second := rig.Run(dir, "run", "--standalone", "data")
		Expect(second.ExitCode()).To(Equal(1))
		Expect(second.Err).To(gbytes.Say("another metalsync is using"))

		By("carrying on after SIGKILL")
		demo.Kill().Wait(rig.Patience)
		demo, again := start()
		Expect(again).To(Equal(url))
		addEntry(6)
		expectIdle(9)
		Expect(machinesIn(filepath.Join(dir, "data", "machines"))).To(HaveEach(And(
			HaveField("Wipes", 0), HaveField("Reboots", 1), HaveField("Installs", BeNumerically("<=", 1)))))

		By("listing, suspending and resuming")
		hosts := output(dir, "hosts", "--kubeconfig", kubeconfig, "-l", "rack=r1")()
		Expect(strings.Count(hosts, "\n")).To(Equal(7))
		Expect(hosts).To(MatchRegexp(`lab +r1-u05 +provisioned +on +lab/storage +storage-0 +2001:db8:20::10/64`))
		Expect(rig.Run(dir, "suspend", "--kubeconfig", kubeconfig)).To(gexec.Exit(0))
		Expect(output(dir, "status", "--kubeconfig", kubeconfig, "-o", "json")()).To(ContainSubstring(`"suspended": true`))
		Expect(rig.Run(dir, "sync", "--kubeconfig", kubeconfig)).To(gexec.Exit(1))
		Expect(rig.Run(dir, "resume", "fleet", "--kubeconfig", kubeconfig)).To(gexec.Exit(0))

		By("stopping cleanly, with its control plane")
		c := connect(kubeconfig)
		Expect(demo.Interrupt().Wait(rig.Patience)).To(gexec.Exit(0))
		Expect(c.List(ctx, &corev1.SecretList{})).To(MatchError(ContainSubstring("connection refused")))
	})
})
