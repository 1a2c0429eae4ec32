package install

import (
	"bytes"
	"os"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	"github.com/metalsync/metalsync/render"
)

func TestMain(m *testing.M) {
	render.ServeWorker()
	m.Run()
}

func TestExportIsWhatTheKustomizationBuilds(t *testing.T) {
	g := NewWithT(t)
	renderer := render.New(render.Options{})
	defer renderer.Close()
	built, err := renderer.Render(t.Context(), os.DirFS("../../config"), ".")
	g.Expect(err).NotTo(HaveOccurred())
	var want []any
	for _, o := range built.Objects {
		want = append(want, MatchJSON(o.JSON))
	}

	var exported bytes.Buffer
	g.Expect(Export(&exported, Options{Image: "metalsync"})).To(Succeed())
	var got [][]byte
	for document := range strings.SplitSeq(strings.TrimPrefix(exported.String(), "---\n"), "\n---\n") {
		object, err := yaml.YAMLToJSON([]byte(document))
		g.Expect(err).NotTo(HaveOccurred())
		got = append(got, object)
	}
	g.Expect(got).To(ConsistOf(want...))
}

// Without the label a CRD passes for another operator's: its controller stays off, and it is never upgraded.
func TestEveryCRDIsMarkedAsOurs(t *testing.T) {
	g := NewWithT(t)
	crds, err := readAll("crd/bases/*.yaml")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(crds).NotTo(BeEmpty())
	for _, crd := range crds {
		g.Expect(ours(crd)).To(BeTrue(), crd.GetName())
	}
}
