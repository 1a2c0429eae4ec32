package restore

import (
	"fmt"
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"

	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/metalsync/metalsync/internal/apply"
	"github.com/metalsync/metalsync/internal/approval"
	"github.com/metalsync/metalsync/internal/fleet"
	"github.com/metalsync/metalsync/internal/inventory"
	"github.com/metalsync/metalsync/internal/manifest"
	"github.com/metalsync/metalsync/render"
)

var ourSync = types.NamespacedName{Namespace: "system", Name: "fleet"}

const (
	machine = "bootMACAddress: '52:54:00:00:00:01', bmc: {address: 'ipmi://a', credentialsName: bmc}"
	managed = "metalsync.io/sync-namespace: system, metalsync.io/sync-name: fleet"
	// claimedRecord is host a as entry e of set s, and soloRecord the same host with an image from Git.
	claimedRecord = "{namespace: ns, name: a, state: provisioned, token: told, poweredOn: true, image: {url: 'http://i:6191/x'}," +
		" labels: {" + managed + ", s-osbms-hostname: e}, annotations: {}, spec: {" + machine + ", online: true, image: {url: 'http://i:6191/x'}," +
		" consumerRef: {kind: OpenStackBaremetalSet, namespace: ns, name: s}}}"
	soloRecord = "{namespace: ns, name: a, state: provisioned, token: told, image: {url: 'http://***@i/x?***'}, labels: {" + managed + "}," +
		" annotations: {metalsync.io/declared: image}, spec: {" + machine + ", online: true, image: {url: 'http://***@i/x?***'}}}"
	signed = "online: true, image: {url: 'http://u:p@i/x?sig=1'}"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func parse[T any](text string) *T {
	value := new(T)
	return must(value, yaml.UnmarshalStrict([]byte(text), value))
}

func hostManifest(spec string) string {
	return "{apiVersion: metal3.io/v1alpha1, kind: BareMetalHost, metadata: {namespace: ns, name: a}, spec: {" + machine + ", " + spec + "}}"
}

func setManifest(entries ...string) string {
	for i, entry := range entries {
		entries[i] = fmt.Sprintf("%s: {ctlPlaneIP: 192.0.2.%d/24}", entry, i+1)
	}
	return "{apiVersion: baremetal.openstack.org/v1beta1, kind: OpenStackBaremetalSet, metadata: {namespace: ns, name: s}," +
		" spec: {bmhNamespace: ns, deploymentSSHSecret: key, baremetalHosts: {" + strings.Join(entries, ", ") + "}}}"
}

func manifests(documents ...string) *manifest.Manifests {
	var objects []*render.Object
	for _, document := range documents {
		o := parse[unstructured.Unstructured](document)
		objects = append(objects, &render.Object{APIVersion: o.GetAPIVersion(), Kind: o.GetKind(), Namespace: o.GetNamespace(), Name: o.GetName(), JSON: must(o.MarshalJSON())})
	}
	decoded, _ := new(manifest.Decoder).Decode(objects)
	return decoded
}

// level returns a sync whose records describe the tip.
func level(record string, documents ...string) *Source {
	s := &Source{Folder: &inventory.Folder{Sync: ourSync, Status: inventory.Status{Prune: true, AppliedRevision: "1", Settings: &inventory.Settings{}}}, Revision: "1", Tip: manifests(documents...)}
	s.Applied, s.Hosts = s.Tip, []*inventory.Host{parse[inventory.Host](record)}
	if len(s.Tip.Sets) > 0 {
		s.Sets = []*inventory.Set{parse[inventory.Set]("{namespace: ns, name: s, labels: {" + managed + "}, hosts: {e: {bmhRef: a}}}")}
	}
	return s
}

func claimed(edits ...string) *Source {
	return level(strings.NewReplacer(edits...).Replace(claimedRecord), hostManifest("online: false"), setManifest("e"))
}

func (s *Source) then(documents ...string) *Source {
	s.Revision, s.Tip = "2", manifests(documents...)
	return s
}

func (s *Source) with(edit func(*Source)) *Source {
	edit(s)
	return s
}

func build(s *Source) *Plan { return Build([]*Source{s}) }

func TestWhatIsDoubtful(t *testing.T) {
	approving := func(token string) func(*Source) {
		return func(s *Source) {
			s.Approvals = approval.Approvals{{Machine: "ns/a", Token: token, Action: fleet.Wipe}: ""}
		}
	}
	marked := func(annotation string) *Source { return claimed("annotations: {", "annotations: {"+annotation) }
	for name, tt := range map[string]struct {
		source *Source
		why    string
	}{
		"installed and claimed":           {claimed(), ""},
		"installed from a signed URL":     {level(soloRecord, hostManifest(signed)), ""},
		"another's approval":              {claimed().with(approving("tother")), ""},
		"left Git, and never pruned":      {claimed().then(setManifest("e")).with(func(s *Source) { s.Status.Prune = false }), ""},
		"off, as Git asks":                {level(strings.Replace(soloRecord, "online: true", "online: false", 1), hostManifest(strings.Replace(signed, "true", "false", 1))), ""},
		"being installed":                 {claimed("state: provisioned", "state: provisioning"), "it was provisioning"},
		"being deleted":                   {claimed("token:", "deleting: true, token:"), "on its way out"},
		"about to be reinstalled":         {claimed("true, image: {url: 'http://i:6191/x'}, labels", "true, image: {url: 'http://i/old'}, labels"), "not the one asked for"},
		"carrying consent":                {marked("metalsync.io/consent: 'wipe:told'"), "carried consent"},
		"in a wave":                       {marked("metalsync.io/reinstalling: x"), "being reinstalled"},
		"held off by an annotation":       {marked("reboot.metal3.io/fence: ''"), "switched off"},
		"doubtful since an older restore": {marked("metalsync.io/doubtful: as before"), "as before"},
		"switched off while claimed":      {claimed("online: true", "online: false"), "switched off"},
		"approved":                        {claimed().with(approving("told")), "an approval names"},
		"approved for a wave":             {claimed().with(approving("told.target")), "an approval names"},
		"its entry left":                  {claimed().then(hostManifest("online: false"), setManifest("f")), "entry e has left"},
		"its set left":                    {claimed().then(hostManifest("online: false")), "set ns/s has left"},
		"its host left":                   {claimed().then(setManifest("e")), "host has left"},
		"its signature changed":           {level(soloRecord, hostManifest(signed)).then(hostManifest(strings.Replace(signed, "sig=1", "sig=2", 1))), "image URL changes"},
		"its board changed":               {claimed().then(strings.Replace(hostManifest("online: false"), ":01", ":02", 1), setManifest("e")), "another boot MAC"},
		"missing before the loss":         {claimed("token:", "fate: missing, token:"), "no record"},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			host := build(tt.source).Hosts[0]
			g.Expect(host.Doubt()).To(ContainSubstring(tt.why))
			g.Expect(host.Doubt() != "").To(Equal(tt.why != ""), host.Doubt())
			g.Expect(fleet.Paused(host.BareMetalHost)).To(Equal(tt.why != ""))
			g.Expect(fleet.Token(host.BareMetalHost) == "told").To(Equal(tt.why == "" && !tt.source.behind()))
			g.Expect(host.Annotations).NotTo(HaveKey(fleet.ConsentAnnotation))
			g.Expect(fleet.InUse(host.BareMetalHost)).To(BeTrue())
		})
	}
}

