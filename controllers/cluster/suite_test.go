package cluster

import (
	"context"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/metalsync/metalsync/internal/kube"
	"github.com/metalsync/metalsync/internal/testenv"
)

// Cluster API's managers do not run here: the specs write its status. The providers' kinds take any fields.

var (
	ctx            = context.Background()
	env            *testenv.Env
	k8s            client.Client
	wire           = &tap{counts: map[string]int{}}
	stopController = func() {}
)

func TestCluster(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(time.Minute)
	SetDefaultEventuallyPollingInterval(50 * time.Millisecond)
	RunSpecs(t, "Cluster")
}

var _ = BeforeSuite(func() {
	ctrl.SetLogger(GinkgoLogr)
	var err error
	env, err = testenv.Start(testenv.Options{ClusterAPI: true})
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(env.Stop)
	k8s, err = client.New(kube.Tuned(env.Config), client.Options{Scheme: kube.NewScheme()})
	Expect(err).NotTo(HaveOccurred())
	install(infrastructure("Metal3Cluster"), infrastructure("Metal3MachineTemplate"), infrastructure("DockerCluster"), infrastructure("DockerMachineTemplate"))
	startController(Options{})
	DeferCleanup(func() { stopController() })
})

func startController(opts Options) {
	stopController()
	cfg := kube.Tuned(env.Config)
	cfg.Wrap(func(next http.RoundTripper) http.RoundTripper { return tapped{next} })
	opts.retry = 500 * time.Millisecond
	mgr, err := ctrl.NewManager(cfg, kube.ManagerOptions())
	Expect(err).NotTo(HaveOccurred())
	Expect(Setup(mgr, opts)).To(Succeed())
	stopController = testenv.Background(ctx, mgr.Start)
}

func infrastructure(kind string) schema.GroupVersionKind {
	version := "v1beta2"
	if strings.HasPrefix(kind, "Tinkerbell") {
		version = "v1beta1"
	}
	return schema.GroupVersionKind{Group: "infrastructure.cluster.x-k8s.io", Version: version, Kind: kind}
}

func install(kinds ...schema.GroupVersionKind) {
	GinkgoHelper()
	var crds []*apiextensionsv1.CustomResourceDefinition
	for _, kind := range kinds {
		plural := strings.ToLower(kind.Kind) + "s"
		crds = append(crds, &apiextensionsv1.CustomResourceDefinition{
			ObjectMeta: metav1.ObjectMeta{Name: plural + "." + kind.Group},
			Spec: apiextensionsv1.CustomResourceDefinitionSpec{
				Group: kind.Group, Scope: apiextensionsv1.NamespaceScoped,
				Names: apiextensionsv1.CustomResourceDefinitionNames{Kind: kind.Kind, Plural: plural},
				Versions: []apiextensionsv1.CustomResourceDefinitionVersion{{
					Name: kind.Version, Served: true, Storage: true,
					Subresources: &apiextensionsv1.CustomResourceSubresources{Status: &apiextensionsv1.CustomResourceSubresourceStatus{}},
					Schema: &apiextensionsv1.CustomResourceValidation{
						OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)},
					},
				}},
			},
		})
	}
	_, err := envtest.InstallCRDs(env.Config, envtest.CRDInstallOptions{CRDs: crds, MaxTime: time.Minute})
	Expect(err).NotTo(HaveOccurred())
}

// tap sits between the controller and the API server.
type tap struct {
	sync.Mutex
	// requests has "METHOD path" for each one so far.
	requests []string
	counts   map[string]int
	// refused, if set, fails the requests that start with it.
	refused string
}

func (t *tap) refuse(prefix string) {
	t.Lock()
	defer t.Unlock()
	t.refused = prefix
}

func (t *tap) count(request string) int {
	t.Lock()
	defer t.Unlock()
	return t.counts[request]
}

func (t *tap) seen(keep func(string) bool) (requests []string) {
	t.Lock()
	defer t.Unlock()
	for _, request := range t.requests {
		if keep(request) {
			requests = append(requests, request)
		}
	}
	return requests
}

type tapped struct{ next http.RoundTripper }

func (t tapped) RoundTrip(r *http.Request) (*http.Response, error) {
	request := r.Method + " " + r.URL.Path
	wire.Lock()
	wire.requests = append(wire.requests, request)
	wire.counts[request]++
	refused := wire.refused != "" && strings.HasPrefix(request, wire.refused)
	wire.Unlock()
	if refused {
		return nil, http.ErrServerClosed
	}
	return t.next.RoundTrip(r)
}
