package adopt

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/yaml"
)

func live(apiVersion, kind, name, metadata, rest string) unstructured.Unstructured {
	var o unstructured.Unstructured
	text := "{apiVersion: " + apiVersion + ", kind: " + kind + ", metadata: {namespace: ns, uid: u, name: " + name + ", " + metadata + "}, " + rest + "}"
	if err := yaml.Unmarshal([]byte(text), &o); err != nil {
		panic(err)
	}
	return o
}

func host(name, metadata, spec string) unstructured.Unstructured {
	return live("metal3.io/v1alpha1", "BareMetalHost", name, metadata, "spec: {"+spec+"}, status: {poweredOn: true}")
}

func set(name, metadata, spec, records string) unstructured.Unstructured {
	return live("baremetal.openstack.org/v1beta1", "OpenStackBaremetalSet", name, metadata, "spec: {"+spec+"}, status: {baremetalHosts: {"+records+"}}")
}

func server(name, metadata, spec string) unstructured.Unstructured {
	return live("baremetal.openstack.org/v1beta1", "OpenStackProvisionServer", name, metadata, "spec: {"+spec+"}")
}

func owner(kind string) string {
	return "ownerReferences: [{apiVersion: v1, kind: " + kind + ", name: o, uid: o, controller: true}]"
}

func build(g Gomega, opts Options, objects ...unstructured.Unstructured) *Tree {
	if opts.Selector == nil {
		opts.Selector = labels.Everything()
	}
	tree, err := Build(objects, opts)
	g.Expect(err).NotTo(HaveOccurred())
	return tree
}

func manifests(tree *Tree) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(tree.Files)), func(name string) bool { return filepath.Base(name) == kustomizationFile })
}

