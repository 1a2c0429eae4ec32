// Package testenv starts a real API server for tests.
package testenv

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/metalsync/metalsync/internal/kube"
)

// Options says what the API server starts with.
type Options struct {
	// NoCRDs leaves out our CRDs and Metal3's.
	NoCRDs bool
	// Clusters adds the anywhere.eks.amazonaws.com CRDs, which take the API server seconds to load.
	Clusters bool
	// ClusterAPI adds those and Cluster API's, without their webhooks.
	ClusterAPI bool
	// Collectors runs Kubernetes' garbage and namespace collectors too.
	Collectors bool
}

// Env is a running etcd and kube-apiserver.
type Env struct {
	Config *rest.Config
	// Client reads straight from the API server.
	Client client.WithWatch
	// Kubeconfig is the path of an administrator's kubeconfig.
	Kubeconfig string

	env        *envtest.Environment
	collectors *exec.Cmd
}

// Root returns the project's folder.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..")
}

// Start runs the programs that `make test` builds, or those in KUBEBUILDER_ASSETS.
func Start(opts Options) (*Env, error) {
	e := &Env{env: &envtest.Environment{
		BinaryAssetsDirectory:    filepath.Join(Root(), "bin", "envtest"),
		ControlPlaneStartTimeout: 2 * time.Minute,
		ControlPlaneStopTimeout:  time.Minute,
		CRDInstallOptions:        envtest.CRDInstallOptions{MaxTime: time.Minute},
		UseExistingCluster:       new(false),
	}}
	// Without this, an open watch holds up the API server's exit for a minute.
	e.env.ControlPlane.GetAPIServer().Configure().Set("shutdown-send-retry-after", "true")
	e.env.CRDDirectoryPaths = opts.crdPaths()
	var err error
	if e.Config, err = e.env.Start(); err != nil {
		return nil, fmt.Errorf("starting the control plane (`make controlplane` builds it): %w", err)
	}
	if err := e.connect(opts); err != nil {
		return nil, errors.Join(err, e.Stop())
	}
	return e, nil
}

func (o Options) crdPaths() (paths []string) {
	if o.ClusterAPI {
		paths = append(paths, filepath.Join(Root(), "bin", "clusterapi", "crds"))
	}
	if o.NoCRDs {
		return paths
	}
	ours, _ := filepath.Glob(filepath.Join(Root(), "config", "crd", "*", "*.yaml")) // The pattern is well formed.
	return append(paths, slices.DeleteFunc(ours, func(path string) bool {
		return !o.Clusters && !o.ClusterAPI && strings.HasPrefix(filepath.Base(path), "anywhere.")
	})...)
}

func (e *Env) connect(opts Options) error {
	e.Kubeconfig = filepath.Join(e.env.ControlPlane.APIServer.CertDir, "kubeconfig")
	err := os.WriteFile(e.Kubeconfig, e.env.KubeConfig, 0o600)
	if err != nil {
		return err
	}
	if e.Client, err = client.NewWithWatch(e.Config, client.Options{Scheme: kube.NewScheme()}); err != nil {
		return err
	}
	if !opts.Collectors {
		return nil
	}
	cmd := exec.CommandContext(context.Background(),
		filepath.Join(Root(), "bin", "metalsync-controlplane"), "collectors", "--kubeconfig", e.Kubeconfig)
	if err := cmd.Start(); err != nil {
		return err
	}
	e.collectors = cmd
	return nil
}

// Stop ends the processes and removes their data.
func (e *Env) Stop() error {
	if e.collectors != nil {
		_ = e.collectors.Process.Kill()
		_ = e.collectors.Wait()
	}
	return e.env.Stop()
}

// Namespace creates a namespace with a fresh name.
func (e *Env) Namespace(ctx context.Context) (string, error) {
	ns := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "test-"}}
	err := e.Client.Create(ctx, ns)
	return ns.Name, err
}
