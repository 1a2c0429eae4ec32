package gitsync_test

import (
	"fmt"
	"strings"
	"time"

	"github.com/fluxcd/pkg/apis/meta"
	"github.com/fluxcd/pkg/runtime/conditions"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	anywhere "github.com/metalsync/metalsync/api/anywhere/v1alpha1"
	"github.com/metalsync/metalsync/api/metalsync/v1alpha1"
	"github.com/metalsync/metalsync/internal/approval"
	"github.com/metalsync/metalsync/internal/clusterspec"
	"github.com/metalsync/metalsync/internal/fleet"
	"github.com/metalsync/metalsync/internal/gittest"
	"github.com/metalsync/metalsync/internal/rollout"
	"github.com/metalsync/metalsync/internal/syncs"
)

const (
	clusterFile = "fleet/cluster.yaml"
	clusterYAML = `apiVersion: anywhere.eks.amazonaws.com/v1alpha1
kind: Cluster
metadata: {name: prod, namespace: NS}
spec:
  kubernetesVersion: "1.33"
  managementCluster: {name: elsewhere}
  datacenterRef: {kind: Metal3DatacenterConfig, name: prod}
  controlPlaneConfiguration: {count: 3, endpoint: {host: 192.0.2.NUMBER}, machineGroupRef: {kind: Metal3MachineConfig, name: prod}}
  workerNodeGroupConfigurations: [{name: w, count: 2, machineGroupRef: {kind: Metal3MachineConfig, name: prod}}]
  clusterNetwork: {cniConfig: {cilium: {}}, pods: {cidrBlocks: [10.244.0.0/16]}, services: {cidrBlocks: [10.96.0.0/12]}}
---
apiVersion: metalsync.io/v1alpha1
kind: Metal3DatacenterConfig
metadata: {name: prod, namespace: NS}
spec: {hostNamespace: NS}
---
apiVersion: metalsync.io/v1alpha1
kind: Metal3MachineConfig
metadata: {name: prod, namespace: NS}
spec:
  hostSelector: {matchLabels: {pool: a}}
  image: {url: "https://images.example/os.raw", checksum: "https://images.example/SUMS", checksumType: sha256, format: raw}
`
)

type files = map[string]string

var siteCount int

// site is a repository with one cluster, and the GitSync that follows it. The sync fetches only when asked.
type site struct {
	*gittest.Repo
	number    int
	tip       string
	key, sync types.NamespacedName
}

func newSite() *site {
	siteCount++
	ns := fmt.Sprint("site", siteCount)
	s := &site{Repo: gittest.New(GinkgoT()), number: siteCount, key: types.NamespacedName{Namespace: ns, Name: "prod"}, sync: types.NamespacedName{Namespace: syncs.Namespace, Name: ns}}
	s.tip = s.Push(files{
		"fleet/namespace.yaml": "{apiVersion: v1, kind: Namespace, metadata: {name: " + ns + "}}",
		"fleet/stays.yaml":     "{apiVersion: v1, kind: ConfigMap, metadata: {namespace: default, name: " + ns + "}}",
	})
	sync := &v1alpha1.GitSync{
		ObjectMeta: metav1.ObjectMeta{Namespace: s.sync.Namespace, Name: s.sync.Name},
		Spec:       v1alpha1.GitSyncSpec{URL: s.URL, Path: "fleet", Interval: &metav1.Duration{Duration: time.Hour}},
	}
	Expect(env.Client.Create(ctx, sync)).To(Succeed())
	DeferCleanup(func() { Expect(env.Client.Delete(ctx, sync)).To(Succeed()) })
	s.expectApplied()
	return s
}

// runningSite has its cluster built, and the leave to build it withdrawn.
func runningSite() *site {
	s := newSite()
	s.push(s.cluster())
	Eventually(s.consent).ShouldNot(BeEmpty())
	s.accept()
	Eventually(s.consent).Should(BeEmpty())
	return s
}

// cluster returns the cluster's file after replacing pairs of strings.
func (s *site) cluster(edits ...string) files {
	return files{clusterFile: strings.NewReplacer(append(edits, "NS", s.key.Namespace, "NUMBER", fmt.Sprint(s.number))...).Replace(clusterYAML)}
}

func (s *site) push(write files, remove ...string) {
	GinkgoHelper()
	s.tip = s.Push(write, remove...)
	s.request()
}

func (s *site) request() {
	GinkgoHelper()
	now := time.Now().Format(time.RFC3339Nano)
	patch(s.get(), fmt.Sprintf(`{"metadata":{"annotations":{%q:%q}}}`, meta.ReconcileRequestAnnotation, now))
	Eventually(s.get).Should(HaveField("Status.LastHandledReconcileAt", now))
}