func TestHiddenURLs(t *testing.T) {
	g := NewWithT(t)
	p := build(level(soloRecord, hostManifest(signed)))
	g.Expect(p.Hosts[0].Spec.Image.URL).To(And(Equal("http://u:p@i/x?sig=1"), Equal(p.Hosts[0].Status.Provisioning.Image.URL)))
	g.Expect(p.Warnings).To(BeEmpty())

	p = build(claimed("http://i:6191/x", "http://i/x?***"))
	g.Expect(p.Hosts[0].Spec.Image.URL).To(And(Equal("http://i/x?***"), Equal(p.Hosts[0].Status.Provisioning.Image.URL)))
	g.Expect(p.Hosts[0].Doubt()).To(BeEmpty())
	g.Expect(p.Warnings).To(ConsistOf(ContainSubstring("Git lacks the hidden part")))

	set := strings.Replace(setManifest("e"), "spec: {", "spec: {osImageDeploymentType: PassThrough, osContainerImageUrl: 'http://i/x?sig=1', ", 1)
	p = build(level(strings.ReplaceAll(claimedRecord, "http://i:6191/x", "http://i/x?***"), hostManifest("online: false"), set))
	g.Expect(p.Hosts[0].Spec.Image.URL).To(And(Equal("http://i/x?sig=1"), Equal(p.Hosts[0].Status.Provisioning.Image.URL)))
}

