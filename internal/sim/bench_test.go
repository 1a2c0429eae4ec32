package sim

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/go-logr/logr"
	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/metalsync/metalsync/internal/testenv"
)

// BenchmarkInstall takes b.N new hosts, each with its own Secret, as far as an installed disk.
func BenchmarkInstall(b *testing.B) {
	g := NewWithT(b)
	log.SetLogger(logr.Discard())
	env := must(testenv.Start(testenv.Options{}))
	defer func() { g.Expect(env.Stop()).To(Succeed()) }()
	for i := range b.N {
		meta := metav1.ObjectMeta{Namespace: "default", Name: fmt.Sprint("host-", i)}
		g.Expect(env.Client.Create(b.Context(), &corev1.Secret{ObjectMeta: meta, StringData: map[string]string{"username": "a", "password": "b"}})).To(Succeed())
		g.Expect(env.Client.Create(b.Context(), &bmh{ObjectMeta: meta, Spec: metal3.BareMetalHostSpec{
			Online: true, Image: &metal3.Image{URL: "oci://registry.invalid/os"},
			BMC: metal3.BMCDetails{Address: meta.Name + ".invalid", CredentialsName: meta.Name},
		}})).To(Succeed())
	}
	machines := must(OpenMachines(b.TempDir()))
	ctx, cancel := context.WithCancel(b.Context())
	done := make(chan error)
	b.ResetTimer()
	go func() { done <- Run(ctx, env.Config, Options{Machines: machines}) }()
	g.Eventually(machines.All, time.Hour, time.Second).Should(And(HaveLen(b.N), HaveEach(HaveField("Installs", 1))))
	b.StopTimer()
	cancel()
	g.Expect(<-done).To(Succeed())
}