func TestWhatAManifestKeeps(t *testing.T) {
	const claim = `online: true, consumerRef: {kind: OpenStackBaremetalSet, name: s}, image: {url: "http://i/x?sig=1"}, userData: {name: u}, automatedCleaningMode: disabled`
	for name, c := range map[string]struct {
		live           unstructured.Unstructured
		metadata, spec string
		warning        string
	}{
		"a free host's image, and fields that we do not know": {
			live: host("a", `finalizers: [f]`, `online: true, image: {url: "oci://r/os@sha256:1"}, architecture: x86_64, automatedCleaningMode: metadata, later: [1], raid: {hardwareRAIDVolumes: []}`),
			spec: `online: true, image: {url: "oci://r/os@sha256:1"}, later: [1], raid: {hardwareRAIDVolumes: []}`},
		"what is not a default": {
			live: host("a", ``, `architecture: aarch64, automatedCleaningMode: disabled, externallyProvisioned: false`),
			spec: `online: false, architecture: aarch64, automatedCleaningMode: disabled`},
		"nothing of a claim": {
			live:     host("a", `labels: {rack: r1, s-osbms-hostname: x, openstackbaremetalset.openstack.org/uid: u}, annotations: {metalsync.io/installation-token: t}`, claim),
			metadata: `labels: {rack: r1}`, spec: `online: false`},
		"nothing of Cluster API's claim": {
			live: host("a", `labels: {cluster.x-k8s.io/cluster-name: c}, `+owner("Metal3Machine"), `online: true, consumerRef: {kind: Metal3Machine, name: o}, metaData: {name: m}`),
			spec: `online: false`},
		"a claim and a mark that came from Git": {
			live:     host("a", `labels: {s-osbms-hostname: x}, annotations: {metalsync.io/declared: "consumerRef,baremetalhost.metal3.io/detached", baremetalhost.metal3.io/detached: ""}`, `online: true, consumerRef: {name: s}`),
			metadata: `labels: {s-osbms-hostname: x}, annotations: {baremetalhost.metal3.io/detached: ""}`, spec: `online: true, consumerRef: {name: s}`},
		"the power of a claimed host that cannot be switched off": {
			live: host("a", ``, claim+`, disablePowerOff: true`), spec: `online: true, disablePowerOff: true`},
		"the power of a claimed host that Metal3 did not install": {
			live: host("a", ``, claim+`, externallyProvisioned: true`), spec: `online: true, externallyProvisioned: true`},
		"no request": {
			live: host("a", `annotations: {reboot.metal3.io: "", inspect.metal3.io: "", baremetalhost.metal3.io/status: "{}", kubectl.kubernetes.io/last-applied-configuration: x}`, ``),
			spec: `online: false`},
		"disabled inspection, and the mark against pruning": {
			live:     host("a", `annotations: {inspect.metal3.io: disabled, kustomize.toolkit.fluxcd.io/prune: disabled, reboot.metal3.io/fence: ""}`, ``),
			metadata: `annotations: {inspect.metal3.io: disabled, kustomize.toolkit.fluxcd.io/prune: disabled}`, spec: `online: false`,
			warning: "reboot.metal3.io/fence stays in the cluster"},
		"no label of Flux": {
			live: host("a", `labels: {kustomize.toolkit.fluxcd.io/name: k, kustomize.toolkit.fluxcd.io/namespace: n1}`, ``),
			spec: `online: false`, warning: "Flux Kustomization k applies them, and would delete them"},
		"no remark with a signed URL": {
			live: host("a", `annotations: {wiki: "https://w/?token=1"}`, `description: "see https://u:p@w/", bmc: {address: "ipmi://b?privilegelevel=OPERATOR", credentialsName: c}`),
			spec: `online: false, bmc: {address: "ipmi://b?privilegelevel=OPERATOR", credentialsName: c}`, warning: "spec.description holds a URL"},
		"a set's entries to the letter": {
			live: set("a", ``, `cloudUserName: cloud-admin, domainName: "", hardwareReqs: {cpuReqs: {countReq: {}}}, bmhLabelSelector: {spare: ""}, baremetalHosts: {x: {}, z: {ctlplaneGateway: ""}}`, ``),
			spec: `bmhLabelSelector: {spare: ""}, baremetalHosts: {x: {}, z: {ctlplaneGateway: ""}}`, warning: "an entry has no host yet"},
		"entries that are all empty": {
			live: set("a", ``, `networkData: {name: net}, baremetalHosts: {x: {}}`, `x: {bmhRef: h}`),
			spec: `networkData: {name: net}, baremetalHosts: {x: {}}`, warning: "hosts that are not in this import"},
		"a server's port": {
			live: server("a", ``, `port: 6190, osImageDir: /usr/local/apache2/htdocs, preserveJobs: false, resources: {}`), spec: `port: 6190`},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			tree := build(g, Options{}, c.live)
			g.Expect(tree.Files[manifests(tree)[0]]).To(MatchYAML("{apiVersion: " + c.live.GetAPIVersion() + ", kind: " + c.live.GetKind() +
				", metadata: {name: a, " + c.metadata + "}, spec: {" + c.spec + "}}"))
			if c.warning == "" {
				g.Expect(tree.Warnings).To(BeEmpty())
			} else {
				g.Expect(tree.Warnings).To(ContainElement(ContainSubstring(c.warning)))
			}
		})
	}
}

func TestWhatIsLeftOutWhole(t *testing.T) {
	for _, c := range []struct {
		live    unstructured.Unstructured
		warning string
	}{
		{host("a", ``, `bmc: {address: "root:hunter2@192.0.2.1"}`), "spec.bmc holds a URL with credentials"},
		{host("a", ``, `bmc: {address: "redfish://b/1?password=hunter2"}`), "detach the host"},
		{host("a", ``, `image: {url: "https://i/os", checksum: "https://i/sum?sig=hunter2"}`), "a new image URL wipes"},
		{set("a", ``, `osContainerImageUrl: "https://u:hunter2@i/os"`, ``), "spec.osContainerImageUrl holds"},
		{set("a", owner("OpenStackDataPlaneNodeSet"), ``, ``), "OpenStackDataPlaneNodeSet objects own"},
		{host("a", owner("ClusterInstance"), ``), "ClusterInstance objects own"},
		{host("a", `deletionTimestamp: "2026-01-01T00:00:00Z"`, ``), "being deleted"},
	} {
		g := NewWithT(t)
		tree := build(g, Options{}, c.live, server("generated", owner("OpenStackBaremetalSet"), ``))
		g.Expect(tree.Files).To(BeEmpty())
		g.Expect(tree.Warnings).To(ConsistOf(And(ContainSubstring(c.warning), ContainSubstring("ns/a"), Not(ContainSubstring("hunter2")))))
	}
}

