package capi_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/metalsync/metalsync/internal/capitest"
	"github.com/metalsync/metalsync/internal/testenv"
)

func TestClusterAPIAdmitsTheObjectsUnchanged(t *testing.T) {
	if _, err := os.Stat(filepath.Join(testenv.Root(), "bin", "clusterapi", "built")); err != nil {
		t.Skip("`make bin/clusterapi/built` builds Cluster API's managers:", err)
	}
	g := NewWithT(t)
	env, err := testenv.Start(testenv.Options{NoCRDs: true})
	g.Expect(err).NotTo(HaveOccurred())
	defer func() { g.Expect(env.Stop()).To(Succeed()) }()
	managers, err := capitest.StartManagers(t.Context(), env, t.TempDir())
	g.Expect(err).NotTo(HaveOccurred())
	defer func() { g.Expect(managers.Stop()).To(Succeed()) }()

	for name, spec := range validSpecs(t) {
		t.Run(name, func(t *testing.T) {
			g, objects := NewWithT(t), built(t, spec)
			for _, o := range applied(objects) {
				group := o.GroupVersionKind().Group
				if len(objects.Fork) > 0 || !strings.HasSuffix(group, "cluster.x-k8s.io") || strings.HasPrefix(group, "infrastructure.") {
					continue
				}
				o.SetNamespace("default")
				admitted := o.DeepCopy()
				g.Expect(env.Client.Create(t.Context(), admitted, client.DryRunAll, client.FieldValidation("Strict"))).To(Succeed())
				if at(o, "spec.replicas") == nil {
					delete(admitted.Object["spec"].(map[string]any), "replicas") // An autoscaled group's.
				}
				g.Expect(asYAML(admitted.Object["spec"])).To(Equal(asYAML(o.Object["spec"])), o.GetKind())
				g.Expect(admitted.GetLabels()).To(Equal(o.GetLabels()))
			}
		})
	}
}
