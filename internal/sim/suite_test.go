package sim

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-logr/logr"
	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/metalsync/metalsync/internal/testenv"
)

const imageBytes = "a very small operating system"

var (
	ctx         = context.Background()
	imageDigest = fmt.Sprintf("%x", sha256.Sum256([]byte(imageBytes)))
	env         *testenv.Env
	images      *httptest.Server
	machines    *Machines
	stateDir    string
	namespace   string
	stopSim     func()
	hostCount   int

	// writes counts the simulator's requests other than GET.
	writes atomic.Int64
	// intercept, if set, sees each of the simulator's requests first.
	intercept atomic.Pointer[func(*http.Request)]
)

func TestSim(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Simulator")
}

var _ = BeforeSuite(func() {
	log.SetLogger(logr.Discard())
	SetDefaultEventuallyTimeout(time.Minute)
	SetDefaultEventuallyPollingInterval(20 * time.Millisecond)
	SetDefaultConsistentlyDuration(300 * time.Millisecond)
	var err error
	env, err = testenv.Start(testenv.Options{})
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(env.Stop)
	images = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.ServeContent(w, r, "", time.Time{}, strings.NewReader(imageBytes))
	}))
	DeferCleanup(images.Close)
	stateDir = GinkgoT().TempDir()
	machines = must(OpenMachines(stateDir))
	startSim(Options{})
	DeferCleanup(func() { stopSim() })
})

var _ = BeforeEach(func() {
	namespace = must(env.Namespace(ctx))
	createSecret("bmc", "username", "admin", "password", "hunter2")
	DeferCleanup(func() { intercept.Store(nil) })
})

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// startSim runs a simulator that shares nothing with the tests, or an earlier one, but the folder.
func startSim(opts Options) {
	opts.Machines, opts.RetryUnit = must(OpenMachines(stateDir)), 30*time.Millisecond
	cfg := rest.CopyConfig(env.Config)
	cfg.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(r *http.Request) (*http.Response, error) {
			if r.Method != http.MethodGet {
				writes.Add(1)
			}
			if f := intercept.Load(); f != nil {
				(*f)(r)
			}
			return next.RoundTrip(r)
		})
	})
	simCtx, cancel := context.WithCancel(log.IntoContext(ctx, GinkgoLogr))
	done := make(chan error, 1)
	go func() { done <- Run(simCtx, cfg, opts) }()
	stopSim = func() {
		cancel()
		Expect(<-done).To(Succeed())
	}
}

// useSim swaps the simulator for the length of one test.
func useSim(opts Options) {
	stopSim()
	startSim(opts)
	DeferCleanup(func() {
		stopSim()
		startSim(Options{})
	})
}

func createSecret(name string, pairs ...string) {
	GinkgoHelper()
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}, StringData: map[string]string{}}
	for i := 0; i < len(pairs); i += 2 {
		secret.StringData[pairs[i]] = pairs[i+1]
	}
	Expect(env.Client.Create(ctx, secret)).To(Succeed())
}

type (
	bmh  = metal3.BareMetalHost
	edit = func(*bmh)
)

func withImage(name string) edit {
	return func(h *bmh) {
		h.Spec.Online = true
		h.Spec.Image = &metal3.Image{URL: images.URL + "/" + name, Checksum: imageDigest}
	}
}

func withAnnotation(key, value string) edit {
	return func(h *bmh) { metav1.SetMetaDataAnnotation(&h.ObjectMeta, key, value) }
}

func withoutAnnotation(key string) edit { return func(h *bmh) { delete(h.Annotations, key) } }
func withMACOf(other *bmh) edit {
	return func(h *bmh) { h.Spec.BootMACAddress = strings.ToUpper(other.Spec.BootMACAddress) }
}
func withoutImage(h *bmh)    { h.Spec.Image = nil }
func withoutCleaning(h *bmh) { h.Spec.AutomatedCleaningMode = metal3.CleaningModeDisabled }

func createHost(edits ...edit) *bmh {
	GinkgoHelper()
	hostCount++
	h := &bmh{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: fmt.Sprint("host-", hostCount)},
		Spec: metal3.BareMetalHostSpec{
			BootMACAddress: fmt.Sprintf("52:54:00:ab:%02x:%02x", hostCount/256, hostCount%256),
			BMC:            metal3.BMCDetails{Address: fmt.Sprint("ipmi://bmc-", hostCount, ".invalid"), CredentialsName: "bmc"},
		},
	}
	for _, edit := range edits {
		edit(h)
	}
	Expect(env.Client.Create(ctx, h)).To(Succeed())
	DeferCleanup(func() { // Paused, a failing host does not disturb later tests.
		paused := h.DeepCopy()
		withAnnotation(metal3.PausedAnnotation, "")(paused)
		Expect(client.IgnoreNotFound(env.Client.Patch(ctx, paused, client.MergeFrom(h)))).To(Succeed())
	})
	return h
}

func provisionedHost(edits ...edit) *bmh {
	GinkgoHelper()
	h := createHost(append([]edit{withImage("a.img")}, edits...)...)
	await(h, inState(metal3.StateProvisioned))
	return h
}

func read(h *bmh) func() (*bmh, error) {
	return func() (*bmh, error) {
		fresh := &bmh{}
		return fresh, env.Client.Get(ctx, client.ObjectKeyFromObject(h), fresh)
	}
}

func change(h *bmh, edits ...edit) {
	GinkgoHelper()
	before := must(read(h)())
	after := before.DeepCopy()
	for _, edit := range edits {
		edit(after)
	}
	Expect(env.Client.Patch(ctx, after, client.MergeFrom(before))).To(Succeed())
}

func await(h *bmh, matchers ...OmegaMatcher) *bmh {
	GinkgoHelper()
	var last *bmh
	Eventually(func() (_ *bmh, err error) {
		last, err = read(h)()
		return last, err
	}).Should(And(matchers...))
	return last
}

func remove(h *bmh) {
	GinkgoHelper()
	Expect(env.Client.Delete(ctx, h)).To(Succeed())
	awaitGone(h)
}

func awaitGone(obj client.Object) {
	GinkgoHelper()
	Eventually(func() error {
		return env.Client.Get(ctx, client.ObjectKeyFromObject(obj), obj.DeepCopyObject().(client.Object))
	}).Should(Satisfy(apierrors.IsNotFound))
}

func inState(s metal3.ProvisioningState) OmegaMatcher {
	return HaveField("Status.Provisioning.State", s)
}

func operational(s metal3.OperationalStatus) OmegaMatcher {
	return HaveField("Status.OperationalStatus", s)
}

func failedWith(kind metal3.ErrorType, message string) OmegaMatcher {
	return And(HaveField("Status.ErrorType", kind), HaveField("Status.ErrorMessage", ContainSubstring(message)))
}

func powered(on bool) OmegaMatcher { return HaveField("Status.PoweredOn", on) }

func lacks(annotation string) OmegaMatcher {
	return HaveField("ObjectMeta.Annotations", Not(HaveKey(annotation)))
}

func machineOf(h *bmh) Machine { return machines.Get(h.Spec.BootMACAddress) }

// tally is a machine's counters. A host that was installed once has Installs and Reboots of 1.
type tally struct{ Wipes, Installs, Overwrites, Reboots, PowerOffs int }

func tallyOf(h *bmh) tally {
	m := machineOf(h)
	return tally{m.Wipes, m.Installs, m.Overwrites, m.Reboots, m.PowerOffs}
}

var installedOnce = tally{Installs: 1, Reboots: 1}
