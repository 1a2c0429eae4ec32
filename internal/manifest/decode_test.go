package manifest

import (
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/types"

	"github.com/metalsync/metalsync/render"
)

func host(file, namespace, name, spec string) *render.Object {
	return &render.Object{
		APIVersion: "metal3.io/v1alpha1", Kind: "BareMetalHost", Namespace: namespace, Name: name, File: file, Line: 1,
		JSON: []byte(`{"metadata":{"name":"` + name + `"},"spec":` + spec + `}`),
	}
}

func TestIdentity(t *testing.T) {
	for _, c := range []struct{ apiVersion, kind, namespace, want string }{
		{"v1", "Secret", "", "Secret default/a"},
		{"v1", "Secret", "lab", "Secret lab/a"},
		{"v1", "Namespace", "lab", "Namespace a"},
		{"apps/v1", "Deployment", "", "Deployment a"},
	} {
		m, _ := new(Decoder).Decode([]*render.Object{{APIVersion: c.apiVersion, Kind: c.kind, Namespace: c.namespace, Name: "a"}})
		NewWithT(t).Expect(m.Objects[0].ID.String()).To(Equal(c.want))
	}
}

func TestDecode(t *testing.T) {
	g := NewWithT(t)
	m, problems := new(Decoder).Decode([]*render.Object{
		host("a.yaml", "", "a", `{"image":{"url":"oci://example.com/a"}}`),
		host("b.yaml", "", "b", `{"online":"yes"}`),
		host("c.yaml", "default", "a", `{}`),
	})
	g.Expect(problems).To(ConsistOf(And(HaveField("File", "c.yaml"), HaveField("Message", ContainSubstring("a.yaml:1")))))
	g.Expect(m.Objects).To(HaveLen(2))
	a := m.Get(HostKind, types.NamespacedName{Namespace: "default", Name: "a"})
	g.Expect(m.Hosts).To(ConsistOf(BeIdenticalTo(a)))
	g.Expect(a.Host.Namespace).To(Equal("default"))
	g.Expect(a.Declared).To(Equal([]string{"image"}))
}

func TestAnObjectKeepsItsPointerAcrossOneOtherCall(t *testing.T) {
	g, rendered := NewWithT(t), []*render.Object{host("a.yaml", "", "a", `{}`)}
	var d Decoder
	first, _ := d.Decode(rendered)
	d.Decode(nil)
	again, _ := d.Decode(rendered)
	g.Expect(again.Objects[0]).To(BeIdenticalTo(first.Objects[0]))

	d.Decode(nil)
	d.Decode(nil)
	later, _ := d.Decode(rendered)
	g.Expect(later.Objects[0]).NotTo(BeIdenticalTo(first.Objects[0]))
}
