package integration_test

import (
	"slices"

	"github.com/fluxcd/pkg/apis/meta"
	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/metalsync/metalsync/config"
	"github.com/metalsync/metalsync/test/internal/rig"
)

var _ = Describe("Replacing a board with the shipped role", func() {
	It("begins only with the right to finish, and then finishes", func() {
		s := startWith(func(s *site) rig.Files { return rig.Files{"fleet/solo.yaml": s.host("solo", running(rig.Image))} })
		before := s.expectState("solo", metal3.StateProvisioned)

		role := &rbacv1.ClusterRole{}
		data, err := config.FS.ReadFile("rbac/role.yaml")
		Expect(yaml.Unmarshal(data, role), err).To(Succeed())
		shipped := slices.Clone(role.Rules)
		role.Name = s.ns
		role.Rules = slices.DeleteFunc(role.Rules, func(r rbacv1.PolicyRule) bool { return slices.Contains(r.Resources, "baremetalhosts/status") })
		Expect(env.Client.Create(ctx, role)).To(Succeed())
		Expect(env.Client.Create(ctx, &rbacv1.ClusterRoleBinding{
			ObjectMeta: metav1.ObjectMeta{Name: s.ns}, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: s.ns},
			Subjects: []rbacv1.Subject{{Kind: "ServiceAccount", Namespace: s.sync.Namespace, Name: s.ns}},
		})).To(Succeed())
		s.patchSync(`{"spec":{"serviceAccountName":"` + s.ns + `"}}`)

		machines.ReplaceBoard(rig.MAC(s.ns, "solo"), rig.MAC(s.ns, "new"))
		s.push(rig.Files{"fleet/solo.yaml": s.host("solo", running(rig.Image), onBoard("new"))})
		s.push(s.consent())
		Eventually(s.condition(meta.ReadyCondition)).Should(HaveField("Message", ContainSubstring("baremetalhosts/status")))
		Expect(s.liveHost("solo")()).To(HaveField("ObjectMeta", And(
			HaveField("UID", before.UID), HaveField("Annotations", Not(HaveKey(metal3.DetachedAnnotation))))))

		role.Rules = shipped
		Expect(env.Client.Update(ctx, role)).To(Succeed())
		s.request()
		s.expectApplied()
		Expect(s.expectState("solo", metal3.StateProvisioned).Spec.BootMACAddress).To(Equal(rig.MAC(s.ns, "new")))
		Eventually(s.machine("new")).Should(And(untouched, HaveField("Installs", 1)))
	})
})
