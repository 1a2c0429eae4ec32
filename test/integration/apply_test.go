package integration_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/metalsync/metalsync/api/metalsync/v1alpha1"
	"github.com/metalsync/metalsync/internal/fleet"
	"github.com/metalsync/metalsync/internal/syncs"
	"github.com/metalsync/metalsync/internal/testenv"
	"github.com/metalsync/metalsync/test/internal/rig"
)

func crd(group, kind string) string {
	return fmt.Sprintf(`apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[3]s.%[1]s}
spec:
  group: %[1]s
  scope: Namespaced
  names: {kind: %[2]s, plural: %[3]s}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
`, group, kind, map[string]string{"Widget": "widgets", "Kustomization": "kustomizations", "GitRepository": "gitrepositories"}[kind])
}

func create(manifest string) *unstructured.Unstructured {
	GinkgoHelper()
	o := &unstructured.Unstructured{}
	Expect(yaml.Unmarshal([]byte(manifest), o)).To(Succeed())
	Eventually(func() error { return env.Client.Create(ctx, o) }).Should(Succeed())
	return o
}

func (s *site) twoConfigMaps() rig.Files {
	return rig.Files{"fleet/a.yaml": rig.ConfigMap(s.ns, "a", "1"), "fleet/b.yaml": rig.ConfigMap(s.ns, "b", "1")}
}

