package integration_test

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/metalsync/metalsync/test/internal/rig"
)

var _ = Describe("Flux's own files", func() {
	It("are not applied, and what a sync once applied from them is not pruned", func() {
		s := startWith((*site).twoConfigMaps)
		component := strings.Replace(rig.ConfigMap(s.ns, "component", "1"), "{name", "{labels: {app.kubernetes.io/part-of: flux}, name", 1)
		s.push(rig.Files{"fleet/component.yaml": component})
		s.expectApplied()

		s.push(rig.Files{
			"fleet/flux/gotk-sync.yaml":       rig.ConfigMap(s.ns, "a", "2"),
			"fleet/flux/gotk-components.yaml": rig.ConfigMap(s.ns, "new", "1"),
		}, "fleet/a.yaml", "fleet/b.yaml", "fleet/component.yaml")
		s.expectApplied()
		Eventually(s.gone(&corev1.ConfigMap{}, "b")).Should(BeTrue())
		Consistently(s.value("a")).Should(Equal("1"))
		Expect(s.gone(&corev1.ConfigMap{}, "component")()).To(BeFalse())
		Expect(s.gone(&corev1.ConfigMap{}, "new")()).To(BeTrue())
	})
})