func patch(o client.Object, merge string) {
	GinkgoHelper()
	Expect(env.Client.Patch(ctx, o, client.RawPatch(types.MergePatchType, []byte(merge)))).To(Succeed())
}

func (s *site) get() *v1alpha1.GitSync {
	sync := &v1alpha1.GitSync{}
	Expect(env.Client.Get(ctx, s.sync, sync)).To(Succeed())
	return sync
}

func (s *site) says(condition string) func() string {
	return func() string {
		sync := s.get()
		return conditions.GetReason(sync, condition) + ": " + conditions.GetMessage(sync, condition)
	}
}

func (s *site) expectReady(reason, part string) {
	GinkgoHelper()
	Eventually(s.says(meta.ReadyCondition)).Should(And(HavePrefix(reason+": "), ContainSubstring(part)))
}

func (s *site) expectApplied() {
	GinkgoHelper()
	s.expectReady(v1alpha1.SucceededReason, s.tip)
}

// approvals returns a file with what the held revision lacks, with the action replaced if one is given.
func (s *site) approvals(action ...fleet.Action) files {
	GinkgoHelper()
	Eventually(s.get).Should(HaveField("Status.MissingApprovals", Not(BeEmpty())))
	var entries []approval.Entry
	for _, missing := range s.get().Status.MissingApprovals {
		entries = append(entries, approval.Entry{Machine: missing.Machine, Token: missing.Token, Action: append(action, fleet.Action(missing.Action))[0]})
	}
	return files{approval.Dir("fleet") + "/" + s.tip + ".yaml": string(must(approval.Encode(entries)))}
}

// object returns the Cluster, which is empty if there is none.
func (s *site) object() *anywhere.Cluster {
	cluster := &anywhere.Cluster{}
	Expect(client.IgnoreNotFound(env.Client.Get(ctx, s.key, cluster))).To(Succeed())
	return cluster
}

func (s *site) consent() string {
	return s.object().Annotations[fleet.ConsentAnnotation]
}

func (s *site) gone(o client.Object) func() bool {
	return func() bool { return apierrors.IsNotFound(env.Client.Get(ctx, s.key, o)) }
}

func (s *site) built() *clusterv1.Cluster {
	built := &clusterv1.Cluster{}
	Expect(client.IgnoreNotFound(env.Client.Get(ctx, s.key, built))).To(Succeed())
	return built
}

func (s *site) record() *clusterspec.Record {
	return must(clusterspec.RecordOf(s.built()))
}

// spec resolves the live objects, as the cluster controller does.
func (s *site) spec() *clusterspec.Spec {
	spec, faults := clusterspec.Resolve(s.object(), func(kind schema.GroupKind, name string) clusterspec.Object {
		o := clusterspec.New(kind.Kind)
		if env.Client.Get(ctx, client.ObjectKey{Namespace: s.key.Namespace, Name: name}, o.(client.Object)) != nil {
			return nil
		}
		return o
	}, s.record())
	Expect(faults).To(BeEmpty())
	return spec
}

// build makes the Cluster API Cluster, with no record.
func (s *site) build() {
	Expect(env.Client.Create(ctx, &clusterv1.Cluster{
		ObjectMeta: metav1.ObjectMeta{Namespace: s.key.Namespace, Name: s.key.Name, Labels: map[string]string{clusterspec.ClusterNamespaceLabel: s.key.Namespace, clusterspec.ClusterNameLabel: s.key.Name}},
		Spec:       clusterv1.ClusterSpec{Paused: new(false)},
	})).To(Succeed())
}

// accept puts the live spec in force, and fails if the cluster controller would lack consent to.
func (s *site) accept() {
	GinkgoHelper()
	if s.built().UID == "" {
		Expect(rollout.MayBuild(s.object())).To(BeTrue())
		s.build()
	}
	Expect(rollout.Unconsented(s.object(), must(rollout.Compare(s.record(), s.spec())))).To(BeEmpty())
	record := must(rollout.Accept(s.record(), s.spec()))
	record.Guarded, record.Running = true, true
	s.setRecord(must(record.Annotation()))
}

func (s *site) setRecord(value string) {
	patch(s.built(), fmt.Sprintf(`{"metadata":{"annotations":{%q:%q}}}`, clusterspec.RecordAnnotation, value))
}

// holdDeletion gives the Cluster a finalizer, and returns a function that removes it.
func (s *site) holdDeletion() (release func()) {
	patch(s.object(), `{"metadata":{"finalizers":["example.com/hold"]}}`)
	return func() { patch(s.object(), `{"metadata":{"finalizers":null}}`) }
}

// recorded returns the cluster's file in a folder of the status branch, or "".
func (s *site) recorded(dir string) func() string {
	return func() string {
		content, _ := s.ReadFile(syncs.DefaultStatusBranch, fmt.Sprintf("%s/%s/%s.yaml", s.sync, dir, s.key))
		return content
	}
}
