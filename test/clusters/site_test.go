package clusters_test

import (
	"fmt"
	"time"

	"github.com/fluxcd/pkg/apis/meta"
	"github.com/fluxcd/pkg/runtime/conditions"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/metalsync/metalsync/api/metalsync/v1alpha1"
	"github.com/metalsync/metalsync/internal/gittest"
	"github.com/metalsync/metalsync/internal/syncs"
	"github.com/metalsync/metalsync/test/internal/rig"
)

var syncKey = types.NamespacedName{Namespace: syncs.Namespace, Name: "fleet"}

// site is the repository and its sync. That fetches only when asked, so each spec knows what it has seen.
type site struct {
	*gittest.Repo
	tip string
}

func (s *site) push(files rig.Files, remove ...string) {
	GinkgoHelper()
	s.tip = s.Push(files, remove...)
	s.requestSync()
}

func (s *site) requestSync() {
	GinkgoHelper()
	now := time.Now().Format(time.RFC3339Nano)
	annotate(s.sync(), meta.ReconcileRequestAnnotation, fmt.Sprintf("%q", now))
	Eventually(s.sync).Should(HaveField("Status.LastHandledReconcileAt", now))
}

// annotate sets an annotation to a JSON value.
func annotate(o client.Object, key, value string) {
	GinkgoHelper()
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%s}}}`, key, value)
	Expect(env.Client.Patch(ctx, o, client.RawPatch(types.MergePatchType, patch))).To(Succeed())
}

func (s *site) sync() *v1alpha1.GitSync {
	expectWithinBounds() // Or a missing rule would show only after a long wait.
	sync := &v1alpha1.GitSync{}
	Expect(env.Client.Get(ctx, syncKey, sync)).To(Succeed())
	return sync
}

func (s *site) expectApplied() {
	GinkgoHelper()
	Eventually(func() string { return conditions.GetMessage(s.sync(), meta.ReadyCondition) }).Should(HavePrefix("Applied main@sha1:" + s.tip))
}

// expectStopped returns the message with which the newest commit was held or refused.
func (s *site) expectStopped(reason string) string {
	GinkgoHelper()
	Eventually(func(g Gomega) {
		sync := s.sync()
		g.Expect(sync.Status.LastAttemptedRevision).To(HaveSuffix(s.tip))
		g.Expect(conditions.Get(sync, meta.ReadyCondition)).To(HaveField("Reason", reason), "%s", conditions.GetMessage(sync, meta.ReadyCondition))
	}).Should(Succeed())
	Expect(s.sync().Status.LastAppliedRevision).NotTo(HaveSuffix(s.tip))
	return conditions.GetMessage(s.sync(), meta.ReadyCondition)
}

// expectHeld expects the newest commit to lack consent for one action on exactly these groups.
func (s *site) expectHeld(action string, groups ...string) {
	GinkgoHelper()
	s.expectStopped(v1alpha1.ApprovalRequiredReason)
	var entries []any
	for _, group := range groups {
		entries = append(entries, And(HaveField("Machine", clusterKey.String()+"/"+group), HaveField("Action", action)))
	}
	Expect(s.sync().Status.MissingApprovals).To(ConsistOf(entries...))
}

// approve consents to the held commit as a person does: with the program, in a clone.
func (s *site) approve() {
	GinkgoHelper()
	for _, missing := range s.sync().Status.MissingApprovals {
		Eventually(s.recorded(clusterRecordPath)).Should(ContainSubstring(missing.Token))
	}
	Eventually(s.recorded("status.yaml")).Should(ContainSubstring(s.tip))
	s.Git("fetch", "--quiet", "origin")
	Expect(rig.Run(s.Dir, "approve", "fleet")).To(gexec.Exit(0))
	s.push(nil)
	s.expectApplied()
}

// recorded returns a file of the sync's folder on the status branch, or "".
func (s *site) recorded(path string) func() string {
	return func() string {
		content, _ := s.ReadFile(syncs.DefaultStatusBranch, syncKey.String()+"/"+path)
		return content
	}
}
