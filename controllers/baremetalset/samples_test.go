package baremetalset

import (
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/metalsync/metalsync/internal/testenv"
)

func sample(name string, document int) map[string]any {
	GinkgoHelper()
	file, err := os.ReadFile(filepath.Join(testenv.Root(), "..", "shared", "data", "baremetal", name))
	if os.IsNotExist(err) {
		Skip("the published samples are not beside this checkout")
	}
	Expect(err).NotTo(HaveOccurred())
	var object map[string]any
	Expect(yaml.Unmarshal([]byte(strings.Split(string(file), "\n---\n")[document]), &object)).To(Succeed())
	return object
}

// applySpec sends a spec as it was written, with its empty strings and objects.
func applySpec(spec any) (*Set, error) {
	u := &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "baremetal.openstack.org/v1beta1", "kind": "OpenStackBaremetalSet",
		"metadata": map[string]any{"namespace": ns, "name": "sample"}, "spec": spec,
	}}
	return &Set{ObjectMeta: named("sample")}, k8s.Create(ctx, u, client.FieldValidation("Strict"))
}

var _ = Describe("Samples", func() {
	It("provisions the manual's example", func() {
		page, err := os.ReadFile(filepath.Join(testenv.Root(), "docs", "baremetal-set.md"))
		Expect(err).NotTo(HaveOccurred())
		_, example, _ := strings.Cut(string(page), "```yaml\n")
		example, _, _ = strings.Cut(example, "```")
		set := &Set{}
		Expect(yaml.UnmarshalStrict([]byte(example), set)).To(Succeed())
		set.Namespace, set.Spec.BmhNamespace = ns, ns
		addHosts("h1", "h2")
		edit(now(host("h1")), `metadata: {labels: {rack: r1, gpu: "yes"}}`)
		edit(now(host("h2")), `metadata: {labels: {rack: r1}}`)
		Expect(provisioned(set)).To(And(bind("compute-0", "h2"), bind("compute-1", "h1")))
		Expect(machine("h1").FQDN).To(Equal("compute-1.lab.example"))
	})

	DescribeTable("a NodeSet's template, with its empty strings, is Ready", func(name string) {
		set, err := applySpec(sample(name, 0)["spec"].(map[string]any)["baremetalSetTemplate"])
		Expect(err).NotTo(HaveOccurred())
		Eventually(current(set)).Should(beReady())
	}, Entry(nil, "openstack-operator/kuttl-02-add-nodeset.yaml"), Entry(nil, "openstack-operator/kuttl-06-add-nodeset.yaml"))

	DescribeTable("a published set fails its schema, and is judged on its merits once that is mended", func(version string, document int, want string) {
		spec := sample("openstack-baremetal-operator/"+version+"/baremetalset.yaml", document)["spec"].(map[string]any)
		_, err := applySpec(spec)
		Expect(err).To(MatchError(And(ContainSubstring("compute-0"), ContainSubstring("must be of type object"))))

		entries := spec["baremetalHosts"].(map[string]any)
		for hostname, address := range entries {
			entries[hostname] = map[string]any{"ctlPlaneIP": address}
		}
		addSecret(spec["passwordSecret"].(string), "NodeRootPassword", "hunter2")
		addSecret(spec["deploymentSSHSecret"].(string), "authorized_keys", publicKey)
		spec["passwordSecret"] = map[string]any{"name": spec["passwordSecret"]}
		set, err := applySpec(spec)
		Expect(err).NotTo(HaveOccurred())
		Eventually(current(set)).Should(haveCondition("InputReady", ContainSubstring(want)))
	},
		Entry(nil, "v0.3.0", 0, "Input data complete"),
		Entry(nil, "v0.6.0", 0, "Input data complete"),
		Entry(nil, "main", 0, "Input data complete"),
		Entry(nil, "main", 1, "spec.osContainerImageUrl: Invalid value: write a URL that begins with oci://"))
})
