package provisionserver

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	stdlog "log"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/google/go-containerregistry/pkg/crane"
	"github.com/google/go-containerregistry/pkg/registry"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/log"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	baremetal "github.com/metalsync/metalsync/api/baremetal/v1beta1"
	"github.com/metalsync/metalsync/api/condition"
	"github.com/metalsync/metalsync/internal/imageserver"
	"github.com/metalsync/metalsync/internal/kube"
	"github.com/metalsync/metalsync/internal/testenv"
)

const imageName = "os.qcow2"

var (
	ctx          = context.Background()
	env          *testenv.Env
	namespace    string
	registryHost string
	stopManager  func()
	// writes counts the controller's requests other than GET.
	writes atomic.Int64
	// pulls counts requests to the registry, which does not answer for the repository "slow".
	pulls atomic.Int64
)

func TestProvisionServer(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Provision server")
}

var _ = BeforeSuite(func() {
	log.SetLogger(logr.Discard())
	SetDefaultEventuallyTimeout(time.Minute)
	SetDefaultEventuallyPollingInterval(20 * time.Millisecond)
	SetDefaultConsistentlyDuration(500 * time.Millisecond)
	env = must(testenv.Start(testenv.Options{}))
	DeferCleanup(env.Stop)

	handler := registry.New(registry.Logger(stdlog.New(io.Discard, "", 0)))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if pulls.Add(1); r.URL.Path == "/v2/slow/manifests/latest" {
			<-r.Context().Done()
			return
		}
		handler.ServeHTTP(w, r)
	}))
	DeferCleanup(server.Close)
	registryHost = server.Listener.Addr().String()
	GinkgoT().Setenv("DOCKER_CONFIG", GinkgoT().TempDir())
	GinkgoT().Setenv("RELATED_IMAGE_OS_CONTAINER_IMAGE_URL_DEFAULT", push("default", "the default disk"))
	GinkgoT().Setenv("OS_IMAGE_DEFAULT", imageName)
	push("os", "a disk")
})

var _ = BeforeEach(func() { namespace = must(env.Namespace(ctx)) })

// Ports are shared by the whole cluster, so each test takes its servers away.
var _ = AfterEach(func() {
	Expect(env.Client.DeleteAllOf(ctx, &server{}, client.InNamespace(namespace))).To(Succeed())
	Eventually(listServers).Should(BeEmpty())
	stopManager()
})

func must[T any](value T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return value
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func startManager(opts Options) {
	cfg := rest.CopyConfig(env.Config)
	cfg.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(r *http.Request) (*http.Response, error) {
			if r.Method != http.MethodGet {
				writes.Add(1)
			}
			return next.RoundTrip(r)
		})
	})
	mgr := must(ctrl.NewManager(cfg, ctrl.Options{
		Scheme: kube.NewScheme(), Logger: GinkgoLogr, Metrics: metricsserver.Options{BindAddress: "0"},
		Controller: config.Controller{SkipNameValidation: new(true)},
	}))
	Expect(Setup(mgr, opts)).To(Succeed())
	stopManager = testenv.Background(ctx, mgr.Start)
}

func push(repository, content string) string {
	reference := registryHost + "/" + repository
	Expect(crane.Push(must(imageserver.Build(imageName, []byte(content))), reference)).To(Succeed())
	return reference
}

func sum(content string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(content))) }

type spec = baremetal.OpenStackProvisionServerSpec

func create(name string, edits ...func(*spec)) *server {
	GinkgoHelper()
	s := &server{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}, Spec: spec{OSContainerImageURL: registryHost + "/os"}}
	for _, edit := range edits {
		edit(&s.Spec)
	}
	Expect(env.Client.Create(ctx, s)).To(Succeed())
	return s
}

// change edits any object, and leaves the result in it.
func change(obj client.Object, edit func()) {
	GinkgoHelper()
	Expect(env.Client.Get(ctx, client.ObjectKeyFromObject(obj), obj)).To(Succeed())
	patch := client.MergeFrom(obj.DeepCopyObject().(client.Object))
	edit()
	Expect(env.Client.Patch(ctx, obj, patch)).To(Succeed())
}

func listServers() ([]server, error) {
	var list baremetal.OpenStackProvisionServerList
	err := env.Client.List(ctx, &list)
	return list.Items, err
}

// await refreshes s until its status is for its present spec and matches.
func await(s *server, matchers ...OmegaMatcher) {
	GinkgoHelper()
	Eventually(func(g Gomega) {
		fresh := &server{}
		g.Expect(env.Client.Get(ctx, client.ObjectKeyFromObject(s), fresh)).To(Succeed())
		if fresh.Status.LocalImageURL != "" {
			Expect(fresh.Status.OSImageSHA256).To(HaveLen(64), "a URL never stands without its digest")
		}
		g.Expect(fresh.Status.ObservedGeneration).To(Equal(fresh.Generation))
		g.Expect(fresh).To(And(matchers...))
		*s = *fresh
	}).Should(Succeed())
}

func has(t condition.Type, status metav1.ConditionStatus, message string) OmegaMatcher {
	return HaveField("Status.Conditions", ContainElement(And(
		HaveField("Type", t), HaveField("Status", status), HaveField("Message", ContainSubstring(message)))))
}

func ready() OmegaMatcher { return has(condition.Ready, metav1.ConditionTrue, "Setup complete") }

func unready(message string) OmegaMatcher {
	return And(has(condition.Ready, metav1.ConditionFalse, message), HaveField("Status.LocalImageURL", ""))
}

func download(url string) (string, error) {
	resp, err := http.Get(url)
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	return string(body), err
}
