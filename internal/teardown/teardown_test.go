package teardown_test

import (
	"testing"

	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"
	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/metalsync/metalsync/internal/fleet"
	"github.com/metalsync/metalsync/internal/teardown"
	"github.com/metalsync/metalsync/internal/testenv"
)

func TestDo(t *testing.T) {
	env, err := testenv.Start(testenv.Options{})
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	defer func() { NewWithT(t).Expect(env.Stop()).To(Succeed()) }()
	c, ctx := env.Client, t.Context()

	provisioned := func(g Gomega, consent string) *metal3.BareMetalHost {
		host := &metal3.BareMetalHost{
			ObjectMeta: metav1.ObjectMeta{Namespace: "default", GenerateName: "h", Annotations: map[string]string{
				fleet.TokenAnnotation: "now", fleet.ConsentAnnotation: consent,
			}},
			Spec: metal3.BareMetalHostSpec{Online: true, Image: &metal3.Image{URL: "oci://os"}},
		}
		g.Expect(c.Create(ctx, host)).To(Succeed())
		host.Status.Provisioning.State = metal3.StateProvisioned
		g.Expect(c.Status().Update(ctx, host)).To(Succeed())
		return host
	}
	stored := func(host *metal3.BareMetalHost) (*metal3.BareMetalHost, error) {
		live := &metal3.BareMetalHost{}
		return live, c.Get(ctx, client.ObjectKeyFromObject(host), live)
	}

	t.Run("needs consent to this action on this installation", func(t *testing.T) {
		g := NewWithT(t)
		for _, consent := range []string{"", "wipe:before", "power-off:now", "forget:before"} {
			host := provisioned(g, consent)
			g.Expect(teardown.Do(ctx, c, host, teardown.Release)).To(MatchError(teardown.ErrNoConsent))
			g.Expect(teardown.Do(ctx, c, host, teardown.Delete)).To(MatchError(teardown.ErrNoConsent))
			g.Expect(stored(host)).To(Equal(host))
		}
	})

	t.Run("does not act on a version other than the one judged", func(t *testing.T) {
		g := NewWithT(t)
		judged := provisioned(g, "wipe:now")
		withdrawn := judged.DeepCopy()
		withdrawn.Annotations[fleet.ConsentAnnotation] = ""
		g.Expect(c.Update(ctx, withdrawn)).To(Succeed())
		g.Expect(teardown.Do(ctx, c, judged, teardown.Release)).To(MatchError(apierrors.IsConflict, "a conflict"))
		g.Expect(teardown.Do(ctx, c, judged, teardown.Delete)).To(MatchError(apierrors.IsConflict, "a conflict"))
		g.Expect(stored(judged)).To(Equal(withdrawn))
	})

	t.Run("spends the consent in the write that releases", func(t *testing.T) {
		g := NewWithT(t)
		host := provisioned(g, "wipe:now")
		g.Expect(teardown.Do(ctx, c, host, teardown.Release)).To(Succeed())
		g.Expect(stored(host)).To(And(HaveField("Spec.Image", BeNil()), HaveField("Spec.Online", false), WithTransform(fleet.Token, HavePrefix("t"))))
	})

	t.Run("takes no step on a host on hold", func(t *testing.T) {
		g := NewWithT(t)
		for _, consent := range []string{"wipe:now", "forget:now", "abandon:now"} {
			host := provisioned(g, consent)
			host.Annotations[fleet.HoldAnnotation] = ""
			g.Expect(c.Update(ctx, host)).To(Succeed())
			for _, step := range []teardown.Step{teardown.Release, teardown.ReleaseUnmanaged, teardown.Delete, teardown.Replace} {
				g.Expect(teardown.Do(ctx, c, host, step)).To(MatchError(teardown.ErrHeld))
			}
			g.Expect(stored(host)).To(Equal(host))
		}
	})

	t.Run("neither abandons nor replaces a host that Metal3 still has", func(t *testing.T) {
		g := NewWithT(t)
		host := provisioned(g, "abandon:now")
		for range 2 {
			g.Expect(teardown.Do(ctx, c, host, teardown.Delete)).To(Succeed())
		}
		host.Annotations[fleet.ReplacingAnnotation] = ""
		g.Expect(teardown.Do(ctx, c, host, teardown.Replace)).To(MatchError(teardown.ErrNoConsent))
		g.Expect(stored(host)).To(HaveField("ObjectMeta.Annotations", HaveKeyWithValue(metal3.DetachedAnnotation, fleet.ForceDetach)))
	})

	t.Run("forgets only once the status shows the host detached", func(t *testing.T) {
		g := NewWithT(t)
		host := provisioned(g, "forget:now")
		for range 2 {
			g.Expect(teardown.Do(ctx, c, host, teardown.Delete)).To(Succeed())
		}
		g.Expect(stored(host)).To(And(HaveField("Spec.Image.URL", "oci://os"), HaveField("ObjectMeta.Annotations", HaveKey(metal3.DetachedAnnotation))))
		host.Status.OperationalStatus = metal3.OperationalStatusDetached
		g.Expect(c.Status().Update(ctx, host)).To(Succeed())
		g.Expect(teardown.Do(ctx, c, host, teardown.Delete)).To(Succeed())
		_, err := stored(host)
		g.Expect(err).To(MatchError(apierrors.IsNotFound, "gone"))
	})
}
