// Package addons installs what a cluster needs once its API server answers: the CNI and the IAM
// authenticator. It also keeps node labels and taints. Every function may be called on every
// pass: an unchanged cluster costs no write and no download.
package addons

import (
	"sync"

	"golang.org/x/sync/singleflight"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/lru"
	"sigs.k8s.io/controller-runtime/pkg/client"

	metalsync "github.com/metalsync/metalsync/api/metalsync/v1alpha1"
	"github.com/metalsync/metalsync/internal/clusterspec"
)

// Target is a cluster to install into.
type Target struct {
	Spec *clusterspec.Spec
	// Management reaches the cluster that holds the Cluster API objects, and Cluster the one that they describe.
	Management, Cluster client.Client
	// Owner is the Cluster API Cluster, which owns the Secrets made beside it. It may be empty.
	Owner metav1.OwnerReference
}

func (t Target) release() metalsync.Release {
	return t.Spec.Release(t.Spec.MinorOf(nil))
}

// Installer installs add-ons. The zero value is ready, and safe for concurrent use.
type Installer struct {
	once   sync.Once
	charts *lru.Cache
	pulls  singleflight.Group
}
