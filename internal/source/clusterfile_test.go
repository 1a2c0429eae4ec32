package source

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	. "github.com/onsi/gomega"

	anywhere "github.com/metalsync/metalsync/api/anywhere/v1alpha1"
	"github.com/metalsync/metalsync/internal/manifest"
	"github.com/metalsync/metalsync/internal/manifest/shape"
)

const clusterHead = "apiVersion: anywhere.eks.amazonaws.com/v1alpha1\nkind: Cluster\nmetadata: {name: prod}\n"

// files takes names and contents in turn.
func files(pairs ...string) fstest.MapFS {
	fsys := fstest.MapFS{}
	for i := 0; i < len(pairs); i += 2 {
		fsys[pairs[i]] = &fstest.MapFile{Data: []byte(pairs[i+1])}
	}
	return fsys
}

func firstObject(t *testing.T, loader *Loader, fsys fstest.MapFS) *manifest.Object {
	t.Helper()
	manifests, err := loader.Objects(t.Context(), fsys, ".")
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return manifests.Objects[0]
}

func TestAVersionKeepsItsDigits(t *testing.T) {
	const (
		spec  = "spec:\n  kubernetesVersion: @\n  workerNodeGroupConfigurations:\n  - {name: é, kubernetesVersion: @}\n"
		other = "- target: {kind: Cluster}\n  patch: '- {op: add, path: /spec/licenseToken, value: x}'\n"
		ops   = "- {op: replace, path: /spec/kubernetesVersion, value: @}\n- op: replace\n  path: /spec/workerNodeGroupConfigurations/0\n  value: {kubernetesVersion: @}\n"
		list  = "resources: [c.yaml]\n"
		k     = "kustomization.yaml"
	)
	cluster, old := clusterHead+spec, clusterHead+strings.ReplaceAll(spec, "@", "1.29")
	inline := "|\n    " + strings.ReplaceAll(cluster, "\n", "\n    ") + "\n"
	loader := newLoader(t)
	for name, tree := range map[string][]string{
		"a plain folder":      {"c.yaml", cluster},
		"CRLF and a BOM":      {"c.yaml", "\ufeff" + strings.ReplaceAll(cluster, "\n", "\r\n")},
		"CR and comments":     {"c.yaml", strings.ReplaceAll(cluster, "\n", " # 1.3 é \r")},
		"another letter case": {"c.yaml", strings.ReplaceAll(cluster, "kubernetesV", "KubernetesV")},
		"a JSON patch beside": {"c.yaml", cluster, k, list + "patches:\n" + other},
		"an anchor":           {"c.yaml", strings.Replace(strings.Replace(cluster, "@", "&v1 @", 1), "@}", "*v1}", 1), k, list + "patches:\n" + other},
		"a merge patch":       {"c.yaml", old, "p.yaml", cluster, k, list + "patches:\n- path: p.yaml\n" + other},
		"an inline merge":     {"c.yaml", old, k, list + "patches:\n- patch: " + inline + other},
		"a deprecated merge":  {"c.yaml", old, "p.yaml", cluster, k, list + "patchesStrategicMerge: [p.yaml]\npatches:\n" + other},
		"a JSON patch":        {"c.yaml", old, "p.yaml", ops, k, list + "patches: [{path: p.yaml, target: {kind: Clus.*}}]"},
		"a target by name":    {"c.yaml", old, "p.yaml", ops, k, list + "patches: [{path: p.yaml, target: {name: prod}}]"},
		"a deprecated patch":  {"c.yaml", old, "p.yaml", ops, k, list + "patchesJson6902: [{path: p.yaml, target: {kind: Cluster, name: prod}}]"},
		"a replacement": {
			"c.yaml", clusterHead + "spec: {workerNodeGroupConfigurations: [{kubernetesVersion: 1.29}]}",
			k, list + "configMapGenerator: [{name: v, literals: [v=@], options: {annotations: {config.kubernetes.io/local-config: 'true'}}}]\n" +
				"replacements:\n- source: {kind: ConfigMap, fieldPath: data.v}\n  targets:\n  - select: {kind: Cluster}\n    options: {create: true}\n" +
				"    fieldPaths: [spec.kubernetesVersion, spec.workerNodeGroupConfigurations.0.kubernetesVersion]",
		},
	} {
		for _, version := range []string{"1.30", "1.3"} {
			t.Run(name+" "+version, func(t *testing.T) {
				g, written := NewWithT(t), strings.Split(strings.ReplaceAll(strings.Join(tree, "\x00"), "@", version), "\x00")
				o := firstObject(t, loader, files(written...))
				g.Expect(strings.Count(string(o.Source.JSON), `Version":"`+version+`"`)).To(Equal(2), "%s", o.Source.JSON)
				spec := o.Config.(*anywhere.Cluster).Spec
				g.Expect(spec.KubernetesVersion).To(BeEquivalentTo(version))
				g.Expect(*spec.WorkerNodeGroupConfigurations[0].KubernetesVersion).To(BeEquivalentTo(version))
			})
		}
	}
}

