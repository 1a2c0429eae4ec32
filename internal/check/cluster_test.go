package check

import (
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	. "github.com/onsi/gomega"

	"github.com/metalsync/metalsync/internal/manifest"
	"github.com/metalsync/metalsync/internal/manifest/shape"
)

func anywhereObject(kind, name string, rest ...string) string {
	return object("anywhere.eks.amazonaws.com/v1alpha1", kind, name, rest...)
}

var dockerDatacenter = anywhereObject("DockerDatacenterConfig", "dc", "spec: {}")

// dockerCluster is valid, given dockerDatacenter. A line takes the place of the one with its key.
func dockerCluster(name string, spec ...string) string {
	lines := slices.DeleteFunc([]string{
		"kubernetesVersion: 1.30",
		"datacenterRef: {kind: DockerDatacenterConfig, name: dc}",
		"controlPlaneConfiguration: {count: 3}",
		"workerNodeGroupConfigurations: [{name: a}]",
		"clusterNetwork: {cniConfig: {cilium: {}}, pods: {cidrBlocks: [192.168.0.0/16]}, services: {cidrBlocks: [10.96.0.0/12]}}",
	}, func(line string) bool {
		key, _, _ := strings.Cut(strings.ToLower(line), ":")
		return slices.ContainsFunc(spec, func(given string) bool { return strings.HasPrefix(strings.ToLower(given), key+":") })
	})
	return anywhereObject("Cluster", name, "spec:", indented(append(lines, spec...)))
}

func docker(spec ...string) string { return dockerDatacenter + dockerCluster("prod", spec...) }

func inNamespace(namespace, objects string) string {
	return strings.ReplaceAll(objects, "metadata:\n", "metadata:\n  namespace: "+namespace+"\n")
}

func TestReadingClusterFiles(t *testing.T) {
	expectMarked(t, map[string]string{
		"valid": docker(),
		"stray fields": docker("controlPlaneConfiguration:", "  count: 3",
			"  certSan: [a.example] # warning unknown-field: did you mean certSans?",
			"  licenseToken: "+hidden+" # warning unknown-field: indent it to be under spec",
			"  colour: red # warning unknown-field: spec.controlPlaneConfiguration.colour is not a known field, and is dropped"),
		"a stray key hides no missing field": docker("controlPlaneConfiguration:",
			"  count: 3", "  upgradeRolloutStrategy:", "    type: RollingUpdate",
			"    rollingUpdate: # error schema: maxSurge is missing", "      maxSurg: 1 # warning unknown-field: did you mean maxSurge?"),
		"a value that is read as a key": docker("proxyConfiguration: {httpProxy: 'http://a:1', httpsProxy: 'http://a:1', me:" + hidden + "@a:1} # warning unknown-field: put a space"),
		"two spellings": docker("controlPlaneConfiguration:", "  count: 3", "  certSans: [a.example]",
			"  certSANs: [b.example] # error unknown-field: certSANs and certSans differ only in letter case"),
		"two spellings, neither exact": docker("controlPlaneConfiguration:", "  count: 3",
			"  certsans: [a.example] # error unknown-field: differ only in letter case", "  certSANs: [b.example]"),
		"the line of a key in another case": docker("WorkerNodeGroupConfigurations:", "- name: a",
			"  COUNT: many # error schema: spec.workerNodeGroupConfigurations.0.count is text, not a whole number"),
		"a number in quotes": docker(`controlPlaneConfiguration: {count: "3"} # error schema: write a whole number, with no quotes`),
		"a label that is a date": docker("controlPlaneConfiguration:", "  count: 3", "  labels:", "    a: 2024-01-02", "    b: 02.01.2024",
			"    example.com/c: 1/2/2024 # error invalid-field: labels.example.com/c"),
		"a stray key whose home is taken": docker("controlPlaneConfiguration:", "  count: 3",
			"  kubernetesVersion: 1.30 # warning unknown-field: remove it"),
		"wrong types": docker("licenseToken: ["+hidden+"] # error schema: is a list, not text",
			"machineHealthCheck:", "  nodeStartupTimeout: soon # error schema: is not a duration",
			"controlPlaneConfiguration: {count: 011} # error yaml-value: octal"),
		"a fraction that no quote could save": dockerDatacenter + dockerCluster("prod", "kubernetesVersion: 1.29 # error yaml-value: may have lost digits") + `-- kustomization.yaml --
resources: [a.yaml]
transformers:
- |
  {apiVersion: builtin, kind: PatchTransformer, metadata: {name: p}, target: {kind: Cluster},
   patch: '- {op: replace, path: /spec/kubernetesVersion, value: 1.30}'}
`,
		"switches that are not on": dockerDatacenter + strings.Replace(dockerCluster("prod"), "metadata:", `metadata:
  annotations:
    anywhere.eks.amazonaws.com/paused: "True" # warning ignored-field: write "true"
    anywhere.eks.amazonaws.com/pause: "true" # warning ignored-field: did you mean anywhere.eks.amazonaws.com/paused?
    anywhere.eks.amazonaws.com/skip-ip-check: true
    anywhere.eks.amazonaws.com/allow-delete-when-paused: "false"`, 1),
		"our own kinds": object("metalsync.io/v1alpha1", "VersionCatalog", "default", "spec:", "  releases:", "  - kubernetesVersion: 1.30",
			"    etcdTags: 3.5 # warning unknown-field: did you mean etcdTag?"),
	})
}