var _ = Describe("Applying", func() {
	It("writes only what a commit changed, and prunes what it removed", func() {
		s := startWith((*site).twoConfigMaps)
		writes := api.since(s.ns)
		s.push(rig.Files{"fleet/a.yaml": rig.ConfigMap(s.ns, "a", "2")})
		s.expectApplied()
		Expect(s.value("a")()).To(Equal("2"))
		s.push(nil, "fleet/b.yaml")
		Eventually(s.gone(&corev1.ConfigMap{}, "b")).Should(BeTrue())
		Expect(writes()).To(Equal([]string{"PATCH configmaps/a", "DELETE configmaps/b"}))

		By("dropping a kind from the record once its last object is gone")
		s.push(nil, "fleet/a.yaml")
		Eventually(s.get).Should(HaveField("Status.Kinds", ConsistOf(metav1.GroupKind{Kind: "Namespace"}, metav1.GroupKind{Kind: "Secret"})))
	})

	It("writes nothing after a restart, even where the server normalises values", func() {
		s := startWith(func(s *site) rig.Files {
			return rig.Files{
				"fleet/h1.yaml": s.host("h1"), "fleet/set.yaml": rig.Set(s.ns, "set", map[string]string{"n1": "h1"}),
				"fleet/quota.yaml": "apiVersion: v1\nkind: ResourceQuota\nmetadata: {name: q, namespace: " + s.ns + "}\nspec: {hard: {cpu: 1000m}}\n",
			}
		})
		Eventually(s.recorded("sets/" + s.ns + "/set.yaml")).Should(ContainSubstring("ready: true"))
		commits, writes := s.CommitCount(syncs.DefaultStatusBranch), api.since(s.ns)
		restartControllers()
		s.request()
		Consistently(writes, 3*time.Second).Should(BeEmpty())
		Expect(s.CommitCount(syncs.DefaultStatusBranch)).To(Equal(commits))
	})

	It("repairs drift without polling, and leaves others' fields alone", func() {
		s := startWith((*site).twoConfigMaps)
		s.Stop()
		a := &corev1.ConfigMap{ObjectMeta: s.meta("a")}
		mergePatch(a, `{"data":{"value":"drift","theirs":"x"}}`)
		Expect(env.Client.Delete(ctx, &corev1.ConfigMap{ObjectMeta: s.meta("b")})).To(Succeed())
		Eventually(s.value("a")).Should(Equal("1"))
		Eventually(s.value("b")).Should(Equal("1"))

		mergePatch(a, `{"metadata":{"labels":null}}`)
		Eventually(func() (map[string]string, error) { return a.Labels, env.Client.Get(ctx, keyOf(s.ns, "a"), a) }).Should(HaveKey(fleet.SyncNameLabel))
		Expect(a.Data).To(HaveKeyWithValue("theirs", "x"))
	})

	It("removes a stringData key that has left Git", func() {
		secret := func(s *site, data string) rig.Files {
			return rig.Files{"fleet/s.yaml": "apiVersion: v1\nkind: Secret\nmetadata: {name: s, namespace: " + s.ns + "}\nstringData: " + data}
		}
		s := startWith(func(s *site) rig.Files { return secret(s, "{a: one, b: two}") })
		s.push(secret(s, "{a: one}"))
		s.expectApplied()
		var live corev1.Secret
		Expect(env.Client.Get(ctx, keyOf(s.ns, "s"), &live)).To(Succeed())
		Expect(live.Data).To(Equal(map[string][]byte{"a": []byte("one")}))
	})

	It("never prunes an object that only bears its labels, or one marked against pruning", func() {
		s := startWith((*site).twoConfigMaps)
		copied := &corev1.ConfigMap{ObjectMeta: s.meta("copy")}
		copied.Labels = map[string]string{fleet.SyncNamespaceLabel: s.sync.Namespace, fleet.SyncNameLabel: s.sync.Name}
		Expect(env.Client.Create(ctx, copied)).To(Succeed())
		s.push(rig.Files{"fleet/a.yaml": strings.Replace(rig.ConfigMap(s.ns, "a", "1"), "{name", "{annotations: {kustomize.toolkit.fluxcd.io/prune: disabled}, name", 1)})
		s.push(nil, "fleet/a.yaml", "fleet/b.yaml")
		s.expectApplied()
		Eventually(s.gone(&corev1.ConfigMap{}, "b")).Should(BeTrue())
		Expect(s.gone(&corev1.ConfigMap{}, "a")()).To(BeFalse())
		Expect(s.gone(&corev1.ConfigMap{}, "copy")()).To(BeFalse())
	})

	It("does not apply owner references, which would have a namespace collected", func() {
		s := newSite()
		owner := "{ownerReferences: [{apiVersion: v1, kind: Namespace, name: gone, uid: 11111111-1111-1111-1111-111111111111}], name"
		s.tip = s.Push(rig.Files{"fleet/base.yaml": strings.Replace(rig.Base(s.ns), "{name", owner, 1)})
		s.start()
		s.expectApplied()
		namespace := namespaceObject()
		Expect(env.Client.Get(ctx, keyOf("", s.ns), namespace)).To(Succeed())
		Expect(namespace.OwnerReferences).To(BeEmpty())
	})

	It("does nothing while suspended, and prunes nothing with prune off", func() {
		s := startWith((*site).twoConfigMaps)
		s.patchSync(`{"spec":{"suspend":true,"prune":false}}`)
		Eventually(s.get).Should(HaveField("Status.ObservedGeneration", BeEquivalentTo(2)))
		s.tip = s.Push(rig.Files{"fleet/a.yaml": rig.ConfigMap(s.ns, "a", "2")}, "fleet/b.yaml")
		mergePatch(&corev1.ConfigMap{ObjectMeta: s.meta("a")}, `{"data":{"value":"by hand"}}`)
		Consistently(s.value("a")).Should(Equal("by hand"))
		s.patchSync(`{"spec":{"suspend":false}}`)
		s.expectApplied()
		Expect(s.value("a")()).To(Equal("2"))
		Expect(s.value("b")()).To(Equal("1"))
	})

	It("applies a CRD and its objects from one commit", func() {
		s := startWith(func(s *site) rig.Files {
			return rig.Files{
				"fleet/a-widget.yaml": fmt.Sprintf("apiVersion: %[1]s.example/v1\nkind: Widget\nmetadata: {name: w, namespace: %[1]s}\n", s.ns),
				"fleet/z-crd.yaml":    crd(s.ns+".example", "Widget"),
			}
		})
		widget := &unstructured.Unstructured{Object: map[string]any{"apiVersion": s.ns + ".example/v1", "kind": "Widget"}}
		Expect(env.Client.Get(ctx, keyOf(s.ns, "w"), widget)).To(Succeed())
		s.push(nil, "fleet/a-widget.yaml", "fleet/z-crd.yaml")
		Eventually(s.gone(&apiextensionsv1.CustomResourceDefinition{}, "widgets."+s.ns+".example")).Should(BeTrue())
		Eventually(s.get).Should(HaveField("Status.Kinds", HaveLen(2)))
	})

	It("finishes an accepted commit after a crash, even if the next is broken", func() {
		s := startWith((*site).twoConfigMaps)
		api.intercept(func(write string) error {
			if strings.HasSuffix(write, s.ns+"/configmaps/c") {
				return errors.New("the connection is cut")
			}
			return nil
		})
		s.push(rig.Files{"fleet/a.yaml": rig.ConfigMap(s.ns, "a", "2"), "fleet/c.yaml": rig.ConfigMap(s.ns, "c", "1")}, "fleet/b.yaml")
		s.expectNotReady(v1alpha1.ApplyFailedReason, "the connection is cut")
		Expect(s.value("b")()).To(Equal("1"), "a failed apply must stop the prune")
		accepted := s.tip

		stopControllers()
		api.intercept(nil)
		s.Push(rig.Files{"fleet/a.yaml": "{"})
		startControllers()
		s.request()
		s.expectNotReady(v1alpha1.InvalidCommitReason, "fleet/a.yaml")
		Eventually(s.get).Should(HaveField("Status.LastAppliedRevision", HaveSuffix(accepted)))
		Expect(s.value("c")()).To(Equal("1"))
		Expect(s.gone(&corev1.ConfigMap{}, "b")()).To(BeTrue())
	})

	It("accepts the manual's example, with the defaults that the manual gives", func() {
		page, err := os.ReadFile(filepath.Join(testenv.Root(), "docs", "gitsync.md"))
		Expect(err).NotTo(HaveOccurred())
		_, example, _ := strings.Cut(strings.Split(string(page), "```")[1], "\n")
		sync := &v1alpha1.GitSync{}
		Expect(yaml.UnmarshalStrict([]byte(example), sync)).To(Succeed())
		Expect(env.Client.Create(ctx, sync, client.DryRunAll)).To(Succeed())
		Expect(sync.Spec).To(And(HaveField("Interval.Duration", time.Minute), HaveField("Prune", HaveValue(BeTrue()))))
	})

	It("applies as the sync's service account", func() {
		ns, err := env.Namespace(ctx)
		Expect(err).NotTo(HaveOccurred())
		s := newSite()
		s.ns, s.sync = ns, keyOf(ns, "tenant")
		s.tip = s.Push(s.twoConfigMaps(), "fleet/base.yaml")
		s.start()
		s.expectNotReady(v1alpha1.InvalidSpecReason, "serviceAccountName is required")
		s.patchSync(`{"spec":{"serviceAccountName":"tenant"}}`)
		s.expectNotReady(v1alpha1.InvalidCommitReason, "system:serviceaccount:"+ns+":tenant", "cannot patch")
		Expect(env.Client.Create(ctx, &rbacv1.RoleBinding{
			ObjectMeta: s.meta("tenant"), RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: "cluster-admin"},
			Subjects: []rbacv1.Subject{{Kind: "ServiceAccount", Namespace: ns, Name: "tenant"}},
		})).To(Succeed())
		s.expectApplied()
	})
})