func TestAClaimsFieldsAreNotGits(t *testing.T) {
	g := NewWithT(t)
	parts := build(claimed()).Hosts[0].parts()
	g.Expect(mapAt(parts.Git, specPath)).To(And(HaveLen(2), HaveKey("bmc"), HaveKey("bootMACAddress")))
	g.Expect(mapAt(parts.Rest, specPath)).To(And(HaveLen(3), HaveKey("online"), HaveKey("image"), HaveKey("consumerRef")))
	g.Expect(parts.Rest.GetAnnotations()).To(HaveKey(fleet.TokenAnnotation))
	g.Expect(parts.whole(hostHold).GetAnnotations()).To(HaveKey(metal3.PausedAnnotation))

	parts = build(level(soloRecord, hostManifest(signed))).Hosts[0].parts()
	g.Expect(mapAt(parts.Git, specPath)).To(And(HaveKey("online"), HaveKey("image")))
	g.Expect(mapAt(parts.Rest, specPath)).To(BeEmpty())
}

func TestARebootFromGitIsNotRepeated(t *testing.T) {
	g := NewWithT(t)
	asking := strings.Replace(hostManifest("online: false"), "name: a}", "name: a, annotations: {reboot.metal3.io: ''}}", 1)
	host := build(claimed("annotations: {", "annotations: {reboot.metal3.io: ''").then(asking, setManifest("e"))).Hosts[0]
	g.Expect(host.Annotations).To(And(Not(HaveKey("reboot.metal3.io")), HaveKeyWithValue(fleet.RequestsAnnotation, fleet.RequestID("reboot.metal3.io", ""))))
}

func TestAHeldCommitIsNotApplied(t *testing.T) {
	g := NewWithT(t)
	s := claimed().then(hostManifest("online: false"), setManifest("f"))
	g.Expect(build(s).Sets[0].Typed.Spec.BaremetalHosts).To(And(HaveLen(1), HaveKey("f")))
	s.Status.Held = &inventory.Rejection{Revision: "2"}
	set := build(s).Sets[0]
	g.Expect(set.Typed.Spec.BaremetalHosts).To(And(HaveLen(1), HaveKey("e")))
	g.Expect(fleet.DoubtfulEntries(set.Rest)).To(Equal(map[string]bool{"f": true}))
}

func TestASuspendedSyncHasNotAppliedTheTip(t *testing.T) {
	g := NewWithT(t)
	s := claimed().then(hostManifest("online: false"), setManifest("e", "f"))
	s.Status.Suspended = true
	p := build(s)
	g.Expect(p.Sets[0].Typed.Spec.BaremetalHosts).To(And(HaveLen(1), HaveKey("e")))
	g.Expect(fleet.DoubtfulEntries(p.Sets[0].Rest)).To(Equal(map[string]bool{"f": true}))
	g.Expect(p.Warnings).To(ConsistOf(ContainSubstring("metalsync resume")))
}

func TestWarningsAboutASync(t *testing.T) {
	g := NewWithT(t)
	g.Expect(build(claimed().with(func(s *Source) { s.Status.Settings = nil })).Warnings).To(ConsistOf(ContainSubstring("without its settings")))
	s := claimed().with(func(s *Source) { s.Spec.ServiceAccountName = "tenant" })
	g.Expect(build(s).Warnings).To(BeEmpty())
	g.Expect(build(s.then(hostManifest("online: false"), setManifest("e"))).Warnings).To(ConsistOf(ContainSubstring("with your rights")))
}

func TestABoardReplacementIsCalledOff(t *testing.T) {
	for marks, detached := range map[string]bool{
		"metalsync.io/replacing: '', " + metal3.DetachedAnnotation + ": ''":                   false,
		"metalsync.io/replacing: '', " + metal3.PausedAnnotation + ": metalsync.io/replacing": false,
		"metalsync.io/replacing: detached, " + metal3.DetachedAnnotation + ": ''":             true,
	} {
		g := NewWithT(t)
		host := build(claimed("annotations: {", "operationalStatus: detached, annotations: {"+marks)).Hosts[0].BareMetalHost
		g.Expect(fleet.Doubtful(host)).To(BeTrue(), marks)
		Settlement{}.endDoubt(host)
		_, annotated := host.Annotations[metal3.DetachedAnnotation]
		g.Expect([]bool{fleet.Paused(host), annotated, fleet.Detached(host)}).To(Equal([]bool{false, detached, detached}), marks)
	}
}

func TestAManifestCannotCarryARestoresMarks(t *testing.T) {
	marks := "{metalsync.io/stood-down: x, metalsync.io/restoring: '', metalsync.io/doubtful: x, metalsync.io/doubtful-entries: e, kept: x}"
	for _, o := range manifests(
		"{apiVersion: metalsync.io/v1alpha1, kind: GitSync, metadata: {namespace: system, name: fleet, annotations: "+marks+"}}",
		strings.Replace(hostManifest("online: false"), "name: a}", "name: a, annotations: "+marks+"}", 1),
		strings.Replace(setManifest("e"), "name: s}", "name: s, annotations: "+marks+"}", 1),
	).Objects {
		NewWithT(t).Expect(apply.Form(o, true, ourSync).GetAnnotations()).To(Equal(map[string]string{"kept": "x"}), o.ID.String())
	}
}

