package baremetalset

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/client-go/rest"
	clocktest "k8s.io/utils/clock/testing"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/metalsync/metalsync/internal/kube"
	"github.com/metalsync/metalsync/internal/sim"
	"github.com/metalsync/metalsync/internal/testenv"
)

var (
	ctx       = context.Background()
	env       *testenv.Env
	k8s       client.Client
	machines  *sim.Machines
	wire      = &tap{}
	testClock = clocktest.NewFakePassiveClock(time.Now())

	stopController, stopMetal3 func()
)

func TestBaremetalSet(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(time.Minute)
	SetDefaultEventuallyPollingInterval(40 * time.Millisecond)
	SetDefaultConsistentlyDuration(4 * settleDelay)
	SetDefaultConsistentlyPollingInterval(settleDelay)
	RunSpecs(t, "OpenStackBaremetalSet")
}

var _ = BeforeSuite(func() {
	ctrl.SetLogger(GinkgoLogr)
	var err error
	env, err = testenv.Start(testenv.Options{Collectors: true})
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(env.Stop)
	k8s = env.Client
	machines, err = sim.OpenMachines("")
	Expect(err).NotTo(HaveOccurred())
	startMetal3()
	startController()
	DeferCleanup(func() { stopController(); stopMetal3() })
})

func startMetal3() {
	stopMetal3 = testenv.Background(ctx, func(ctx context.Context) error {
		return sim.Run(ctx, env.Config, sim.Options{Machines: machines, RetryUnit: 100 * time.Millisecond, ProvisioningLimit: -1})
	})
}

func startController() {
	cfg := rest.CopyConfig(env.Config)
	cfg.Wrap(func(next http.RoundTripper) http.RoundTripper { return tapped{next} })
	mgr, err := ctrl.NewManager(cfg, kube.ManagerOptions())
	Expect(err).NotTo(HaveOccurred())
	Expect(setup(mgr, testClock)).To(Succeed())
	stopController = testenv.Background(ctx, mgr.Start)
}

// tap sits between the controller and the API server.
type tap struct {
	// hostWatch, while locked, holds back the events of hosts.
	hostWatch sync.RWMutex
	// loseAnswers makes writes to hosts succeed and report failure.
	loseAnswers atomic.Bool
	// refuseStatus makes writes to a set's status fail.
	refuseStatus atomic.Bool

	mu       sync.Mutex
	requests []string
}

// seen returns the requests so far, as "METHOD path", that contain all the given parts.
func (t *tap) seen(parts ...string) []string {
	t.mu.Lock()
	defer t.mu.Unlock()
	var found []string
next:
	for _, request := range t.requests {
		for _, part := range parts {
			if !strings.Contains(request, part) {
				continue next
			}
		}
		found = append(found, request)
	}
	return found
}

type tapped struct{ next http.RoundTripper }

func (t tapped) RoundTrip(req *http.Request) (*http.Response, error) {
	if !strings.Contains(req.URL.Path, "/events") {
		wire.mu.Lock()
		wire.requests = append(wire.requests, req.Method+" "+req.URL.Path)
		wire.mu.Unlock()
	}
	if wire.refuseStatus.Load() && strings.HasSuffix(req.URL.Path, "/status") {
		return nil, fmt.Errorf("refused by the test")
	}
	resp, err := t.next.RoundTrip(req)
	switch {
	case err != nil || !strings.Contains(req.URL.Path, "/baremetalhosts"):
	case req.URL.Query().Has("watch"):
		resp.Body = heldBack{resp.Body}
	case req.Method == http.MethodPatch && wire.loseAnswers.Load():
		resp.Body.Close()
		return nil, io.ErrUnexpectedEOF
	}
	return resp, err
}

type heldBack struct{ io.ReadCloser }

func (h heldBack) Read(p []byte) (int, error) {
	n, err := h.ReadCloser.Read(p)
	wire.hostWatch.RLock()
	defer wire.hostWatch.RUnlock()
	return n, err
}
