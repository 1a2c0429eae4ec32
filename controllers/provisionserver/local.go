package provisionserver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"sync"
	"syscall"

	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/source"

	baremetal "github.com/metalsync/metalsync/api/baremetal/v1beta1"
	"github.com/metalsync/metalsync/api/condition"
	"github.com/metalsync/metalsync/internal/imageserver"
)

// local serves images from this process, and keeps each in <dir>/<namespace>/<name>.
type local struct {
	dir     string
	address netip.Addr
	queue   workqueue.TypedRateLimitingInterface[ctrl.Request]

	// mu keeps shutdown apart from the controller's one worker.
	mu      sync.Mutex
	stopped bool
	sites   map[client.ObjectKey]*site
}

// site is one server's listener and image. Either may be nil.
type site struct {
	address  string
	listener *imageserver.Server
	pull     *pull
}

var errStopped = errors.New("the controller is stopping")

func newLocal(mgr ctrl.Manager, opts Options) (*local, error) {
	address, err := netip.ParseAddr(cmp.Or(opts.LocalAddress, "127.0.0.1"))
	if err != nil || address.IsUnspecified() {
		return nil, fmt.Errorf("cannot serve images on %q: name one IP address of this machine that the hosts can reach", opts.LocalAddress)
	}
	l := &local{dir: opts.LocalDir, address: address, sites: map[client.ObjectKey]*site{}}
	return l, mgr.Add(l)
}

// Start waits for the manager to stop, then frees the ports. The images stay.
func (l *local) Start(ctx context.Context) error {
	<-ctx.Done()
	l.mu.Lock()
	defer l.mu.Unlock()
	l.stopped = true
	for _, site := range l.sites {
		site.stopListening()
		site.stopPull()
	}
	return nil
}

func (l *local) sources() []source.Source {
	return []source.Source{source.Func(func(_ context.Context, queue workqueue.TypedRateLimitingInterface[ctrl.Request]) error {
		l.queue = queue
		return nil
	})}
}

func (l *local) unused(spec *baremetal.OpenStackProvisionServerSpec) []string {
	return fieldsSet(map[string]bool{
		"nodeSelector":   len(spec.NodeSelector) > 0,
		"osImageDir":     spec.OSImageDir != "",
		"resources":      spec.Resources.Size() > 0,
		"serviceAccount": spec.ServiceAccount != "",
	})
}

// reserve keeps the port open, so that no other process takes it before serve is called.
func (l *local) reserve(s *server, port int32) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	address, err := l.addressOf(s)
	if err != nil {
		address = l.address
	}
	// Another port would not mend any other fault, and serve reports it.
	return l.stopped || !errors.Is(l.site(s).listen(hostPort(address.String(), port)), syscall.EADDRINUSE)
}

func (l *local) serve(ctx context.Context, s *server, port int32) (observation, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.stopped {
		return observation{}, errStopped
	}
	site, seen := l.site(s), observation{nic: s.Spec.Interface}
	image, pullErr := l.image(ctx, s, site)
	if address, err := l.addressOf(s); err != nil {
		site.stopListening()
		seen.addressError = err.Error()
	} else if err := site.listen(hostPort(address.String(), port)); err != nil {
		seen.address = address.String()
		seen.fail(serviceConfigReady, err.Error())
	} else {
		seen.address = address.String()
		seen.add(condition.True(serviceConfigReady, "Listening on "+site.address))
		site.listener.Offer(image)
	}
	switch {
	case pullErr != nil:
		seen.fail(deploymentReady, pullErr.Error())
	case image == nil:
		seen.add(condition.Waiting(deploymentReady, "Pulling "+s.EffectiveSpec().OSContainerImageURL))
	default:
		seen.add(condition.True(deploymentReady, "The image is pulled and verified"))
		if site.listener != nil {
			seen.sha256 = image.SHA256
		}
	}
	return seen, nil
}

// image returns the server's image if it is here, and otherwise sees that it is being pulled.
func (l *local) image(ctx context.Context, s *server, site *site) (*imageserver.Image, error) {
	key, spec := client.ObjectKeyFromObject(s), s.EffectiveSpec()
	dir := filepath.Join(l.folder(key), digest(string(s.UID), spec.OSContainerImageURL, spec.OSImage))
	if image, ok := imageserver.Pulled(dir, spec.OSImage); ok && (site.pull == nil || site.pull.dir == dir) {
		site.stopPull()
		return &image, nil
	}
	if site.pull == nil || site.pull.dir != dir || site.pull.finished() {
		site.stopPull()
		site.pull = startPull(ctx, spec.OSContainerImageURL, spec.OSImage, dir, func() { l.queue.Add(ctrl.Request{NamespacedName: key}) })
	}
	return nil, site.pull.lastError()
}

// keep matters after a restart, when nothing else would open the port again.
func (l *local) keep(ctx context.Context, s *server) error {
	if s.Status.LocalImageURL == "" || s.Status.Port == 0 || s.Status.ObservedGeneration != s.Generation {
		return nil
	}
	_, err := l.serve(ctx, s, s.Status.Port)
	return err
}

func (l *local) remove(key client.ObjectKey) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if site := l.sites[key]; site != nil {
		site.stopListening()
		site.stopPull()
		delete(l.sites, key)
	}
	return os.RemoveAll(l.folder(key))
}

func (l *local) folder(key client.ObjectKey) string {
	return filepath.Join(l.dir, key.Namespace, key.Name)
}

func (l *local) addressOf(s *server) (netip.Addr, error) {
	if s.Spec.Interface == "" {
		return l.address, nil
	}
	return imageserver.InterfaceAddress(s.Spec.Interface)
}

func (l *local) site(s *server) *site {
	key := client.ObjectKeyFromObject(s)
	if l.sites[key] == nil {
		l.sites[key] = &site{}
	}
	return l.sites[key]
}

func (s *site) listen(address string) (err error) {
	if s.listener == nil || s.address != address {
		s.stopListening()
		s.address = address
		s.listener, err = imageserver.Listen(address)
	}
	return err
}

func (s *site) stopListening() {
	if s.listener != nil {
		s.listener.Close()
		s.listener = nil
	}
}

func (s *site) stopPull() {
	if s.pull != nil {
		s.pull.stop()
		s.pull = nil
	}
}
