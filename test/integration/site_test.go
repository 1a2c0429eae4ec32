package integration_test

import (
	"fmt"
	"time"

	"github.com/fluxcd/pkg/apis/meta"
	"github.com/fluxcd/pkg/runtime/conditions"
	"github.com/fluxcd/pkg/runtime/conditions/check"
	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/metalsync/metalsync/api/metalsync/v1alpha1"
	"github.com/metalsync/metalsync/internal/approval"
	"github.com/metalsync/metalsync/internal/fleet"
	"github.com/metalsync/metalsync/internal/gittest"
	"github.com/metalsync/metalsync/internal/sim"
	"github.com/metalsync/metalsync/internal/syncs"
	"github.com/metalsync/metalsync/test/internal/rig"
)

var siteCount int

// site is a repository, the GitSync that follows it and the namespace that it fills.
// The sync fetches only when asked, so each spec knows which commits it has seen.
type site struct {
	*gittest.Repo
	ns   string
	sync types.NamespacedName
	tip  string
}

// newSite serves a repository whose folder fleet holds the namespace.
func newSite() *site {
	siteCount++
	ns := fmt.Sprintf("site%d", siteCount)
	s := &site{Repo: gittest.New(GinkgoT()), ns: ns, sync: keyOf(syncs.Namespace, ns)}
	s.tip = s.Push(rig.Files{"fleet/base.yaml": rig.Base(ns)})
	return s
}

// start creates the GitSync.
func (s *site) start(edits ...func(*v1alpha1.GitSyncSpec)) {
	GinkgoHelper()
	sync := &v1alpha1.GitSync{
		ObjectMeta: metav1.ObjectMeta{Namespace: s.sync.Namespace, Name: s.sync.Name},
		Spec:       v1alpha1.GitSyncSpec{URL: s.URL, Path: "./fleet/", Interval: &metav1.Duration{Duration: time.Hour}},
	}
	for _, edit := range edits {
		edit(&sync.Spec)
	}
	Expect(env.Client.Create(ctx, sync)).To(Succeed())
	DeferCleanup(func() { Expect(client.IgnoreNotFound(env.Client.Delete(ctx, sync))).To(Succeed()) })
}

// sibling returns a second sync of the same repository and namespace.
func (s *site) sibling(name, path string) *site {
	other := &site{Repo: s.Repo, ns: s.ns, sync: keyOf(syncs.Namespace, s.ns+"-"+name), tip: s.tip}
	other.start(func(spec *v1alpha1.GitSyncSpec) { spec.Path = path })
	return other
}

// startWith starts a site with the files, and waits until they are applied.
func startWith(files func(s *site) rig.Files) *site {
	GinkgoHelper()
	s := newSite()
	s.tip = s.Push(files(s))
	s.start()
	s.expectApplied()
	return s
}

// push commits and asks for a sync.
func (s *site) push(files rig.Files, remove ...string) {
	GinkgoHelper()
	s.tip = s.Push(files, remove...)
	s.request()
}

// request asks for a sync, and waits until it has been handled.
func (s *site) request() {
	GinkgoHelper()
	now := time.Now().Format(time.RFC3339Nano)
	s.patchSync(fmt.Sprintf(`{"metadata":{"annotations":{%q:%q}}}`, meta.ReconcileRequestAnnotation, now))
	Eventually(s.get).Should(HaveField("Status.LastHandledReconcileAt", now))
}

func (s *site) patchSync(patch string) {
	GinkgoHelper()
	mergePatch(s.get(), patch)
}

func (s *site) get() *v1alpha1.GitSync {
	sync := &v1alpha1.GitSync{}
	Expect(env.Client.Get(ctx, s.sync, sync)).To(Succeed())
	return sync
}

func (s *site) condition(kind string) func() metav1.Condition {
	return func() metav1.Condition {
		if c := conditions.Get(s.get(), kind); c != nil {
			return *c
		}
		return metav1.Condition{}
	}
}

func (s *site) expectApplied() {
	GinkgoHelper()
	Eventually(func(g Gomega) {
		sync := s.get()
		g.Expect(conditions.GetMessage(sync, meta.ReadyCondition)).To(HavePrefix("Applied main@sha1:" + s.tip))
		g.Expect(sync.Status.LastAppliedRevision).To(HaveSuffix(s.tip))
		expectConsistent(g, sync)
	}).Should(Succeed())
}

