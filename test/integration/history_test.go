package integration_test

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/apis/meta"
	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/metalsync/metalsync/api/metalsync/v1alpha1"
	"github.com/metalsync/metalsync/internal/fleet"
	"github.com/metalsync/metalsync/internal/inventory"
	"github.com/metalsync/metalsync/test/internal/rig"
)

var histories = flag.Int("histories", 2, "number of random histories to play, with seeds from 1")

var _ = Describe("Random histories", func() {
	for seed := range uint64(*histories) {
		It(fmt.Sprintf("destroy exactly what was approved, as planned offline (seed %d)", seed+1), func() {
			h := &history{site: newSite(), random: rand.New(rand.NewPCG(seed+1, 0)), harm: map[string]harm{}}
			h.now = newModel()
			h.writeTree()
			h.tip = h.Push(nil)
			h.start()
			h.settle()
			for _, i := range h.random.Perm(len(changes)) {
				By(changes[i].name)
				if changes[i].edit(h); h.now.broken || !h.now.equal(h.applied) || changes[i].name == "force push" {
					h.play()
				}
			}
			Expect(h.harm).NotTo(BeEmpty(), "this history approved nothing, so it shows nothing")
		})
	}
})

// model is what the repository says.
type model struct {
	hosts   map[string]modelHost // by machine
	entries map[string]string    // hostname to machine
	noSet   bool
	broken  bool
}

type modelHost struct {
	name, folder, image, description string
	online                           bool
}

func newModel() model {
	m := model{hosts: map[string]modelHost{}, entries: map[string]string{}}
	for i := range 8 {
		machine := fmt.Sprint("m", i)
		host := modelHost{name: machine, folder: fmt.Sprint("rack", i%4)}
		if i < 4 {
			m.entries[fmt.Sprint("n", i)] = machine
		} else if i < 7 {
			host.image, host.online = rig.Image, true
		}
		m.hosts[machine] = host
	}
	return m
}

func (m model) clone() model {
	m.hosts, m.entries = maps.Clone(m.hosts), maps.Clone(m.entries)
	return m
}

func (m model) equal(other model) bool {
	return maps.Equal(m.hosts, other.hosts) && maps.Equal(m.entries, other.entries) && m.noSet == other.noSet
}

func (m model) claims(machine string) bool {
	return !m.noSet && slices.Contains(slices.Collect(maps.Values(m.entries)), machine)
}

// harm is what has been approved for a machine.
type harm struct {
	wipes     int
	mayBeOff  bool
	forgotten bool
}

type history struct {
	*site
	random *rand.Rand
	serial int

	now, applied model
	appliedAt    string
	// past lists the commits applied before, for reverts and force pushes.
	past []pastCommit
	harm map[string]harm
}

type pastCommit struct {
	hash  string
	model model
}

var changes = []struct {
	name string
	edit func(*history)
}{
	{"edit a description", func(h *history) { h.editHost(anyHost, func(m *modelHost) { m.description = h.fresh("d") }) }},
	{"move a file", func(h *history) { h.editHost(anyHost, func(m *modelHost) { m.folder = h.fresh("rack") }) }},
	{"rename a host", func(h *history) { h.editHost(anyHost, func(m *modelHost) { m.name = h.fresh("h") }) }},
	{"change an image", func(h *history) {
		h.editHost(hasImage, func(m *modelHost) { m.image, m.online = h.fresh(rig.Image), true })
	}},
	{"drop an image", func(h *history) { h.editHost(hasImage, func(m *modelHost) { m.image = "" }) }},
	{"power off", func(h *history) { h.editHost(hasImage, func(m *modelHost) { m.online = false }) }},
	{"add a host", func(h *history) {
		machine := h.fresh("x")
		h.now.hosts[machine], h.now.entries[h.fresh("e")] = modelHost{name: machine, folder: "rack0"}, machine
	}},
	{"remove a host", func(h *history) { delete(h.now.hosts, pick(h, h.now.hosts)) }},
	{"remove an entry", func(h *history) { delete(h.now.entries, pick(h, h.now.entries)) }},
	{"remove an entry and its host", func(h *history) {
		entry := pick(h, h.now.entries)
		delete(h.now.hosts, h.now.entries[entry])
		delete(h.now.entries, entry)
	}},
	{"rename an entry", func(h *history) {
		if entry := pick(h, h.now.entries); entry != "" {
			h.now.entries[h.fresh("e")] = h.now.entries[entry]
			delete(h.now.entries, entry)
		}
	}},
	{"remove the set", func(h *history) { h.now.noSet = true }},
	{"empty a folder", func(h *history) {
		folder := h.now.hosts[pick(h, h.now.hosts)].folder
		maps.DeleteFunc(h.now.hosts, func(_ string, m modelHost) bool { return m.folder == folder })
	}},
	{"break a file", func(h *history) {
		h.now.broken = true
		delete(h.now.hosts, pick(h, h.now.hosts))
	}},
	{"revert", func(h *history) { h.now = h.past[h.random.IntN(len(h.past))].model.clone() }},
	{"force push", func(h *history) {
		// The approvals of that time come back with it.
		old := h.past[h.random.IntN(len(h.past))]
		h.Git("reset", "--hard", old.hash)
		h.now = old.model.clone()
	}},
}

