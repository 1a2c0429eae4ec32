// Package manager runs the controllers against one cluster.
package manager

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"

	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/metalsync/metalsync/api/metalsync/v1alpha1"
	"github.com/metalsync/metalsync/controllers/baremetalset"
	"github.com/metalsync/metalsync/controllers/forge"
	gitsynccontroller "github.com/metalsync/metalsync/controllers/gitsync"
	"github.com/metalsync/metalsync/controllers/host"
	"github.com/metalsync/metalsync/controllers/provisionserver"
	"github.com/metalsync/metalsync/controllers/writeback"
	"github.com/metalsync/metalsync/gitsync"
	"github.com/metalsync/metalsync/internal/kube"
	"github.com/metalsync/metalsync/internal/syncs"
	"github.com/metalsync/metalsync/render"
)

// +kubebuilder:rbac:groups=coordination.k8s.io,resources=leases,verbs=create
// +kubebuilder:rbac:groups=coordination.k8s.io,resources=leases,resourceNames=metalsync,verbs=get;update

// Options says which controllers run, and how.
type Options struct {
	// Controllers names those to run. Empty means all whose CRDs metalsync installed.
	Controllers []string
	// CacheDir keeps Git clones.
	CacheDir string
	// AllowLocal permits repositories on this machine's disk.
	AllowLocal  bool
	LeaderElect bool
	// Sync, if set, is applied as the GitSync named fleet.
	Sync    *v1alpha1.GitSyncSpec
	Servers provisionserver.Options
}

// Standalone returns the options for a process that has a control plane and a data folder to itself.
func (o Options) Standalone(dir string) Options {
	o.CacheDir, o.Servers.LocalDir = cmp.Or(o.CacheDir, filepath.Join(dir, "git")), filepath.Join(dir, "images")
	o.AllowLocal, o.LeaderElect = true, false
	return o
}

// Run installs the CRDs if it may, and runs the controllers until ctx ends.
func Run(ctx context.Context, cfg *rest.Config, opts Options) error {
	direct, err := client.New(cfg, client.Options{Scheme: kube.NewScheme()})
	if err != nil {
		return err
	}
	enabled, err := prepare(ctx, direct, opts)
	if err != nil {
		return err
	}
	mgr, err := ctrl.NewManager(cfg, managerOptions(ctx, opts))
	if err != nil {
		return err
	}

	env := &syncs.Env{
		Cache: mgr.GetCache(), API: mgr.GetAPIReader(), Renderer: render.New(render.Options{}),
		AllowLocal: opts.AllowLocal, RunsSets: slices.Contains(enabled, Sets),
	}
	defer env.Renderer.Close()
	if env.ClusterID, err = clusterID(ctx, direct); err != nil {
		return err
	}
	if env.Git, err = gitsync.NewCache(opts.CacheDir, gitsync.CacheOptions{}); err != nil {
		return err
	}
	if err := setUp(mgr, env, enabled, opts); err != nil {
		return err
	}
	return mgr.Start(ctx)
}

func managerOptions(ctx context.Context, opts Options) ctrl.Options {
	return ctrl.Options{
		Scheme:  kube.NewScheme(),
		Logger:  ctrl.LoggerFrom(ctx),
		Metrics: metricsserver.Options{BindAddress: "0"},
		Cache:   cache.Options{DefaultTransform: cache.TransformStripManagedFields()},
		Client:  client.Options{Cache: &client.CacheOptions{DisableFor: []client.Object{&corev1.Secret{}}}},
		// A process may run one manager after another.
		Controller:                    config.Controller{SkipNameValidation: new(true)},
		LeaderElection:                opts.LeaderElect,
		LeaderElectionID:              "metalsync",
		LeaderElectionNamespace:       syncs.Namespace,
		LeaderElectionReleaseOnCancel: true,
	}
}

func setUp(mgr ctrl.Manager, env *syncs.Env, enabled []string, opts Options) error {
	var now, withMetal3 []func(ctrl.Manager) error
	if slices.Contains(enabled, Syncs) {
		for _, setup := range []func(ctrl.Manager, *syncs.Env) error{gitsynccontroller.Setup, writeback.Setup, forge.Setup} {
			now = append(now, func(mgr ctrl.Manager) error { return setup(mgr, env) })
		}
		withMetal3 = append(withMetal3, host.Setup)
	}
	if slices.Contains(enabled, Servers) {
		now = append(now, func(mgr ctrl.Manager) error { return provisionserver.Setup(mgr, opts.Servers) })
	}
	if slices.Contains(enabled, Sets) {
		withMetal3 = append(withMetal3, baremetalset.Setup)
	}
	if err := setUpAll(mgr, now); err != nil {
		return err
	}
	// Metal3 may be installed later, even by a sync.
	return mgr.Add(manager.RunnableFunc(func(ctx context.Context) error {
		if _, err := mgr.GetRESTMapper().RESTMapping(metal3.GroupVersion.WithKind("BareMetalHost").GroupKind()); err != nil {
			mgr.GetLogger().Info("Waiting for Metal3's CRDs; install Metal3, or run `metalsync sim`")
		}
		for _, kind := range []client.Object{&metal3.BareMetalHost{}, &metal3.HardwareData{}} {
			if kube.WaitUntilServed(ctx, mgr, kind) != nil {
				return ctx.Err()
			}
		}
		return setUpAll(mgr, withMetal3)
	}))
}

func setUpAll(mgr ctrl.Manager, setups []func(ctrl.Manager) error) error {
	for _, setup := range setups {
		if err := setup(mgr); err != nil {
			return fmt.Errorf("setting up a controller: %w", err)
		}
	}
	return nil
}

// clusterID is the UID of kube-system, which lives exactly as long as the cluster's data.
func clusterID(ctx context.Context, c client.Reader) (string, error) {
	var namespace corev1.Namespace
	if err := c.Get(ctx, client.ObjectKey{Name: metav1.NamespaceSystem}, &namespace); err != nil {
		return "", fmt.Errorf("reading the cluster's ID: %w", err)
	}
	return string(namespace.UID), nil
}
