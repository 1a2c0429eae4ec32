package virtual_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	"sigs.k8s.io/yaml"

	"github.com/metalsync/metalsync/internal/capi"
	"github.com/metalsync/metalsync/internal/capi/provider"
	vt "github.com/metalsync/metalsync/internal/capi/provider/virtual/virtualtest"
	"github.com/metalsync/metalsync/internal/testenv"
)

var providers = []string{"cloudstack", "nutanix", "snow", "vsphere"}

// published returns the path of one of EKS Anywhere's own test files.
func published(t *testing.T, name string) string {
	t.Helper()
	folder := filepath.Join(testenv.Root(), "..", "shared", "data", "clusters")
	if _, err := os.Stat(folder); err != nil {
		t.Skipf("EKS Anywhere's test files are not beside the project: %v", err)
	}
	return filepath.Join(folder, name)
}

func read(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(published(t, name))
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return string(data)
}

func TestFullClustersAreValidAndBuildAlikeWhenRedacted(t *testing.T) {
	for _, name := range providers {
		t.Run(name, func(t *testing.T) {
			g, spec := NewWithT(t), vt.Load(t, filepath.Join("..", name, vt.Full))
			g.Expect(spec.Validate()).NotTo(ContainElement(HaveField("Warning", false)))
			built, err := capi.Build(spec)
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(capi.Build(spec.Redacted())).To(And(
				HaveField("Infrastructure", built.Infrastructure), HaveField("Others", built.Others), HaveField("Groups", built.Groups)))
		})
	}
}

func TestPublishedClustersBuild(t *testing.T) {
	incomplete := map[string]string{
		"snow-1-21.yaml":           "set spec.identityRef",
		"snow-with-ip-pool.yaml":   "set spec.identityRef",
		"vsphere-gitops-1-21.yaml": "set spec.template",
	}
	for _, name := range providers {
		files, err := filepath.Glob(published(t, "valid/"+name+"-*.yaml"))
		NewWithT(t).Expect(files, err).NotTo(BeEmpty())
		for _, file := range files {
			t.Run(filepath.Base(file), func(t *testing.T) {
				g, spec := NewWithT(t), vt.Load(t, file)
				built, err := capi.Build(spec)
				if want, ok := incomplete[filepath.Base(file)]; ok {
					g.Expect(err).To(MatchError(ContainSubstring(want)))
					return
				}
				g.Expect(err).NotTo(HaveOccurred())
				g.Expect(strings.ToLower(built.Infrastructure.GetKind())).To(HaveSuffix(name + "cluster"))
				g.Expect(len(built.Groups)).To(BeNumerically(">", len(spec.Cluster.Spec.WorkerNodeGroupConfigurations)))
			})
		}
	}
}

func TestSameAsPublishedOutput(t *testing.T) {
	var compared int
	for line := range strings.Lines(read(t, "expected-capi/pairs.tsv")) {
		columns := strings.Split(line, "\t")
		if name, _, _ := strings.Cut(filepath.Base(columns[0]), "-"); !slices.Contains(providers, name) {
			continue
		}
		compared++
		t.Run(filepath.Base(columns[1]), func(t *testing.T) {
			g, theirs := NewWithT(t), vt.Documents(t, read(t, columns[1]))
			built, err := capi.Build(vt.Load(t, published(t, columns[0])))
			g.Expect(err).NotTo(HaveOccurred())
			role, kind, path := provider.ControlPlane, "KubeadmControlPlane", "spec.kubeadmConfigSpec"
			if columns[2] == "workers" {
				role, kind, path = provider.Worker, "KubeadmConfigTemplate", "spec.template.spec"
			} else {
				compareCluster(t, built, theirs)
			}
			group := built.Groups[slices.IndexFunc(built.Groups, func(g capi.Group) bool { return g.Role == role })]
			template := vt.Find(t, theirs, group.MachineTemplate.GetKind(), "")
			// Theirs has a filler, which the provider overwrites.
			unstructured.RemoveNestedField(template.Object, "spec", "template", "spec", "providerID")
			compareObject(t, group.MachineTemplate, template)
			ours := group.Owner
			if role == provider.Worker {
				ours = group.BootstrapTemplate
			}
			g.Expect(providerSettings(t, ours, path)).To(MatchYAML(providerSettings(t, vt.Find(t, theirs, kind, ""), path)))
		})
	}
	NewWithT(t).Expect(compared).To(BeNumerically(">=", 4))
}

