package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"go.etcd.io/etcd/client/pkg/v3/fileutil"
	"go.etcd.io/etcd/server/v3/embed"
	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	genericapiserver "k8s.io/apiserver/pkg/server"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	apiserver "k8s.io/kubernetes/cmd/kube-apiserver/app"
)

// etcd has no credentials of its own, so it listens only on a socket in the private
// folder. The name is relative because socket paths are limited to about 100 bytes.
const etcdSocket = "etcd.sock:0"

// serve prints "ready" once dir/kubeconfig works. It stops on a signal or when
// standard input closes, so it never outlives the process that started it.
func serve(dir string) error {
	private := filepath.Join(dir, "controlplane")
	if err := os.MkdirAll(private, 0o700); err != nil {
		return err
	}
	if err := os.Chdir(private); err != nil {
		return err
	}
	// This waits for a predecessor that is still shutting down.
	lock, err := fileutil.LockFile("lock", os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer func() { _ = lock.Close() }()

	access, err := prepareAccess()
	if err != nil {
		return fmt.Errorf("preparing credentials: %w", err)
	}
	etcd, err := startEtcd()
	if err != nil {
		return fmt.Errorf("starting etcd: %w", err)
	}
	defer etcd.Close()
	return runAPIServer(access)
}

func startEtcd() (*embed.Etcd, error) {
	config := embed.NewConfig()
	config.Dir = "etcd"
	config.LogLevel = "error"
	config.QuotaBackendBytes = 8 << 30
	config.ListenPeerUrls = nil
	config.ListenClientUrls = []url.URL{{Scheme: "unix", Host: etcdSocket}}
	config.AdvertiseClientUrls = config.ListenClientUrls
	config.EnableGRPCGateway = false
	etcd, err := embed.StartEtcd(config)
	if err != nil {
		return nil, err
	}
	select {
	case <-etcd.Server.ReadyNotify():
		return etcd, nil
	case err := <-etcd.Err():
		etcd.Close()
		return nil, err
	}
}

func runAPIServer(access access) error {
	command := apiserver.NewAPIServerCommand()
	command.SetArgs([]string{
		"--etcd-servers=unix://" + etcdSocket,
		"--bind-address=" + loopback,
		"--advertise-address=" + loopback,
		"--secure-port=" + strconv.Itoa(access.port),
		"--endpoint-reconciler-type=none",
		"--service-cluster-ip-range=10.0.0.0/24",
		"--tls-cert-file=" + certFile,
		"--tls-private-key-file=" + keyFile,
		"--token-auth-file=" + tokenFile,
		"--anonymous-auth=false",
		"--authorization-mode=RBAC",
		"--service-account-issuer=https://kubernetes.default.svc",
		"--service-account-key-file=" + signingKeyFile,
		"--service-account-signing-key-file=" + signingKeyFile,
		"--disable-admission-plugins=ServiceAccount",
		"--profiling=false",
		// Without this, an open watch holds up the exit for a minute.
		"--shutdown-send-retry-after=true",
	})

	ctx, stop := context.WithCancel(command.Context())
	defer stop()
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		defer stop()
		return command.Execute()
	})
	// The command ignores any context but its own, which ends on a signal. A second
	// signal would end the process at once, before etcd is closed.
	context.AfterFunc(ctx, func() {
		if command.Context().Err() == nil {
			genericapiserver.RequestShutdown()
		}
	})
	group.Go(func() error {
		if err := waitUntilReady(ctx, access.config); err != nil {
			return err
		}
		fmt.Println("ready")
		go func() {
			_, _ = io.Copy(io.Discard, os.Stdin)
			stop()
		}()
		return runCollectors(ctx, access.config)
	})
	if err := group.Wait(); !errors.Is(err, context.Canceled) {
		return err
	}
	return nil
}

func waitUntilReady(ctx context.Context, config *rest.Config) error {
	clients, err := kubernetes.NewForConfig(config)
	if err != nil {
		return err
	}
	return wait.PollUntilContextTimeout(ctx, 200*time.Millisecond, 5*time.Minute, true, func(ctx context.Context) (bool, error) {
		if clients.RESTClient().Get().AbsPath("/readyz").MaxRetries(0).Do(ctx).Error() != nil {
			return false, nil //nolint:nilerr // Not ready yet.
		}
		_, err := clients.CoreV1().Namespaces().Get(ctx, metav1.NamespaceDefault, metav1.GetOptions{})
		return err == nil, nil
	})
}
