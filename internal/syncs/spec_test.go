package syncs

import (
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/types"

	"github.com/metalsync/metalsync/api/metalsync/v1alpha1"
)

func TestPath(t *testing.T) {
	for written, want := range map[string]string{"": ".", "/": ".", "./": ".", "./clusters/lab/": "clusters/lab", "/a//b": "a/b", "a/../..": ".."} {
		NewWithT(t).Expect(Path(&v1alpha1.GitSync{Spec: v1alpha1.GitSyncSpec{Path: written}})).To(Equal(want), written)
	}
}

func TestSiblings(t *testing.T) {
	sync := func(uid, url string, ref v1alpha1.Ref, attempted string) *v1alpha1.GitSync {
		s := &v1alpha1.GitSync{Spec: v1alpha1.GitSyncSpec{URL: url, Ref: ref}}
		s.UID, s.Status.LastAttemptedRevision = types.UID(uid), attempted
		return s
	}
	const url = "https://git.example/ops/fleet"
	main := v1alpha1.Ref{Branch: "main"}
	for name, tc := range map[string]struct {
		other *v1alpha1.GitSync
		want  bool
	}{
		"itself":                            {sync("a", url, main, ""), false},
		"another spelling of the URL":       {sync("b", "git@git.example:ops/fleet.git", main, ""), true},
		"the default branch, which is main": {sync("b", url, v1alpha1.Ref{}, "main@sha1:00"), true},
		"another branch":                    {sync("b", url, v1alpha1.Ref{Branch: "next"}, ""), false},
		"a commit pinned on the branch":     {sync("b", url, v1alpha1.Ref{Branch: "main", Commit: "00"}, ""), false},
		"another repository":                {sync("b", url+"2", main, ""), false},
	} {
		NewWithT(t).Expect(Siblings(sync("a", url, main, ""), tc.other)).To(Equal(tc.want), name)
	}
}
