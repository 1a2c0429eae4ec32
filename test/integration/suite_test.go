// Package integration_test runs the controllers in this process, against a real
// API server and real Git servers. Only the machines are simulated.
package integration_test

import (
	"context"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/metalsync/metalsync/internal/kube"
	"github.com/metalsync/metalsync/internal/manager"
	"github.com/metalsync/metalsync/internal/sim"
	"github.com/metalsync/metalsync/internal/testenv"
	"github.com/metalsync/metalsync/render"
	"github.com/metalsync/metalsync/test/internal/rig"
)

var (
	ctx      = context.Background()
	env      *testenv.Env
	machines *sim.Machines
	cacheDir string
	// stopControllers ends the controllers that startControllers started.
	stopControllers func()
	api             = &tap{}
)

func TestMain(m *testing.M) {
	render.ServeWorker()
	m.Run()
}

func TestIntegration(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(rig.Patience / 2)
	SetDefaultEventuallyPollingInterval(50 * time.Millisecond)
	SetDefaultConsistentlyDuration(time.Second)
	SetDefaultConsistentlyPollingInterval(100 * time.Millisecond)
	RunSpecs(t, "Integration")
}

var _ = BeforeSuite(func() {
	log.SetLogger(GinkgoLogr)
	var err error
	env, err = testenv.Start(testenv.Options{Collectors: true})
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(env.Stop)
	Expect(sim.InstallAdmission(ctx, env.Client)).To(Succeed())
	machines, err = sim.OpenMachines("")
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(background(func(ctx context.Context) error {
		return sim.Run(ctx, kube.Tuned(env.Config), sim.Options{Machines: machines, RetryUnit: 100 * time.Millisecond})
	}))
	cacheDir = GinkgoT().TempDir()
	startControllers()
	DeferCleanup(func() { stopControllers() })
})

func startControllers() {
	config := kube.Tuned(env.Config)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return tapped{next} })
	stopControllers = background(func(ctx context.Context) error {
		return manager.Run(ctx, rest.CopyConfig(config), manager.Options{CacheDir: cacheDir})
	})
	Eventually(func() error { return env.Client.Get(ctx, keyOf("", "metalsync-system"), namespaceObject()) }).Should(Succeed())
}

func restartControllers() {
	stopControllers()
	startControllers()
}

func background(run func(context.Context) error) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	done := make(chan struct{})
	go func() {
		defer GinkgoRecover()
		defer close(done)
		if err := run(ctx); ctx.Err() == nil {
			Expect(err).NotTo(HaveOccurred())
		}
	}()
	return func() {
		cancel()
		<-done
	}
}

// tap sees the controllers' writes on their way to the real API server.
type tap struct {
	mu     sync.Mutex
	writes []string
	// before may act first, or cut the connection by returning an error.
	before func(write string) error
}

// since returns "METHOD path" of each write to a namespace from now on. Dry runs are left out.
func (t *tap) since(namespace string) func() []string {
	t.mu.Lock()
	defer t.mu.Unlock()
	start := len(t.writes)
	return func() (writes []string) {
		t.mu.Lock()
		defer t.mu.Unlock()
		for _, write := range t.writes[start:] {
			if method, rest, ok := strings.Cut(write, "/namespaces/"+namespace+"/"); ok && !strings.HasPrefix(rest, "events") {
				writes = append(writes, strings.Fields(method)[0]+" "+rest)
			}
		}
		return writes
	}
}

func (t *tap) intercept(before func(write string) error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.before = before; before != nil {
		DeferCleanup(func() { t.intercept(nil) })
	}
}

type tapped struct{ next http.RoundTripper }

func (t tapped) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.Method != http.MethodGet && !req.URL.Query().Has("dryRun") {
		write := req.Method + " " + req.URL.Path
		api.mu.Lock()
		api.writes = append(api.writes, write)
		before := api.before
		api.mu.Unlock()
		if before != nil {
			if err := before(write); err != nil {
				return nil, err
			}
		}
	}
	return t.next.RoundTrip(req)
}
