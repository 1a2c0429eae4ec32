// Package clusterspec joins a Cluster to the objects that it names, and judges the whole.
// It takes values and returns values, so check, plan and the controller get the same answer.
package clusterspec

import (
	"cmp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	anywhere "github.com/metalsync/metalsync/api/anywhere/v1alpha1"
	metalsync "github.com/metalsync/metalsync/api/metalsync/v1alpha1"
)

// SystemNamespace holds the Cluster API objects of every provider but Metal3.
const SystemNamespace = "eksa-system"

// The labels that lead from a cluster's Cluster API objects back to its Cluster.
const (
	ClusterNameLabel      = "cluster.anywhere.eks.amazonaws.com/cluster-name"
	ClusterNamespaceLabel = "cluster.anywhere.eks.amazonaws.com/cluster-namespace"
)

// Object is a Cluster, or something that one can name.
type Object interface {
	metav1.Object
	runtime.Object
}

// Spec is all that a cluster is built from. Its objects have their defaults and their kind set.
type Spec struct {
	Cluster *anywhere.Cluster
	// Configs has each object that the Cluster names, directly or not, and its VersionCatalog.
	Configs []Object
	// Base has, for each minor version in use, the release that the catalogue is laid over.
	// A cluster keeps the one that it started with, so a newer metalsync replaces no machine.
	Base map[string]metalsync.Release
}

// Named returns the config of a type with the given name, or nil.
func Named[T Object](s *Spec, name string) T {
	for _, o := range s.Configs {
		if typed, ok := o.(T); ok && o.GetName() == name {
			return typed
		}
	}
	var none T
	return none
}

// All returns the configs of a type.
func All[T Object](s *Spec) []T {
	var all []T
	for _, o := range s.Configs {
		if typed, ok := o.(T); ok {
			all = append(all, typed)
		}
	}
	return all
}

// One returns the first config of a type, or nil. It suits the kinds of which a cluster has one.
func One[T Object](s *Spec) T {
	var none T
	return append(All[T](s), none)[0]
}

// KindOf returns the kind of one of a Spec's objects.
func KindOf(o Object) string {
	return o.GetObjectKind().GroupVersionKind().Kind
}

// Namespace returns the namespace of the cluster's Cluster API objects.
func (s *Spec) Namespace() string {
	if datacenter := One[*metalsync.Metal3DatacenterConfig](s); datacenter != nil {
		return datacenter.Spec.HostNamespace
	}
	return SystemNamespace
}

// MinorOf returns the Kubernetes minor version of a worker group, or of the control plane if that is nil.
func (s *Spec) MinorOf(group *anywhere.WorkerNodeGroupConfiguration) string {
	var own anywhere.KubernetesVersion
	if group != nil && group.KubernetesVersion != nil {
		own = *group.KubernetesVersion
	}
	return string(cmp.Or(own, s.Cluster.Spec.KubernetesVersion))
}
