package addons

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/go-logr/logr"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	anywhere "github.com/metalsync/metalsync/api/anywhere/v1alpha1"
	metalsync "github.com/metalsync/metalsync/api/metalsync/v1alpha1"
	"github.com/metalsync/metalsync/internal/addons/charttest"
	"github.com/metalsync/metalsync/internal/clusterspec"
	"github.com/metalsync/metalsync/internal/kube"
	"github.com/metalsync/metalsync/internal/testenv"
)

var (
	ctx = context.Background()
	env *testenv.Env
	// counted is the client of the code under test.
	counted       client.Client
	writes, pulls atomic.Int64
	// beforeWrite, if set, runs ahead of each of counted's writes, and can fail it.
	beforeWrite  func() error
	charts       http.Handler
	registryHost string

	installer *Installer
	target    Target
	cilium    *anywhere.CiliumConfig
)

func TestAddons(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Add-ons")
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

var _ = BeforeSuite(func() {
	log.SetLogger(logr.Discard())
	env = must(testenv.Start(testenv.Options{NoCRDs: true}))
	DeferCleanup(env.Stop)
	config := rest.CopyConfig(env.Config)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(r *http.Request) (*http.Response, error) {
			if r.Method != http.MethodGet {
				if writes.Add(1); beforeWrite != nil {
					if err := beforeWrite(); err != nil {
						return nil, err
					}
				}
			}
			return next.RoundTrip(r)
		})
	})
	counted = must(client.New(config, client.Options{Scheme: kube.NewScheme()}))
	create(namespace(clusterspec.SystemNamespace))

	charts = charttest.Registry()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		pulls.Add(1)
		charts.ServeHTTP(w, r)
	}))
	DeferCleanup(server.Close)
	registryHost = server.Listener.Addr().String()
	for _, version := range []string{"1.18.0", "1.19.0", "1.20.0"} {
		Expect(charttest.Push(registryHost+"/charts/cilium:"+version, must(charttest.Archive(version)))).To(Succeed())
	}
})

var _ = BeforeEach(func() {
	installer, cilium, beforeWrite = &Installer{}, &anywhere.CiliumConfig{}, nil
	cluster := &anywhere.Cluster{ObjectMeta: metav1.ObjectMeta{Name: "lab"}}
	cluster.Spec.KubernetesVersion, cluster.Spec.ControlPlaneConfiguration.Count = "1.34", 3
	cluster.Spec.ClusterNetwork.CNIConfig = &anywhere.CNIConfig{Cilium: cilium}
	target = Target{Spec: &clusterspec.Spec{Cluster: cluster}, Management: counted, Cluster: counted}
	useVersion("1.18.0")
	DeferCleanup(func() {
		for _, addon := range []string{"cni", "iam"} {
			Expect(must(openLedger(ctx, env.Client, addon)).uninstall(ctx)).To(Succeed())
		}
	})
})

func useVersion(version string) { useChart("oci://" + registryHost + "/charts/cilium:" + version) }

func useChart(address string) {
	target.Spec.Base = map[string]metalsync.Release{"1.34": {
		Version: "v1.34.2", CiliumChart: address, KindnetImage: "registry.example/kindnetd", IAMAuthenticatorImage: "registry.example/iam",
	}}
}

func must[T any](value T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return value
}

func namespace(name string) *corev1.Namespace {
	return &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}
}

func create(o client.Object) {
	GinkgoHelper()
	Expect(env.Client.Create(ctx, o)).To(Succeed())
	DeferCleanup(func() error { return client.IgnoreNotFound(env.Client.Delete(ctx, o)) })
}

func system(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: metav1.NamespaceSystem, Name: name}
}

func get[T client.Object](o T) T {
	GinkgoHelper()
	Expect(env.Client.Get(ctx, client.ObjectKeyFromObject(o), o)).To(Succeed())
	return o
}

func absent(o client.Object) bool {
	return apierrors.IsNotFound(env.Client.Get(ctx, client.ObjectKeyFromObject(o), o))
}

func change[T client.Object](o T, edit func(T)) {
	GinkgoHelper()
	edit(get(o))
	Expect(env.Client.Update(ctx, o)).To(Succeed())
}

// idle expects a step to cost no write and no download.
func idle(step func()) {
	GinkgoHelper()
	before := []int64{writes.Load(), pulls.Load()}
	step()
	Expect([]int64{writes.Load(), pulls.Load()}).To(Equal(before), "writes and pulls")
}

// crashAfter lets some writes through, and fails the rest.
func crashAfter(allowed int) {
	beforeWrite = func() error {
		if allowed--; allowed < 0 {
			return errors.New("crashed")
		}
		return nil
	}
}