func TestSelectsPinsAndListsSecrets(t *testing.T) {
	g := NewWithT(t)
	const claimed = `consumerRef: {kind: OpenStackBaremetalSet, namespace: ns, name: s}, userData: {name: generated}`
	tree := build(g, Options{Selector: labels.SelectorFromSet(labels.Set{"site": "a"}), Pin: true},
		host("h", `labels: {site: a, s-osbms-hostname: x}`, claimed+`, bmc: {credentialsName: bmc}`),
		host("other", `labels: {s-osbms-hostname: gone}`, claimed+`, bmc: {credentialsName: other}`),
		set("s", `labels: {site: a}`, `bmhNamespace: ns, provisionServerName: named, deploymentSSHSecret: key, baremetalHosts: {x: {userData: {name: own}}, z: {}}`,
			`x: {bmhRef: h}, z: {bmhRef: unassigned}`),
		server("named", ``, ``), server("unnamed", ``, ``))
	g.Expect(manifests(tree)).To(Equal([]string{"ns/hosts/h.yaml", "ns/servers/named.yaml", "ns/sets/s.yaml"}))
	g.Expect(strings.Count(string(tree.Files["ns/sets/s.yaml"]), "bmhRef")).To(Equal(1))
	g.Expect(string(tree.Files["ns/sets/s.yaml"])).To(ContainSubstring("x:\n      bmhRef: h\n"))
	g.Expect(tree.Secrets).To(HaveExactElements(HaveField("Name", "bmc"), HaveField("Name", "key"), HaveField("Name", "own")))
	g.Expect(tree.Warnings).To(ConsistOf(ContainSubstring("no host yet"), ContainSubstring("whose entry is gone")))
}

func TestKustomizeReadsBackEveryNameAndText(t *testing.T) {
	g := NewWithT(t)
	objects := []unstructured.Unstructured{
		host("kustomization", ``, ``), host("a", ``, ``), host(`"123"`, `labels: {rack: a.yaml}`, ``),
		host("b", `labels: {rack: R1}`, ``), host("c", `labels: {rack: r1}`, ``), host("d", `labels: {rack: Kustomization}`, ``),
	}
	texts := map[string]string{}
	for i, text := range []string{"no", "y", "~", "", "12:34:56:12:34:56", "0o7", "1e3", "2026-01-01", "a: b\n- c\n", "\n x", "a\n---\nb", " #x", "é😀\u2028"} {
		texts[string(rune('a'+i))] = text
	}
	objects[0].SetAnnotations(texts)
	tree, dir := build(g, Options{GroupBy: "rack"}, objects...), filepath.Join(t.TempDir(), "new", "site")
	g.Expect(manifests(tree)).To(ContainElements("ns/hosts/a.yaml", "ns/hosts/r1/b.yaml", "ns/hosts/r1/c.yaml"))
	g.Expect(tree.Write(dir)).To(Succeed())
	built, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(filesys.MakeFsOnDisk(), dir)
	g.Expect(err).NotTo(HaveOccurred())
	got := map[string]map[string]string{}
	for _, resource := range built.Resources() {
		data, err := resource.MarshalJSON()
		g.Expect(err).NotTo(HaveOccurred())
		var o unstructured.Unstructured
		g.Expect(o.UnmarshalJSON(data)).To(Succeed())
		got[o.GetNamespace()+"/"+o.GetName()] = o.GetAnnotations()
	}
	g.Expect(got).To(And(HaveLen(len(objects)), HaveKey("ns/123"), HaveKeyWithValue("ns/kustomization", texts)))
}

func TestWritesAllOrNothing(t *testing.T) {
	g := NewWithT(t)
	parent := t.TempDir()
	dir := filepath.Join(parent, "site")
	g.Expect(os.Mkdir(dir, 0o755)).To(Succeed())
	tooLong := build(g, Options{}, host("a", ``, ``), host(strings.Repeat("n", 253), ``, ``))
	g.Expect(tooLong.Write(dir)).NotTo(Succeed())
	g.Expect(os.ReadDir(parent)).To(HaveLen(1))
	g.Expect(os.ReadDir(dir)).To(BeEmpty())

	g.Expect(build(g, Options{}, host("a", ``, ``)).Write(dir + "/")).To(Succeed())
	for _, taken := range []string{dir, filepath.Join(dir, kustomizationFile)} {
		g.Expect(build(g, Options{}, host("b", ``, ``)).Write(taken)).To(MatchError(ContainSubstring("nothing is overwritten")))
	}
	g.Expect(filepath.Glob(dir + "/ns/hosts/?.yaml")).To(ConsistOf(HaveSuffix("a.yaml")))
}
