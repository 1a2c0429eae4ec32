package integration_test

import (
	"encoding/json"
	"strings"

	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/metalsync/metalsync/test/internal/rig"
)

var _ = Describe("The inventory", Label("daily"), func() {
	It("lists the same from the cluster and from a clone, and follows a machine to its end", func() {
		s := startNightSite(func(*site) rig.Files { return rig.Files{} })
		live := func(args ...string) string {
			stdout, _ := typed(s.Dir, 0, append([]string{"hosts", "-n", s.ns, "--kubeconfig", env.Kubeconfig}, args...)...)
			return stdout
		}
		offline := func(args ...string) string {
			s.Git("fetch", "--quiet")
			stdout, both := typed(s.Dir, 0, append([]string{"hosts", "--offline"}, args...)...)
			Expect(both).To(ContainSubstring("Read from origin/metalsync/status at "))
			return stdout
		}
		next := func(entries map[string]string) rig.Files {
			return rig.Files{"fleet/set.yaml": strings.Replace(rig.Set(s.ns, "web", entries), rig.Image, rig.Image+"-next", 1)}
		}
		s.push(next(map[string]string{"web-0": "a", "web-1": "b"}))
		s.hostCommand(0, "maintenance", "web-1")
		Eventually(s.recorded("sets/" + s.ns + "/web.yaml")).Should(ContainSubstring("outdated:"))
		Eventually(s.recorded("hosts/" + s.ns + "/b.yaml")).Should(ContainSubstring("metalsync.io/maintenance"))
		for _, format := range []string{"text", "json", "csv", "ansible"} {
			Expect(offline("-o", format)).To(Equal(live("-o", format)))
		}
		Expect(live("--set", "web", "--state", "maintenance")).To(MatchRegexp(`^NAMESPACE.*\n\S+ +b +provisioned +on .* web-1 .* verified +outdated,maintenance\n$`))
		Expect(offline("-l", "machine=a", "-o", "ansible")).To(And(ContainSubstring(`"web-0":`), ContainSubstring(`ansible_user: "cloud-admin"`), Not(ContainSubstring("web-1"))))

		By("releasing, renaming and retiring a machine")
		s.push(next(map[string]string{"web-1": "b"}))
		s.push(s.consent())
		Eventually(s.recorded("hosts/" + s.ns + "/a.yaml")).Should(And(ContainSubstring("state: available"), Not(ContainSubstring("claim:"))))
		s.push(rig.Files{"fleet/a.yaml": s.host("z", func(h *rig.Host) { h.Machine = "a" })})
		Eventually(s.recorded("hosts/" + s.ns + "/z.yaml")).Should(ContainSubstring("state: " + string(metal3.StateAvailable)))
		s.push(nil, "fleet/a.yaml")
		Eventually(s.recorded("hosts/" + s.ns + "/z.yaml")).Should(BeEmpty())
		Expect(offline()).NotTo(ContainSubstring("retired"))
		Expect(live("--gone", "--state", "retired")).To(MatchRegexp(`\n\S+ +z +retired `))
		for _, name := range []string{"z", "a", "web-0"} {
			stdout, _ := typed(s.Dir, 0, "host", "history", name, "-o", "json")
			var events []struct{ Event string }
			Expect(json.Unmarshal([]byte(stdout), &events)).To(Succeed())
			var story []string
			for _, e := range events {
				story = append(story, e.Event)
			}
			Expect(strings.Join(story, " ")).To(MatchRegexp(`^registered .*claimed .*installed .*released .*renamed .*retired$`))
		}
		Expect(s.harm("a", "b", "own")()).To(Equal("a:1/1/0 b:0/1/0 own:0/1/0"))
	})
})