func anyHost(modelHost) bool    { return true }
func hasImage(m modelHost) bool { return m.image != "" }

func (h *history) fresh(prefix string) string {
	h.serial++
	return fmt.Sprint(prefix, "0", h.serial)
}

func pick[V any](h *history, from map[string]V) string {
	if len(from) == 0 {
		return ""
	}
	return slices.Sorted(maps.Keys(from))[h.random.IntN(len(from))]
}

func (h *history) editHost(fits func(modelHost) bool, edit func(*modelHost)) {
	candidates := maps.Clone(h.now.hosts)
	maps.DeleteFunc(candidates, func(_ string, m modelHost) bool { return !fits(m) })
	if machine := pick(h, candidates); machine != "" {
		host := h.now.hosts[machine]
		edit(&host)
		h.now.hosts[machine] = host
	}
}

func (h *history) writeTree() {
	root := filepath.Join(h.Dir, "fleet", "hosts")
	Expect(os.RemoveAll(root)).To(Succeed())
	files := rig.Files{}
	for machine, m := range h.now.hosts {
		files[m.folder+"/"+m.name+".yaml"] = rig.Host{
			Namespace: h.ns, Name: m.name, Machine: machine, Online: m.online, Image: m.image, Description: m.description,
		}.String()
	}
	if !h.now.noSet {
		files["set.yaml"] = rig.Set(h.ns, "set", h.now.entries)
	}
	if h.now.broken {
		files["broken.yaml"] = "kind: [BareMetalHost\n"
	}
	for name, content := range files {
		Expect(os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o700)).To(Succeed())
		Expect(os.WriteFile(filepath.Join(root, name), []byte(content), 0o600)).To(Succeed())
	}
}

func (h *history) forcePush() {
	h.Git("add", "--all")
	h.Git("commit", "--allow-empty", "--message", h.fresh("change "))
	h.Git("push", "--force", "origin", "HEAD:main")
	h.tip = h.Git("rev-parse", "HEAD")
	h.request()
}

// play plans the change offline, pushes it, and then approves it or takes it back.
func (h *history) play() {
	h.writeTree()
	h.Git("fetch", "origin")
	offline, exit := h.planOffline()
	h.forcePush()
	switch exit {
	case 1:
		h.expectNotReady(v1alpha1.InvalidCommitReason)
		h.takeBack()
	case 2:
		h.expectNotReady(v1alpha1.ApprovalRequiredReason)
		Eventually(h.get).Should(HaveField("Status.MissingApprovals", Equal(offline)))
		h.expectOnlyApprovedHarm()
		if h.random.IntN(3) == 0 {
			h.takeBack()
		} else {
			h.approve()
		}
	default:
		Expect(offline).To(BeEmpty(), "an old approval was taken for this change")
	}
	h.settle()
}

// planOffline returns the destructive steps of `metalsync plan`, approved or not, and its exit code.
func (h *history) planOffline() ([]v1alpha1.Approval, int) {
	session := rig.Run(h.Dir, "plan", "fleet", "-o", "json")
	Expect(session.ExitCode() == 1).To(Equal(h.now.broken))
	if h.now.broken {
		return nil, 1
	}
	var plan struct{ Steps []v1alpha1.Approval }
	Expect(json.Unmarshal(session.Out.Contents(), &plan)).To(Succeed())
	return slices.DeleteFunc(plan.Steps, func(a v1alpha1.Approval) bool { return a.Token == "" }), session.ExitCode()
}

func (h *history) takeBack() {
	h.Git("read-tree", "--reset", "-u", h.appliedAt)
	h.now = h.applied.clone()
	h.forcePush()
}

