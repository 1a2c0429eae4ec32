package clusterspec

import (
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/metalsync/metalsync/internal/testenv"
)

func TestAnAPIServerKeepsValidObjectsAsTheyAre(t *testing.T) {
	env, err := testenv.Start(testenv.Options{Clusters: true})
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { NewWithT(t).Expect(env.Stop()).To(Succeed()) })
	create := func(g Gomega, o client.Object) {
		o.SetNamespace("default")
		g.Expect(env.Client.Create(t.Context(), o, client.DryRunAll)).To(Succeed())
	}
	roundTrip := func(g Gomega, objects []Object) {
		for _, o := range objects {
			live := o.DeepCopyObject().(Object)
			create(g, live)
			g.Expect(fieldsOf(live)["spec"]).To(Equal(fieldsOf(o)["spec"]))
		}
	}
	t.Run("each provider, with defaults", func(t *testing.T) {
		for provider := range providerSpecs {
			g := NewWithT(t)
			roundTrip(g, fixture(g, provider, withFlux+withIAM+"CP.kubeletConfiguration={maxPods: 20}").objects())
		}
	})
	t.Run("the public files, typed and as written", func(t *testing.T) {
		for name, text := range publicFiles(t, "valid", "*.yaml") {
			t.Run(name, func(t *testing.T) {
				g := NewWithT(t)
				objects, err := decode(text)
				g.Expect(err).NotTo(HaveOccurred())
				roundTrip(g, objects)
				for _, document := range documents(text) {
					var written unstructured.Unstructured
					g.Expect(yaml.Unmarshal([]byte(document), &written.Object)).To(Succeed())
					if o := New(written.GetKind()); o != nil {
						written.SetGroupVersionKind(o.GetObjectKind().GroupVersionKind())
						create(g, &written)
					}
				}
			})
		}
	})
}