var _ = Describe("Several reconcilers", func() {
	It("refuses overlapping paths and double ownership, and moves an object between folders", func() {
		s := startWith(func(s *site) rig.Files {
			return rig.Files{"fleet/h1.yaml": s.host("h1", running(rig.Image)), "other/b.yaml": rig.ConfigMap(s.ns, "b", "1")}
		})
		before := s.expectState("h1", metal3.StateProvisioned)
		inside := s.sibling("inside", "fleet/sub")
		inside.expectNotReady(v1alpha1.ConflictReason, "overlaps fleet")
		other := s.sibling("other", "other")
		other.expectApplied()

		other.push(rig.Files{"other/h1.yaml": s.host("h1", running(rig.Image))})
		other.expectNotReady(v1alpha1.ConflictReason, "other/h1.yaml", "is managed by GitSync "+s.sync.String())

		s.push(nil, "fleet/h1.yaml")
		s.expectApplied()
		other.tip = s.tip
		other.request()
		other.expectApplied()
		after := s.expectState("h1", metal3.StateProvisioned)
		Expect(after.UID).To(Equal(before.UID))
		Expect(after.Labels).To(HaveKeyWithValue(fleet.SyncNameLabel, other.sync.Name))
		Eventually(s.recorded("hosts/" + s.ns + "/h1.yaml")).Should(BeEmpty())
		Eventually(other.recorded("hosts/" + s.ns + "/h1.yaml")).Should(ContainSubstring(fleet.Token(before)))

		By("leaving the host when its sync is deleted")
		Expect(env.Client.Delete(ctx, other.get())).To(Succeed())
		Consistently(s.machine("h1")).Should(And(HaveField("Installed", true), HaveField("Wipes", 0)))
	})

	It("stands back while a Flux Kustomization covers its path", func() {
		s := newSite()
		create(crd("kustomize.toolkit.fluxcd.io", "Kustomization"))
		create(crd("source.toolkit.fluxcd.io", "GitRepository"))
		create(fmt.Sprintf("{apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, metadata: {name: r, namespace: default}, spec: {url: %q}}", s.URL))
		flux := create("{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: k, namespace: default}, " +
			"spec: {path: ./, sourceRef: {kind: GitRepository, name: r}}}")
		s.start()
		s.expectNotReady(v1alpha1.ConflictReason, "Flux Kustomization default/k")
		Expect(s.gone(namespaceObject(), s.ns)()).To(BeTrue())
		mergePatch(flux, `{"spec":{"suspend":true}}`)
		s.expectApplied()
	})
})
