package restore_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/fluxcd/pkg/apis/meta"
	"github.com/fluxcd/pkg/runtime/conditions"
	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	baremetal "github.com/metalsync/metalsync/api/baremetal/v1beta1"
	"github.com/metalsync/metalsync/api/metalsync/v1alpha1"
	"github.com/metalsync/metalsync/internal/fleet"
	"github.com/metalsync/metalsync/internal/kube"
	"github.com/metalsync/metalsync/internal/manager"
	"github.com/metalsync/metalsync/internal/sim"
	"github.com/metalsync/metalsync/internal/syncs"
	"github.com/metalsync/metalsync/internal/testenv"
)

var syncKey = types.NamespacedName{Namespace: syncs.Namespace, Name: "lab"}

// cluster is one management cluster. The machines and the repository outlive it.
type cluster struct {
	*testenv.Env
	stopControllers, stopMetal3 func()
	// destroy ends its processes and removes its data.
	destroy func()
}

func (w *world) newCluster(opts testenv.Options) *cluster {
	GinkgoHelper()
	env, err := testenv.Start(opts)
	Expect(err).NotTo(HaveOccurred())
	c := &cluster{Env: env, stopControllers: func() {}, stopMetal3: func() {}}
	c.destroy = sync.OnceFunc(func() {
		c.stopControllers()
		c.stopMetal3()
		Expect(env.Stop()).To(Succeed())
	})
	w.clusters = append(w.clusters, c)
	return c
}

func (c *cluster) startMetal3(machines *sim.Machines) {
	GinkgoHelper()
	Expect(sim.InstallAdmission(ctx, c.Client)).To(Succeed())
	c.stopMetal3 = testenv.Background(ctx, func(ctx context.Context) error {
		return sim.Run(ctx, kube.Tuned(c.Config), sim.Options{Machines: machines, RetryUnit: 100 * time.Millisecond})
	})
}

// startControllers is `metalsync run`, with --url if there is a spec.
func (c *cluster) startControllers(spec *v1alpha1.GitSyncSpec) {
	GinkgoHelper()
	dir, err := os.MkdirTemp("", "metalsync-test-")
	Expect(err).NotTo(HaveOccurred())
	c.stopControllers = testenv.Background(ctx, func(ctx context.Context) error {
		defer os.RemoveAll(dir)
		return manager.Run(ctx, kube.Tuned(c.Config), manager.Options{CacheDir: dir, Sync: spec})
	})
}

func (c *cluster) run(code int, args ...string) string {
	GinkgoHelper()
	return finish(start(c.Kubeconfig, args...), code)
}

func (c *cluster) hosts() map[string]*metal3.BareMetalHost {
	GinkgoHelper()
	var list metal3.BareMetalHostList
	Expect(c.Client.List(ctx, &list)).To(Succeed())
	hosts := map[string]*metal3.BareMetalHost{}
	for i := range list.Items {
		hosts[list.Items[i].Name] = &list.Items[i]
	}
	return hosts
}

func (c *cluster) host(name string) func() (*metal3.BareMetalHost, error) {
	return func() (*metal3.BareMetalHost, error) {
		host := &metal3.BareMetalHost{}
		return host, c.Client.Get(ctx, client.ObjectKey{Namespace: site, Name: name}, host)
	}
}

func (c *cluster) doubtful() (names []string) {
	for name, host := range c.hosts() {
		if fleet.Doubtful(host) {
			Expect(fleet.Paused(host)).To(BeTrue())
			names = append(names, name)
		}
	}
	return names
}

func (c *cluster) set() *baremetal.OpenStackBaremetalSet {
	set := &baremetal.OpenStackBaremetalSet{}
	Expect(client.IgnoreNotFound(c.Client.Get(ctx, client.ObjectKey{Namespace: site, Name: "compute"}, set))).To(Succeed())
	return set
}

func (c *cluster) condition(sync types.NamespacedName, kind string) func() metav1.Condition {
	return func() metav1.Condition {
		live := &v1alpha1.GitSync{}
		if c.Client.Get(ctx, sync, live) != nil || conditions.Get(live, kind) == nil {
			return metav1.Condition{}
		}
		return *conditions.Get(live, kind)
	}
}

func (c *cluster) ready() metav1.Condition {
	return c.condition(syncKey, meta.ReadyCondition)()
}

func (c *cluster) patch(o client.Object, patch string) {
	GinkgoHelper()
	Expect(c.Client.Patch(ctx, o, client.RawPatch(types.MergePatchType, []byte(patch)))).To(Succeed())
}

// gate is a way to the API server that counts writes, and stops answering at one of them.
type gate struct {
	kubeconfig string
	writes     atomic.Int64
	reached    chan struct{}
}

// gate lets limit writes through. The next reaches the server too, but its answer is lost.
func (c *cluster) gate(limit int64) *gate {
	GinkgoHelper()
	target, err := url.Parse(c.Config.Host)
	Expect(err).NotTo(HaveOccurred())
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.Transport, err = rest.TransportFor(c.Config)
	Expect(err).NotTo(HaveOccurred())
	proxy.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }

	g, done := &gate{kubeconfig: filepath.Join(GinkgoT().TempDir(), "kubeconfig"), reached: make(chan struct{})}, make(chan struct{})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		n := int64(0)
		if req.Method != http.MethodGet && !req.URL.Query().Has("dryRun") {
			n = g.writes.Add(1)
		}
		if n <= limit {
			proxy.ServeHTTP(w, req)
			return
		}
		if n == limit+1 {
			proxy.ServeHTTP(httptest.NewRecorder(), req)
			close(g.reached)
		}
		<-done
	}))
	DeferCleanup(func() { close(done); server.Close() })
	config := `{"current-context":"c","contexts":[{"name":"c","context":{"cluster":"c"}}],"clusters":[{"name":"c","cluster":{"server":"URL"}}]}`
	Expect(os.WriteFile(g.kubeconfig, []byte(strings.Replace(config, "URL", server.URL, 1)), 0o600)).To(Succeed())
	return g
}