func TestWhatHasNoPlaceInGit(t *testing.T) {
	const record = "    metalsync.io/record: '{}' # error controller-owned"
	const consent = "metadata:\n  annotations:\n    metalsync.io/consent: a"
	expectMarked(t, map[string]string{
		"an unknown kind":    anywhereObject("Teapot # error mistyped-kind: Teapot is unknown in anywhere.eks.amazonaws.com", "a"),
		"a mistyped kind":    anywhereObject("Clustre # error mistyped-kind: did you mean Cluster?", "a"),
		"a kind in capitals": anywhereObject("CLUSTER # error mistyped-kind: did you mean Cluster?", "a"),
		"upgrades": anywhereObject("NodeUpgrade # error controller-owned", "a") + anywhereObject("ControlPlaneUpgrade # error controller-owned", "a") +
			anywhereObject("MachineDeploymentUpgrade # error controller-owned", "a"),
		"a record":          object("cluster.x-k8s.io/v1beta2", "Cluster", "a", "  annotations:", record),
		"consent":           dockerDatacenter + strings.Replace(dockerCluster("prod"), "metadata:", consent+" # error controller-owned: metalsync approve", 1),
		"the other Cluster": strings.Replace(object("cluster.x-k8s.io/v1beta2", "Cluster", "a", "spec: {paused: 1}"), "metadata:", consent, 1),
	})
}