func compareObject(t *testing.T, ours, theirs *unstructured.Unstructured) {
	t.Helper()
	g := NewWithT(t)
	g.Expect(ours.GetAPIVersion()).To(Equal(theirs.GetAPIVersion()))
	g.Expect(ours.GetNamespace()).To(Equal(theirs.GetNamespace()))
	g.Expect(ours.GetAnnotations()).To(Equal(theirs.GetAnnotations()))
	g.Expect(vt.YAML(t, withoutBlanks(ours.Object["spec"]), "")).To(MatchYAML(vt.YAML(t, withoutBlanks(theirs.Object["spec"]), "")))
}

// withoutBlanks drops the nulls and empty lists that text templates leave behind.
func withoutBlanks(value any) any {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			withoutBlanks(item)
		}
	case map[string]any:
		for key, item := range value {
			if list, ok := withoutBlanks(item).([]any); item == nil || ok && len(list) == 0 {
				delete(value, key)
			}
		}
	}
	return value
}

func compareCluster(t *testing.T, built *capi.Objects, theirs []*unstructured.Unstructured) {
	t.Helper()
	g := NewWithT(t)
	compareObject(t, built.Infrastructure, vt.Find(t, theirs, built.Infrastructure.GetKind(), built.Infrastructure.GetName()))
	for _, o := range theirs {
		switch o.GetKind() {
		case "ClusterResourceSet":
			ours := vt.Find(t, built.Others, o.GetKind(), o.GetName())
			for _, field := range []string{"spec.strategy", "spec.clusterSelector"} {
				g.Expect(vt.YAML(t, ours, field)).To(MatchYAML(vt.YAML(t, o, field)))
			}
			resources, _, _ := unstructured.NestedSlice(o.Object, "spec", "resources")
			g.Expect(ours.Object["spec"]).To(HaveKeyWithValue("resources", ConsistOf(resources)))
		case "Secret":
			kind, _, _ := unstructured.NestedString(o.Object, "type")
			g.Expect(built.Secrets).To(ContainElement(And(HaveField("Name", o.GetName()), HaveField("Type", kind))))
		case "ConfigMap":
			data, _, _ := unstructured.NestedStringMap(o.Object, "data")
			for key, manifests := range data {
				compareManifests(t, vt.Documents(t, vt.Entry(vt.Find(t, built.Others, "ConfigMap", o.GetName()), key)), vt.Documents(t, manifests))
			}
		}
	}
}

// compareManifests compares a cloud controller's settings, and what cannot change when a running one is taken over.
func compareManifests(t *testing.T, ours, theirs []*unstructured.Unstructured) {
	t.Helper()
	g := NewWithT(t)
	for _, o := range theirs {
		switch o.GetKind() {
		case "Service", "RoleBinding": // The Service selects no pod, and the binding has a name of our own.
			continue
		case "ConfigMap":
			data, _, _ := unstructured.NestedStringMap(o.Object, "data")
			for file, content := range data {
				content = strings.ReplaceAll(content, "  insecureFlag: false\n", "") // We leave the default out.
				g.Expect(vt.Entry(vt.Find(t, ours, "ConfigMap", o.GetName()), file)).To(MatchYAML(content))
			}
		}
		for _, field := range []string{"metadata.namespace", "roleRef", "spec.selector"} {
			g.Expect(vt.YAML(t, vt.Find(t, ours, o.GetKind(), o.GetName()), field)).To(MatchYAML(vt.YAML(t, o, field)))
		}
	}
}

// providerSettings returns the part of a kubeadm configuration that depends on the provider.
func providerSettings(t *testing.T, o *unstructured.Unstructured, path string) string {
	t.Helper()
	var config bootstrapv1.KubeadmConfigSpec
	NewWithT(t).Expect(yaml.Unmarshal([]byte(vt.YAML(t, o, path)), &config)).To(Succeed())
	cloud := func(args []bootstrapv1.Arg) []bootstrapv1.Arg {
		return slices.DeleteFunc(args, func(a bootstrapv1.Arg) bool { return a.Name != "cloud-provider" && a.Name != "provider-id" })
	}
	runs := func(word string) bool { return strings.Contains(fmt.Sprint(config.PreKubeadmCommands), word) }
	cluster, join := config.ClusterConfiguration, config.JoinConfiguration.NodeRegistration
	return vt.YAML(t, map[string]any{
		"name": join.Name, "criSocket": join.CRISocket, "join": cloud(join.KubeletExtraArgs),
		"init":      cloud(config.InitConfiguration.NodeRegistration.KubeletExtraArgs),
		"apiServer": cloud(cluster.APIServer.ExtraArgs), "certSANs": cluster.APIServer.CertSANs,
		"controllerManager": cloud(cluster.ControllerManager.ExtraArgs),
		"diskSetup":         config.DiskSetup, "mounts": config.Mounts,
		"hostname": runs(`hostname "{{ ds.meta_data.hostname }}"`), "swapoff": runs("swapoff -a"), "links": runs("ln -s"),
	}, "")
}