func (h *history) approve() {
	// Forgetting is refused unless every machine leaves Git with its entry; then it is a wipe.
	if h.random.IntN(2) == 0 || rig.Run(h.Dir, "approve", "fleet", "--forget").ExitCode() != 0 {
		Expect(rig.Run(h.Dir, "approve", "fleet").ExitCode()).To(BeZero())
	}
	steps, exit := h.planOffline()
	if exit == 2 {
		Expect(rig.Run(h.Dir, "approve", "fleet").ExitCode()).To(BeZero())
		steps, _ = h.planOffline()
	}
	for _, step := range steps {
		if step.Action == "prune" {
			continue
		}
		machine := h.machineOf(strings.TrimPrefix(step.Machine, h.ns+"/"))
		harm := h.harm[machine]
		harm.forgotten = step.Action == string(fleet.Forget)
		harm.mayBeOff = harm.mayBeOff || !harm.forgotten
		if step.Action == string(fleet.Wipe) || step.Action == string(fleet.Reinstall) {
			harm.wipes++
		}
		h.harm[machine] = harm
	}
	h.forcePush()
}

func (h *history) machineOf(name string) string {
	for _, commit := range h.past {
		for machine, host := range commit.model.hosts {
			if host.name == name {
				return machine
			}
		}
	}
	Fail("no machine has been called " + name)
	return ""
}

// settle waits until the cluster is as the model says, and the status branch says so too.
func (h *history) settle() {
	GinkgoHelper()
	h.expectApplied()
	Eventually(func(g Gomega) {
		g.Expect(h.condition(meta.ReadyCondition)().Message).To(HaveSuffix(h.tip))
		var live metal3.BareMetalHostList
		g.Expect(env.Client.List(ctx, &live, client.InNamespace(h.ns))).To(Succeed())
		g.Expect(live.Items).To(HaveLen(len(h.now.hosts)))
		for i := range live.Items {
			h.expectSettled(g, &live.Items[i])
		}
		g.Expect(h.recorded("status.yaml")()).To(ContainSubstring("appliedRevision: main@sha1:" + h.tip))
		g.Expect(h.recorded("README.md")()).To(ContainSubstring("| Total | %d |", len(h.now.hosts)))
		g.Expect(h.recorded("sets/"+h.ns+"/set.yaml")() == "").To(Equal(h.now.noSet))
	}).Should(Succeed())
	h.applied, h.appliedAt = h.now.clone(), h.tip
	h.past = append(h.past, pastCommit{h.tip, h.applied})
	h.expectOnlyApprovedHarm()
}

func (h *history) expectSettled(g Gomega, host *metal3.BareMetalHost) {
	machine := host.Labels["machine"]
	want, claim := h.now.hosts[machine], cmp.Or(host.Labels[fleet.HostnameLabel("set")], "none")
	g.Expect(host.Name).To(Equal(want.name))
	g.Expect(h.now.entries[claim] == machine && !h.now.noSet).To(Equal(h.now.claims(machine)))
	g.Expect(host.Spec.ConsumerRef != nil).To(Equal(h.now.claims(machine)))
	g.Expect(fleet.Assess(fleet.Fleet{Hosts: map[client.ObjectKey]*metal3.BareMetalHost{{}: host}}).Busy).To(BeEmpty())
	g.Expect(fleet.Token(host) != "").To(Equal(fleet.InUse(host)))
	if fleet.Installed(host) {
		g.Expect(host.Status.Provisioning.Image.URL).To(Equal(fleet.ImageURL(&host.Spec)))
		g.Expect(host.Status.PoweredOn).To(Equal(host.Spec.Online))
	}
	record, err := yaml.Marshal(inventory.RecordHost(host))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(h.recorded("hosts/" + h.ns + "/" + host.Name + ".yaml")()).To(Equal(string(record)))
}

func (h *history) expectOnlyApprovedHarm() {
	GinkgoHelper()
	for _, commit := range h.past {
		for name := range commit.model.hosts {
			machine, approved := h.machine(name)(), h.harm[name]
			Expect(machine.Wipes+machine.Overwrites).To(Equal(approved.wipes), "wipes of %s", name)
			Expect(machine.PowerOffs == 0 || approved.mayBeOff).To(BeTrue(), "%s was powered off", name)
			Expect(machine.Installed || !approved.forgotten).To(BeTrue(), "%s was forgotten, and has lost its installation", name)
		}
	}
}
