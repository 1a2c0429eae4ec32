package e2e_test

import (
	"flag"
	"fmt"
	"path/filepath"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/metalsync/metalsync/api/metalsync/v1alpha1"
	"github.com/metalsync/metalsync/internal/giteatest"
	"github.com/metalsync/metalsync/internal/sim"
	"github.com/metalsync/metalsync/test/internal/rig"
)

var linger = flag.Duration("linger", 0, "how long to leave the held pull request up, to look at it in a browser")

var _ = Describe("On Gitea", func() {
	It("fails a pull request that would wipe, holds it if merged, and wipes once when approved", func() {
		gitea, dir := giteatest.Start(GinkgoT()), GinkgoT().TempDir()
		repo := gitea.NewRepo("fleet")
		whole := rig.Files{"base.yaml": rig.Base("lab"), "set.yaml": rig.Set("lab", "compute", map[string]string{"n1": "h1", "n2": "h2"})}
		for _, name := range []string{"h1", "h2"} {
			whole[name+".yaml"] = rig.Host{Namespace: "lab", Name: name}.String()
		}
		repo.Push("main", whole)

		controller := rig.Start(dir, "run", "--standalone", "data", "--url", repo.URL, "--secret", "gitea", "--interval", "1s")
		Eventually(controller.Err).Should(gbytes.Say("control plane is ready"))
		kubeconfig := filepath.Join(dir, "data", "kubeconfig")
		GinkgoT().Setenv("KUBECONFIG", kubeconfig)
		rig.Start(dir, "sim", "--state", "machines", "--admission")
		status := output(dir, "status")
		Eventually(status).Should(ContainSubstring("does not exist"))
		c, name := connect(kubeconfig), metav1.ObjectMeta{Namespace: "metalsync-system", Name: "gitea"}
		Expect(c.Create(ctx, &corev1.Secret{
			ObjectMeta: name, StringData: map[string]string{"username": gitea.User, "password": gitea.Token, "token": gitea.Token},
		})).To(Succeed())
		name.Name = "fleet"
		Expect(c.Patch(ctx, &v1alpha1.GitSync{ObjectMeta: name},
			client.RawPatch(types.MergePatchType, []byte(`{"spec":{"forge":{"kind":"gitea","secretRef":{"name":"gitea"}}}}`)))).To(Succeed())
		Eventually(status).Should(MatchRegexp(`Healthy +True \(Succeeded\): 2 provisioned`))

		machine := func(name string) func() sim.Machine {
			return func() sim.Machine {
				machines, err := sim.OpenMachines(filepath.Join(dir, "machines"))
				Expect(err).NotTo(HaveOccurred())
				return machines.Get(rig.MAC("lab", name))
			}
		}
		lastStatus := func(hash string) func() string {
			return func() string {
				statuses := append([]string{""}, repo.Statuses(hash)...)
				return statuses[len(statuses)-1]
			}
		}
		removeAndMerge := func(branch string) {
			GinkgoHelper()
			repo.Checkout(branch)
			head := repo.Push(branch, rig.Files{"set.yaml": rig.Set("lab", "compute", map[string]string{"n2": "h2"})}, "h1.yaml")
			pull := repo.Open(branch)
			Eventually(lastStatus(head)).Should(ContainSubstring(": failure: "))
			Eventually(repo.Comments).WithArguments(pull).Should(ConsistOf(HaveField("Body", MatchRegexp(`(?is)wipe.*lab/h1.*n1 in set`))))
			if *linger > 0 {
				fmt.Printf("The pull request is at %s/%s/fleet/pulls/%d\n", gitea.URL, gitea.User, pull)
				time.Sleep(*linger)
			}
			Eventually(lastStatus(repo.Merge(pull))).Should(ContainSubstring(": failure: Held"))
			Expect(status()).To(ContainSubstring("ApprovalRequired"))
		}

		By("holding the merge")
		removeAndMerge("remove")
		Expect(machine("h1")()).To(And(HaveField("Wipes", 0), HaveField("Installed", true), HaveField("PoweredOn", true)))

		By("wiping with the approval")
		repo.Checkout("approve")
		Eventually(func() *gexec.Session {
			repo.Git("fetch", "origin")
			return rig.Run(repo.Dir, "approve")
		}).Should(gexec.Exit(0))
		head := repo.Push("approve", nil)
		pull := repo.Open("approve")
		Eventually(lastStatus(head)).Should(ContainSubstring(": success: "))
		Eventually(lastStatus(repo.Merge(pull))).Should(ContainSubstring(": success: Applied"))
		Eventually(status).Should(MatchRegexp(`Healthy +True \(Succeeded\): 1 provisioned`))
		Expect(machine("h1")()).To(And(HaveField("Wipes", 1), HaveField("Installed", false)))

		By("not wiping again with the same approval")
		repo.Checkout("back")
		repo.Push("back", whole)
		repo.Merge(repo.Open("back"))
		Eventually(status).Should(MatchRegexp(`Healthy +True \(Succeeded\): 2 provisioned`))
		removeAndMerge("again")
		Expect(repo.Git("ls-files", ".metalsync/approvals")).NotTo(BeEmpty())
		Expect(machine("h1")()).To(And(HaveField("Wipes", 1), HaveField("Installs", 2), HaveField("Installed", true)))
		Expect(machine("h2")()).To(And(HaveField("Wipes", 0), HaveField("Installs", 1), HaveField("PowerOffs", 0)))
		Expect(string(controller.Err.Contents())).NotTo(Or(ContainSubstring(gitea.Token), ContainSubstring(rig.Password)))
	})
})
