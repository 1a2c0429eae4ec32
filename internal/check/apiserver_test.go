package check

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/metalsync/metalsync/internal/manifest"
	"github.com/metalsync/metalsync/internal/testenv"
)

// The schemas of Kubernetes' own kinds and of metadata are ours, so a real API server is their measure.
func TestVerdictsAgreeWithTheAPIServer(t *testing.T) {
	g := NewWithT(t)
	env, err := testenv.Start(testenv.Options{Clusters: true})
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { g.Expect(env.Stop()).To(Succeed()) })
	g.Expect(env.Client.Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "lab"}})).To(Succeed())

	valid := []string{
		host("h", mac, bmc("ipmi://192.0.2.1"), "rootDeviceHints: {rotational: false}"),
		rawHost("h", "  creationTimestamp: null", "  finalizers: [example.com/a]", "  annotations: {Example.com/A: b}"),
		set("s", "ctlplaneVlan: null", "osImageDeploymentType: ''", "baremetalHosts: {a: {ctlPlaneIP: 192.0.2.4}}"),
		gitSync("g", "url: https://example.com/a"),
		secret("s", "type: Opaque", "immutable: true", "data: {a.b: YQ==}", "stringData: {c: ''}"),
		object("v1", "ConfigMap", "c", "data: {a: b}", "binaryData: {c: YQ==}"),
		object("v1", "Namespace", "n", "spec: {finalizers: [kubernetes]}", "status: {}"),
		docker("colour: red", "gitOpsRef:", "registryMirrorConfiguration: {Endpoint: a.example, port: 443}",
			"controlPlaneConfiguration: {count: 3, certSANs: [a.example], labels: {a: 1.10, b: true, c: }}"),
	}
	invalid := []string{
		host("h", "bootMode: bios"), host("h", "colour: red"), host("h", "bootMACAddress: 1"), host("H"),
		rawHost("h", "spec: {online: yes}"), rawHost("h", "spec: {}"), rawHost("h", "  labels: {a: 1.30}"), rawHost("h", "  labels: {a: b c}"),
		rawHost("h", "  label: {}"), rawHost("h", "  uid: a"), rawHost("h", "  managedFields: [{manager: a, operation: Apply}]"),
		set("s", "ctlplaneBond: {bondInterfaces: [a]}"),
		gitSync(strings.Repeat("g", 64), "url: https://example.com/a"),
		secret("s", "data: {a: '!'}"), secret("s", "stringData: {a: 1}"), secret("s", "stringData: {a/b: c}"), secret("s", "spec: {}"),
		secret("s", "stringData: {a: "+strings.Repeat("a", 1<<20+1)+"}"),
		object("v1", "ConfigMap", "c", "stringData: {a: b}"), object("v1", "Namespace", "a.b"), object("v2", "Secret", "s"),
		docker("controlPlaneConfiguration: {count: '3'}"), docker("licenseToken: [a]"),
	}
	for i, text := range append(valid, invalid...) {
		o := load(t, new(manifest.Decoder), tree(text), ".").Manifests.Objects[0]
		applied := &unstructured.Unstructured{Object: o.Fields()}
		if o.ID.Namespace != "" {
			applied.SetNamespace(o.ID.Namespace)
		}
		err := env.Client.Apply(t.Context(), client.ApplyConfigurationFromUnstructured(applied), client.FieldOwner("test"), client.DryRunAll)
		problems := Problems(findingsOf(t, tree(text), "."), Error)
		accepted := map[string]bool{"the API server": err == nil, "check": len(problems) == 0}
		g.Expect(accepted).To(HaveEach(i < len(valid)), "%v; %v; in %.300s", err, problems, text)
	}
}
