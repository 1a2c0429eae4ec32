// Package workload connects to the clusters that Cluster API has built.
package workload

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/metalsync/metalsync/internal/kube"
)

const (
	// requestTimeout keeps a dead cluster from holding up the others.
	requestTimeout = 10 * time.Second
	// maxIdle is how long the client of a cluster that may be gone is kept.
	maxIdle = time.Hour
)

var scheme = sync.OnceValue(kube.NewScheme)

// Clients keeps a client for each cluster. The zero value is ready, and safe for concurrent use.
type Clients struct {
	mu   sync.Mutex
	kept map[types.NamespacedName]*connection
}

type connection struct {
	kubeconfig [sha256.Size]byte
	client     client.Client
	used       time.Time
}

// For returns a client, with no cache, for a Cluster API Cluster. It sends that cluster no request.
// Until Cluster API has written the kubeconfig, the error is a NotFound.
func (c *Clients) For(ctx context.Context, reader client.Reader, capiCluster types.NamespacedName) (client.Client, error) {
	kubeconfig, err := read(ctx, reader, capiCluster)
	if err != nil {
		return nil, err
	}
	sum := sha256.Sum256(kubeconfig)
	c.mu.Lock()
	defer c.mu.Unlock()
	if kept := c.kept[capiCluster]; kept != nil && kept.kubeconfig == sum {
		kept.used = time.Now()
		return kept.client, nil
	}
	config, err := parse(capiCluster, kubeconfig)
	if err != nil {
		return nil, err
	}
	made, err := client.New(config, client.Options{Scheme: scheme()})
	if err != nil {
		return nil, fmt.Errorf("the kubeconfig of cluster %s: %w", capiCluster, err)
	}
	if c.kept == nil {
		c.kept = map[types.NamespacedName]*connection{}
	}
	maps.DeleteFunc(c.kept, func(_ types.NamespacedName, kept *connection) bool { return time.Since(kept.used) > maxIdle })
	c.kept[capiCluster] = &connection{kubeconfig: sum, client: made, used: time.Now()}
	return made, nil
}

// Config returns the address and credentials of a Cluster API Cluster.
func Config(ctx context.Context, reader client.Reader, capiCluster types.NamespacedName) (*rest.Config, error) {
	kubeconfig, err := read(ctx, reader, capiCluster)
	if err != nil {
		return nil, err
	}
	return parse(capiCluster, kubeconfig)
}

func secretOf(cluster types.NamespacedName) types.NamespacedName {
	cluster.Name += "-kubeconfig"
	return cluster
}

func read(ctx context.Context, reader client.Reader, cluster types.NamespacedName) ([]byte, error) {
	var secret corev1.Secret
	if err := reader.Get(ctx, secretOf(cluster), &secret); err != nil {
		return nil, fmt.Errorf("reading the kubeconfig of cluster %s: %w", cluster, err)
	}
	return secret.Data["value"], nil
}

func parse(cluster types.NamespacedName, kubeconfig []byte) (*rest.Config, error) {
	config, err := selfContained(kubeconfig)
	if err != nil {
		return nil, fmt.Errorf("key \"value\" of Secret %s: %w", secretOf(cluster), err)
	}
	config.Timeout, config.QPS, config.Burst, config.UserAgent = requestTimeout, 100, 200, "metalsync"
	return config, nil
}

// selfContained refuses what would let the Secret's writer read our files or run a program as us.
func selfContained(kubeconfig []byte) (*rest.Config, error) {
	file, err := clientcmd.Load(kubeconfig)
	if err != nil {
		// The parser's message can quote the credentials.
		return nil, errors.New("it is not a kubeconfig")
	}
	for name, user := range file.AuthInfos {
		switch {
		case user.Exec != nil || user.AuthProvider != nil:
			return nil, fmt.Errorf("user %q has an exec plugin or an auth provider; give it a token or a client certificate", name)
		case user.TokenFile != "" || user.ClientCertificate != "" || user.ClientKey != "":
			return nil, fmt.Errorf("user %q names a local file; put its content in the kubeconfig", name)
		}
	}
	for name, cluster := range file.Clusters {
		if cluster.CertificateAuthority != "" {
			return nil, fmt.Errorf("cluster %q names a local file; use certificate-authority-data", name)
		}
	}
	config, err := clientcmd.NewDefaultClientConfig(*file, &clientcmd.ConfigOverrides{}).ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("it is empty, or has no current context with a server")
	}
	return config, err
}