func TestNeedsAndPorts(t *testing.T) {
	g := NewWithT(t)
	p := build(claimed().with(func(s *Source) {
		s.Spec = must(parse[inventory.Status]("{settings: {secretRef: {name: git}, decryption: {secretRef: {name: sops}}}}"), nil).Spec()
	}))
	g.Expect(p.Missing).To(ConsistOf(HaveField("Name", "bmc"), HaveField("Name", "key"), HaveField("Name", "git"), HaveField("For", HavePrefix("the decryption keys"))))
	server := p.Support[len(p.Support)-1].Rest
	g.Expect(server.GetName()).To(Equal("s-provisionserver"))
	g.Expect(mapAt(server, specPath)).To(HaveKeyWithValue("port", int64(6191)))
}

func folder(branch fstest.MapFS, name, status string, hosts ...string) {
	branch["system/"+name+"/status.yaml"] = &fstest.MapFile{Data: []byte("{formatVersion: 1, appliedRevision: 'main@sha1:1', " + status + "}")}
	for _, host := range hosts {
		branch["system/"+name+"/hosts/ns/"+host+".yaml"] = &fstest.MapFile{Data: []byte("{namespace: ns, name: " + host + "}")}
	}
}

func TestChoosingSyncs(t *testing.T) {
	branch := fstest.MapFS{}
	folder(branch, "hosts", "clusterID: lost, path: dc1/hosts", "a")
	folder(branch, "sets", "clusterID: lost, path: dc1/sets", "a")
	folder(branch, "other", "clusterID: living, path: dc10", "a")
	folder(branch, "staging", "clusterID: lost, path: dc1/x, settings: {ref: {branch: staging}}")
	for path, want := range map[string]string{"dc1": "hosts sets", "./dc10/": "other", "": "different clusters", "dc1/sets": "share host ns/a", "dc2": "records no sync"} {
		folders, err := (&Repository{Path: path}).choose(branch, "main", "new")
		var names []string
		for _, f := range folders {
			names = append(names, f.Sync.Name)
		}
		if err != nil {
			NewWithT(t).Expect(err).To(MatchError(ContainSubstring(want)), path)
		} else {
			NewWithT(t).Expect(strings.Join(names, " ")).To(Equal(want), path)
		}
	}
}

func TestTakeOverGuardsWhatMayHaveChanged(t *testing.T) {
	g := NewWithT(t)
	branch := fstest.MapFS{
		"system/fleet/tombstones/ns/b.1.yaml": {Data: []byte("namespace: ns\nname: b\nfate: forgotten\nstate: provisioned\ntoken: tspent\n")},
		"system/fleet/hosts/ns/a.yaml":        {Data: []byte("namespace: ns\nname: a\ntoken: tspent\n")},
	}
	folder(branch, "fleet", "clusterID: lost")
	s := claimed().then("{apiVersion: anywhere.eks.amazonaws.com/v1alpha1, kind: Cluster, metadata: {namespace: ns, name: prod}}")
	s.Approvals = approval.Approvals{{Token: "tspent"}: ""}
	p := build(s)
	g.Expect(p.Report().Missing).To(ContainElement(And(HaveField("Kind", "Cluster"), HaveField("Name", "prod"))))
	for name, data := range must(inventory.TakeOver(branch, "new", p.handovers())).Write {
		branch[name] = &fstest.MapFile{Data: data}
	}
	g.Expect(inventory.CheckOwner(branch, ourSync, "new")).To(Succeed())
	g.Expect(inventory.Successor(branch, ourSync, "lost")).To(Equal("new"))
	g.Expect(inventory.Successor(branch, ourSync, "bystander")).To(BeEmpty())
	recorded := must(inventory.WithAbsent(branch, fleet.Fleet{}))
	g.Expect(recorded.Absent).To(ConsistOf(WithTransform(fleet.Token, And(HavePrefix("t"), Not(Equal("tspent"))))))
	g.Expect(recorded.AbsentClusters).To(ConsistOf(HaveField("Key.Name", "prod")))
	g.Expect(fs.ReadFile(branch, "system/fleet/hosts/ns/a.yaml")).To(ContainSubstring("tspent"), "a second run must doubt the same hosts")
	g.Expect(must(inventory.TakeOver(branch, "new", p.handovers())).Write).To(BeEmpty())
}
