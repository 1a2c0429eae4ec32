package e2e_test

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"
	appsv1 "k8s.io/api/apps/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/metalsync/metalsync/internal/gittest"
	"github.com/metalsync/metalsync/internal/testenv"
	"github.com/metalsync/metalsync/test/internal/rig"
)

var fleetSize = flag.Int("hosts", 40, "hosts in the reference fleet, a multiple of 40")

func emptyCluster() *testenv.Env {
	GinkgoHelper()
	env, err := testenv.Start(testenv.Options{NoCRDs: true})
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(env.Stop)
	GinkgoT().Setenv("KUBECONFIG", env.Kubeconfig)
	return env
}

// shippedAccount returns the path of a kubeconfig with only the rights of the installed controller.
func shippedAccount(env *testenv.Env, dir string) string {
	GinkgoHelper()
	config, err := clientcmd.LoadFromFile(env.Kubeconfig)
	Expect(err).NotTo(HaveOccurred())
	for _, user := range config.AuthInfos {
		user.Impersonate = "system:serviceaccount:metalsync-system:metalsync"
	}
	Expect(clientcmd.WriteToFile(*config, filepath.Join(dir, "account"))).To(Succeed())
	return filepath.Join(dir, "account")
}

var _ = Describe("In a cluster", func() {
	It("provisions the reference fleet with the shipped RBAC, and Metal3 installed last", func() {
		fleetgen := rig.Shared("bench", "fleetgen")
		if _, err := exec.LookPath("python3"); err != nil {
			Skip("the reference fleet's generator needs python3")
		}
		env, dir, repo := emptyCluster(), GinkgoT().TempDir(), gittest.New(GinkgoT())
		Expect(exec.Command("python3", fleetgen, repo.Dir, "--hosts", strconv.Itoa(*fleetSize), "--sets").Run()).To(Succeed())
		repo.Push(nil)

		Expect(rig.Run(dir, "install")).To(gexec.Exit(0))
		controller := rig.Start(dir, "run", "--kubeconfig", shippedAccount(env, dir), "--url", repo.URL, "--interval", "1s")
		Eventually(output(dir, "status")).Should(ContainSubstring("serves no kind BareMetalHost"))

		rig.Start(dir, "sim", "--state", "machines", "--admission")
		claimed := *fleetSize * 3 / 4
		totals := func(provisioned int) string {
			return fmt.Sprintf(`Healthy +True \(Succeeded\): %d available, %d provisioned`, *fleetSize-provisioned, provisioned)
		}
		Eventually(output(dir, "status"), 3*rig.Patience, "2s").Should(MatchRegexp(totals(claimed)))

		set, err := os.ReadFile(filepath.Join(repo.Dir, "racks/r000/set.yaml"))
		Expect(err).NotTo(HaveOccurred())
		repo.Push(rig.Files{"racks/r000/set.yaml": string(set) + "    extra:\n      ctlPlaneIP: 198.19.200.1/16\n"})
		Eventually(output(dir, "status")).Should(MatchRegexp(totals(claimed + 1)))
		readme := func() string {
			text, _ := repo.ReadFile(statusBranch, "metalsync-system/fleet/README.md")
			return text
		}
		Eventually(readme).Should(And(MatchRegexp("`extra`.*`provisioned`"), Not(ContainSubstring("in progress"))))

		before, commits := versions(env.Client), repo.CommitCount(statusBranch)
		Consistently(func() int { return repo.CommitCount(statusBranch) }, *idle, "1s").Should(Equal(commits))
		Expect(versions(env.Client)).To(Equal(before))
		Expect(machinesIn(filepath.Join(dir, "machines"))).To(HaveEach(HaveField("Wipes", 0)))
		Expect(controller.Terminate().Wait(rig.Patience)).To(gexec.Exit(0))
		Expect(string(controller.Err.Contents())).NotTo(ContainSubstring("forbidden"))
	})

	It("goes on syncing under a role that knows no clusters", func() {
		env, dir, repo := emptyCluster(), GinkgoT().TempDir(), gittest.New(GinkgoT())
		repo.Push(rig.Files{"base.yaml": rig.Base("lab")})
		Expect(rig.Run(dir, "install")).To(gexec.Exit(0))
		role := &rbacv1.ClusterRole{}
		Expect(env.Client.Get(ctx, client.ObjectKey{Name: "metalsync"}, role)).To(Succeed())
		for i, rule := range role.Rules {
			if slices.ContainsFunc(rule.APIGroups, func(group string) bool {
				return group == "apiextensions.k8s.io" || group == "anywhere.eks.amazonaws.com" || strings.HasSuffix(group, "x-k8s.io")
			}) {
				role.Rules[i].Verbs = []string{"get"}
			}
		}
		Expect(env.Client.Update(ctx, role)).To(Succeed())

		controller := rig.Start(dir, "run", "--kubeconfig", shippedAccount(env, dir), "--url", repo.URL)
		Eventually(output(dir, "status")).Should(And(MatchRegexp(`Ready +True`), MatchRegexp(`WrittenBack +True`)))
		Expect(string(controller.Err.Contents())).To(And(ContainSubstring("clusters are neither built nor guarded"), Not(ContainSubstring("forbidden"))))
	})

	It("leaves another operator's CRD alone, and its controller off", func() {
		env, dir := emptyCluster(), GinkgoT().TempDir()
		Expect(filepath.Glob(filepath.Join(testenv.Root(), "config", "crd", "bases", "*"))).To(
			HaveLen(bytes.Count(rig.Run(dir, "install", "--export", "--crds-only").Out.Contents(), []byte("\nkind: "))))
		Expect(rig.Run(dir, "install", "--crds-only")).To(gexec.Exit(0))
		crd := &apiextensionsv1.CustomResourceDefinition{}
		crd.Name = "openstackbaremetalsets.baremetal.openstack.org"
		Expect(env.Client.Patch(ctx, crd, client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"labels":null}}`)))).To(Succeed())

		Expect(rig.Run(dir, "install", "--image", "registry.example/metalsync:1").Err).To(gbytes.Say("another operator installed " + crd.Name))
		var deployment appsv1.Deployment
		Expect(env.Client.Get(ctx, client.ObjectKey{Namespace: "metalsync-system", Name: "metalsync"}, &deployment)).To(Succeed())
		Expect(deployment.Spec.Template.Spec.Containers[0].Image).To(Equal("registry.example/metalsync:1"))

		controller := rig.Start(dir, "run")
		Eventually(controller.Err).Should(gbytes.Say("its controller is off.*controller=baremetalset"))
		Expect(env.Client.Get(ctx, client.ObjectKeyFromObject(crd), crd)).To(Succeed())
		Expect(crd.Labels).To(BeEmpty())
	})
})
