package source

import (
	"errors"
	"os"
	"testing"
	"testing/fstest"

	. "github.com/onsi/gomega"

	"github.com/metalsync/metalsync/render"
)

func TestMain(m *testing.M) {
	render.ServeWorker()
	os.Exit(m.Run())
}

func newLoader(t *testing.T) *Loader {
	renderer := render.New(render.Options{})
	t.Cleanup(func() { renderer.Close() })
	return NewLoader(renderer)
}

func host(spec string) *fstest.MapFile {
	return &fstest.MapFile{Data: []byte("apiVersion: metal3.io/v1alpha1\nkind: BareMetalHost\nmetadata: {name: a}\nspec: {" + spec + "}\n")}
}

func TestLoadRefusesErrorsAndPassesWarnings(t *testing.T) {
	g, loader := NewWithT(t), newLoader(t)
	files := fstest.MapFS{
		"lab/a.yaml":                      host("online: yes, userData: {name: data}"),
		"lab/.metalsync/approvals/a.yaml": {Data: []byte("[")},
	}
	_, err := loader.Load(t.Context(), files, "lab")
	invalid, ok := errors.AsType[*render.Error](err)
	g.Expect(ok).To(BeTrue(), "%v", err)
	g.Expect(invalid.Problems).To(HaveExactElements(
		HaveField("File", "lab/.metalsync/approvals/a.yaml"),
		WithTransform(render.Problem.String, HavePrefix("lab/a.yaml:4: BareMetalHost default/a: spec.online"))))

	manifests, err := loader.Objects(t.Context(), files, "lab")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(manifests.Objects).To(HaveLen(1))

	revision, err := loader.Load(t.Context(), fstest.MapFS{"lab/a.yaml": host("online: true, userData: {name: data}")}, "lab")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(revision.Manifests.Hosts).To(HaveLen(1))
	g.Expect(revision.Warnings).To(ConsistOf(HaveField("Message", ContainSubstring("Secret default/data"))))
}

// A host that does not decode is absent from Manifests.Hosts, so no plan would see it.
func TestLoadNeverPassesAHostThatDoesNotDecode(t *testing.T) {
	loader := newLoader(t)
	for _, spec := range []string{"online: 1", "online: true, taints: [{key: a, effect: b, timeAdded: soon}]", "online: true}\nstatus: {poweredOn: x"} {
		_, err := loader.Load(t.Context(), fstest.MapFS{"a.yaml": host(spec)}, ".")
		NewWithT(t).Expect(err).To(BeAssignableToTypeOf(&render.Error{}), spec)
	}
}