func (s *site) expectNotReady(reason string, parts ...string) {
	GinkgoHelper()
	Eventually(func(g Gomega) {
		ready := s.condition(meta.ReadyCondition)()
		g.Expect(ready).To(And(HaveField("Status", metav1.ConditionFalse), HaveField("Reason", reason)))
		for _, part := range parts {
			g.Expect(ready.Message).To(ContainSubstring(part))
		}
		expectConsistent(g, s.get())
	}).Should(Succeed())
}

// expectConsistent holds the status to Flux's own rules for these conditions.
func expectConsistent(g Gomega, sync *v1alpha1.GitSync) {
	checker := check.NewChecker(env.Client, &check.Conditions{NegativePolarity: []string{meta.StalledCondition, meta.ReconcilingCondition}})
	checker.DisableFetch = true
	failure, _ := checker.Check(ctx, sync)
	g.Expect(failure).NotTo(HaveOccurred())
}

// host returns the file of a host in this site.
func (s *site) host(name string, edits ...func(*rig.Host)) string {
	host := rig.Host{Namespace: s.ns, Name: name}
	for _, edit := range edits {
		edit(&host)
	}
	return host.String()
}

func running(image string) func(*rig.Host) {
	return func(h *rig.Host) { h.Online, h.Image = true, image }
}

func (s *site) liveHost(name string) func() (*metal3.BareMetalHost, error) {
	return func() (*metal3.BareMetalHost, error) {
		host := &metal3.BareMetalHost{}
		return host, env.Client.Get(ctx, keyOf(s.ns, name), host)
	}
}

// expectState waits for a host's state, and for its token if it is in use.
func (s *site) expectState(name string, state metal3.ProvisioningState) (host *metal3.BareMetalHost) {
	GinkgoHelper()
	Eventually(func(g Gomega) {
		var err error
		host, err = s.liveHost(name)()
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(host.Status.Provisioning.State).To(Equal(state))
		g.Expect(fleet.Token(host) != "").To(Equal(fleet.InUse(host)))
	}).Should(Succeed())
	return host
}

func (s *site) machine(name string) func() sim.Machine {
	return func() sim.Machine { return machines.Get(rig.MAC(s.ns, name)) }
}

// gone reports whether the named object of this site does not exist.
func (s *site) gone(o client.Object, name string) func() bool {
	return func() bool { return apierrors.IsNotFound(env.Client.Get(ctx, keyOf(s.ns, name), o)) }
}

func (s *site) value(configMap string) func() (string, error) {
	return func() (string, error) {
		var o corev1.ConfigMap
		err := env.Client.Get(ctx, keyOf(s.ns, configMap), &o)
		return o.Data["value"], err
	}
}

// recorded returns a file of the sync's folder on the status branch, or "".
func (s *site) recorded(path string) func() string {
	return func() string {
		content, _ := s.ReadFile(syncs.DefaultStatusBranch, s.sync.String()+"/"+path)
		return content
	}
}

// consent returns an approval file for what the held revision lacks, with the action replaced if one is given.
func (s *site) consent(action ...fleet.Action) rig.Files {
	GinkgoHelper()
	s.expectNotReady(v1alpha1.ApprovalRequiredReason)
	Eventually(s.get).Should(HaveField("Status.MissingApprovals", Not(BeEmpty())))
	var entries []approval.Entry
	for _, missing := range s.get().Status.MissingApprovals {
		entries = append(entries, approval.Entry{Machine: missing.Machine, Token: missing.Token, Action: append(action, fleet.Action(missing.Action))[0]})
	}
	data, err := approval.Encode(entries)
	Expect(err).NotTo(HaveOccurred())
	return rig.Files{approval.Dir("fleet") + "/" + s.tip + ".yaml": string(data)}
}

func mergePatch(o client.Object, patch string) {
	GinkgoHelper()
	Expect(env.Client.Patch(ctx, o, client.RawPatch(types.MergePatchType, []byte(patch)))).To(Succeed())
}

func keyOf(namespace, name string) types.NamespacedName {
	return types.NamespacedName{Namespace: namespace, Name: name}
}

func (s *site) meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: s.ns, Name: name}
}

func namespaceObject() *corev1.Namespace {
	return &corev1.Namespace{}
}
