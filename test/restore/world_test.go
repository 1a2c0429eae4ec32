package restore_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/fluxcd/pkg/apis/meta"
	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/metalsync/metalsync/api/condition"
	"github.com/metalsync/metalsync/api/metalsync/v1alpha1"
	"github.com/metalsync/metalsync/internal/approval"
	"github.com/metalsync/metalsync/internal/fleet"
	"github.com/metalsync/metalsync/internal/gittest"
	"github.com/metalsync/metalsync/internal/inventory"
	"github.com/metalsync/metalsync/internal/sim"
	"github.com/metalsync/metalsync/internal/syncs"
	"github.com/metalsync/metalsync/test/internal/rig"
)

const (
	site = "site"
	// signedImage has a part that the status branch hides.
	signedImage = rig.Image + "?signature=marker-91d2"
)

// world is what survives the loss of a cluster.
type world struct {
	*gittest.Repo
	machines *sim.Machines
	clusters []*cluster
	tip      string
	// entries pins each entry of the set to a machine, and addresses numbers the entries.
	entries   map[string]string
	addresses map[string]int
}

func hostFile(name string, edits ...func(*rig.Host)) string {
	host := rig.Host{Namespace: site, Name: name}
	for _, edit := range edits {
		edit(&host)
	}
	return host.String()
}

func solo(h *rig.Host) {
	h.Online, h.Image, h.Annotations = true, signedImage, "example.com/owner: storage"
	h.Spec = "  rootDeviceHints: {deviceName: /dev/sda}\n"
}

func (w *world) setFile() string {
	text := rig.Set(site, "compute", nil) + "  baremetalHosts:\n"
	for _, hostname := range slices.Sorted(maps.Keys(w.entries)) {
		if w.addresses[hostname] == 0 {
			w.addresses[hostname] = len(w.addresses) + 1
		}
		text += fmt.Sprintf("    %s: {ctlPlaneIP: \"2001:db8::%x/64\", bmhLabelSelector: {machine: %s}}\n", hostname, w.addresses[hostname], w.entries[hostname])
	}
	return text
}

// push commits the files with the set as it is now, and has the cluster look.
func (w *world) push(c *cluster, files rig.Files, remove ...string) {
	GinkgoHelper()
	all := rig.Files{"fleet/set.yaml": w.setFile()}
	maps.Copy(all, files)
	w.tip = w.Push(all, remove...)
	c.request()
}

func (c *cluster) request() {
	GinkgoHelper()
	c.patch(&v1alpha1.GitSync{ObjectMeta: metav1.ObjectMeta{Namespace: syncKey.Namespace, Name: syncKey.Name}},
		fmt.Sprintf(`{"metadata":{"annotations":{%q:%q}}}`, meta.ReconcileRequestAnnotation, time.Now().Format(time.RFC3339Nano)))
}

func (w *world) consent(c *cluster, action fleet.Action, name string) rig.Files {
	GinkgoHelper()
	token := fleet.Token(c.hosts()[name])
	data, err := approval.Encode([]approval.Entry{{Machine: site + "/" + name, Token: token, Action: action}})
	Expect(err).NotTo(HaveOccurred())
	return rig.Files{approval.Dir("fleet") + "/" + token + ".yaml": string(data)}
}

// create puts the documents of a file into the cluster, past Git.
func (c *cluster) create(documents ...string) {
	GinkgoHelper()
	for _, document := range documents {
		o := &unstructured.Unstructured{}
		Expect(yaml.Unmarshal([]byte(document), o)).To(Succeed())
		Eventually(func() error { return client.IgnoreAlreadyExists(c.Client.Create(ctx, o)) }).Should(Succeed())
	}
}

// outside is the BMC Secret and the host that Git does not describe.
func outside() []string {
	return strings.Split(hostFile("outside"), "---\n")
}

func (w *world) restoreArgs(more ...string) []string {
	return append([]string{"restore", "--url", w.URL}, more...)
}

func (w *world) recorded(name string) string {
	content, _ := w.ReadFile(syncs.DefaultStatusBranch, syncKey.String()+"/"+name)
	return content
}

func (w *world) expectApplied(c *cluster) {
	GinkgoHelper()
	Eventually(c.ready).Should(HaveField("Message", HavePrefix("Applied main@sha1:"+w.tip)))
}

// expectAtRest waits until the tip is applied, Metal3 manages each host that is not doubtful, and the set is ready.
func (w *world) expectAtRest(c *cluster) {
	GinkgoHelper()
	w.expectApplied(c)
	Eventually(func(g Gomega) {
		for name, host := range c.hosts() {
			if !fleet.Doubtful(host) {
				g.Expect(host.Status).To(And(HaveField("Provisioning.ID", Not(BeEmpty())), HaveField("ErrorType", BeEmpty()),
					HaveField("Provisioning.State", BeElementOf(metal3.StateProvisioned, metal3.StateAvailable))), name)
				g.Expect(host.Status.Provisioning.State == metal3.StateProvisioned).To(Equal(fleet.Deploys(&host.Spec)), name)
				g.Expect(fleet.Token(host) != "").To(Equal(fleet.InUse(host)), name)
			}
		}
		set := c.set()
		g.Expect(set.Status.Conditions.IsTrue(condition.Ready)).To(BeTrue(), "%v", set.Status.Conditions)
		g.Expect(set.Status.BaremetalHosts).To(HaveLen(len(w.entries)))
	}).Should(Succeed())
}

// expectRecorded waits until the status branch is level with the cluster.
func (w *world) expectRecorded(c *cluster) {
	GinkgoHelper()
	w.expectAtRest(c)
	Eventually(func(g Gomega) {
		w.Git("fetch", "origin", syncs.DefaultStatusBranch)
		dir := GinkgoT().TempDir()
		w.Git("--work-tree", dir, "restore", "--source", "FETCH_HEAD", "--worktree", syncKey.Namespace)
		folder, err := inventory.ReadFolder(os.DirFS(dir), syncKey)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(folder.Status.AppliedRevision).To(HaveSuffix(w.tip))
		g.Expect(folder.Sets).To(ConsistOf(HaveField("Hosts", c.set().Status.BaremetalHosts)))
		hosts := c.hosts()
		g.Expect(folder.Hosts).To(HaveLen(len(hosts)))
		for _, record := range folder.Hosts {
			live, _ := yaml.Marshal(inventory.RecordHost(hosts[record.Name]))
			g.Expect(os.ReadFile(filepath.Join(dir, syncKey.String(), "hosts", site, record.Name+".yaml"))).To(MatchYAML(live))
		}
	}).WithPolling(time.Second).Should(Succeed())
}

// editStatusBranch commits to the status branch as a person would.
func (w *world) editStatusBranch(file string, edit func(old string) string) {
	GinkgoHelper()
	w.Git("fetch", "origin", syncs.DefaultStatusBranch)
	w.Git("checkout", "--detach", "FETCH_HEAD")
	name := filepath.Join(w.Dir, syncKey.String(), file)
	old, err := os.ReadFile(name)
	Expect(err).NotTo(HaveOccurred())
	Expect(os.WriteFile(name, []byte(edit(string(old))), 0o600)).To(Succeed())
	w.Git("commit", "-am", "Edit")
	w.Git("push", "origin", "HEAD:refs/heads/"+syncs.DefaultStatusBranch)
	w.Git("checkout", "main")
}

func (w *world) machine(name string) func() sim.Machine {
	return func() sim.Machine { return w.machines.Get(rig.MAC(site, name)) }
}