func TestTextKeepsItsSpelling(t *testing.T) {
	loader := newLoader(t)
	for _, text := range []string{"443", "123456789012", "-1", "1.10", "0123", "1e3", "0x1F", "1_000", "+1", ".5", ".inf", "true", "True", "yes", "2024-01-02", "12345678901234567890123"} {
		o := firstObject(t, loader, files(
			"c.yaml", clusterHead+fmt.Sprintf("spec: {controlPlaneConfiguration: {labels: {a: %s}}}", text),
			"kustomization.yaml", "resources: [c.yaml]\npatches:\n- target: {kind: Cluster}\n  patch: |\n"+
				"    - {op: add, path: /spec/controlPlaneConfiguration/labels/b, value: "+text+"}"))
		NewWithT(t).Expect(o.Config.(*anywhere.Cluster).Spec.ControlPlaneConfiguration.Labels).To(Equal(map[string]string{"a": text, "b": text}))
	}
}

func TestOnlyTheTextFieldsOfClusterKindsAreQuoted(t *testing.T) {
	g, loader := NewWithT(t), newLoader(t)
	const spec = "spec: {kubernetesVersion: 1.30, registryMirrorConfiguration: {port: 443}, controlPlaneConfiguration: {kubeletConfiguration: {a: 1.10}}}"
	const rest = `"spec":{"controlPlaneConfiguration":{"kubeletConfiguration":{"a":1.1}},"kubernetesVersion":%s,"registryMirrorConfiguration":{"port":443}}`
	g.Expect(string(firstObject(t, loader, files("c.yaml", clusterHead+spec)).Source.JSON)).To(ContainSubstring(rest, `"1.30"`))
	foreign := firstObject(t, loader, files("c.yaml", strings.Replace(clusterHead, "anywhere.eks.amazonaws.com", "cluster.x-k8s.io", 1)+spec))
	g.Expect(string(foreign.JSON())).To(ContainSubstring(rest, "1.3"))
	g.Expect(foreign.Config).To(BeNil())
}

func TestWhatIsAppliedIsNormalised(t *testing.T) {
	g := NewWithT(t)
	o := firstObject(t, newLoader(t), files("c.yaml", `apiVersion: anywhere.eks.amazonaws.com/v1alpha1
kind: Cluster
metadata: {name: prod, Namespace: lab}
Spec:
  gitOpsRef:
  registryMirrorConfiguration: {PORT: 443}
  controlPlaneConfiguration:
    name: stray
    certSANs: [a.example]
    labels: {Rack: 7, ssd: true, bare: }
    kubeletConfiguration: {MaxPods: 7, any: {thing: null}}
`))
	g.Expect(o.JSON()).To(MatchJSON(`{"apiVersion": "anywhere.eks.amazonaws.com/v1alpha1", "kind": "Cluster",
		"metadata": {"name": "prod", "namespace": "lab"},
		"spec": {"registryMirrorConfiguration": {"port": "443"}, "controlPlaneConfiguration": {"certSans": ["a.example"],
			"labels": {"Rack": "7", "ssd": "true", "bare": ""}, "kubeletConfiguration": {"MaxPods": 7, "any": {"thing": null}}}}}`))
	g.Expect(o.Fields()).To(HaveKey("spec"))
	g.Expect(o.ID.String()).To(Equal("Cluster lab/prod"))
	g.Expect(o.Config.(*anywhere.Cluster).Spec.RegistryMirrorConfiguration.Port).To(Equal("443"))
	g.Expect(o.Notes).To(Equal([]shape.Note{{Cause: shape.Stray, Path: []string{"spec", "controlPlaneConfiguration", "name"}}}))
}