func TestClusterRules(t *testing.T) {
	const oidcRef = "identityProviderRefs: [{kind: OIDCConfig, name: id}]"
	insecure := anywhereObject("OIDCConfig", "id", "spec:", "  clientId: a", "  issuerUrl: http://example.com # error invalid-field: https")
	expectMarked(t, map[string]string{
		"all faults at once": docker("ControlPlaneConfiguration:", "  Count: 2 # error invalid-field: spec.controlPlaneConfiguration.count",
			"workerNodeGroupConfigurations:", "- name: a", "- count: 1 # error invalid-field: spec.workerNodeGroupConfigurations.1.name"),
		"1.3 is not 1.30": docker("kubernetesVersion: 1.3 # error yaml-value: write \"1.30\"",
			"workerNodeGroupConfigurations:", "- kubernetesVersion: '1.3' # error yaml-value: is 1.3"),
		"a config of another version is not missing": dockerCluster("prod") + object("anywhere.eks.amazonaws.com/v1 # error mistyped-kind", "DockerDatacenterConfig", "dc"),
		"a config alone":           insecure,
		"a config of two clusters": insecure + docker(oidcRef) + dockerCluster("test", oidcRef),
		"a missing config":         docker(oidcRef + " # error missing-config: names OIDCConfig id"),
		"a config in another namespace": inNamespace("lab", dockerDatacenter) +
			dockerCluster("prod", "datacenterRef: {kind: DockerDatacenterConfig, name: dc} # error missing-config: metadata.namespace of the one in lab"),
		"an unreadable config is not missing": docker(oidcRef) +
			anywhereObject("OIDCConfig", "id", "spec:", "  issuerUrl: https://example.com", "  clientId: [a] # error schema: is a list"),
		"one name twice": inNamespace("a", docker()) + inNamespace("lab", dockerDatacenter+dockerCluster("prod # error cluster-clash")),
		"secrets": docker("licenseToken: "+hidden+" # warning ignored-field: spec.licenseToken", "proxyConfiguration:",
			"  httpProxy: me:"+hidden+"@proxy:99999 # error invalid-field", "  httpsProxy: http://me:"+hidden+"/@proxy # error invalid-field"),
		"the fork": dockerDatacenter + strings.Replace(dockerCluster("prod", "externalEtcdConfiguration: {count: 3}"),
			"v1alpha1", "v1alpha1 # warning cluster-api: fork of Cluster API", 1),
	})
}

func TestAClusterNeedsItsConfigsInItsOwnSync(t *testing.T) {
	files := tree("-- a/a.yaml --\n" + dockerCluster("prod") + "-- b/b.yaml --\n" + dockerDatacenter)
	NewWithT(t).Expect(lines(findingsOf(t, files, "a", "b"))).To(ConsistOf(And(
		HavePrefix("a/a.yaml:8 error missing-config"), ContainSubstring("DockerDatacenterConfig default/dc, which is in another sync"))))
}

func TestAClusterIsJudgedAgainOnlyWhenItsObjectsChange(t *testing.T) {
	g, files := NewWithT(t), tree(dockerCluster("prod", "controlPlaneConfiguration: {count: 2}"))
	var decoder manifest.Decoder
	var checker Checker
	var last *cluster
	judgedAgain := func(name, text string) bool {
		files[name] = &fstest.MapFile{Data: []byte(text)}
		sync := load(t, &decoder, files, ".")
		g.Expect(checker.Check(t.Context(), files, sync)).To(Equal(findingsOf(t, files, ".")), "a fresh checker disagrees")
		before := last
		last = checker.clusters.last[sync.Manifests.Clusters[0].ID]
		return last != before
	}
	g.Expect(judgedAgain("host.yaml", host("a"))).To(BeTrue())
	g.Expect(judgedAgain("host.yaml", host("b"))).To(BeFalse())
	g.Expect(judgedAgain("a.yaml", "# A new first line.\n"+string(files["a.yaml"].Data))).To(BeFalse())
	g.Expect(judgedAgain("dc.yaml", dockerDatacenter)).To(BeTrue())
	g.Expect(judgedAgain("other.yaml", dockerCluster("test"))).To(BeFalse())
	g.Expect(judgedAgain("catalog.yaml", object("metalsync.io/v1alpha1", "VersionCatalog", "default", "spec: {releases: []}"))).To(BeTrue())
	g.Expect(judgedAgain("a.yaml", dockerCluster("prod"))).To(BeTrue())
}

// A schema that does not load would leave its kind unjudged.
func TestEveryClusterKindHasASchema(t *testing.T) {
	g := NewWithT(t)
	kinds, err := builtIn()
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(shape.Kinds()).To(HaveLen(25))
	for kind := range shape.Kinds() {
		g.Expect(kinds[kind.GroupKind()].versions[kind.Version]()).NotTo(BeNil(), kind.Kind)
	}
}
