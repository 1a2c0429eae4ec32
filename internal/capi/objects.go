// Package capi turns a cluster's spec into Cluster API v1beta2 objects. It takes values and
// returns values. Objects are built typed and handed over unstructured, ready to apply.
package capi

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/metalsync/metalsync/internal/capi/provider"
)

// Objects is everything that a cluster needs in the management cluster.
type Objects struct {
	Cluster        *unstructured.Unstructured
	Infrastructure *unstructured.Unstructured
	// Others are the objects whose change replaces no machine.
	Others  []*unstructured.Unstructured
	Secrets []provider.Secret
	// Groups are in the order in which they take a change: etcd, the control plane, the workers.
	Groups []Group
	// Fork names the features in use that only EKS Anywhere's fork of Cluster API has.
	Fork []string
	// Warnings name what the objects lack, or do otherwise than the spec asks. Each is "what; remedy".
	Warnings []string
}

// Group is one set of like machines.
type Group struct {
	// Name is that of its role, or what follows "<cluster>-" in its machine deployment's name.
	Name string
	Role provider.Role
	// Version is the full Kubernetes version. It is empty for etcd.
	Version string
	// Min and Max bound the number of machines, and Count is the number to start with.
	Min, Max, Count int32
	// Autoscaled is true if Owner has no replicas, because an autoscaler sets them.
	Autoscaled bool
	// Surge is how many machines beyond the count exist while the group rolls.
	Surge   int32
	InPlace bool
	// Labels and Taints are those of its nodes.
	Labels   map[string]string
	Taints   []corev1.Taint
	Hardware *provider.Hardware

	// Owner is the EtcdadmCluster, KubeadmControlPlane or MachineDeployment.
	Owner *unstructured.Unstructured
	// MachineTemplate, and for workers BootstrapTemplate, have names that end in "-1", and Owner refers to them.
	MachineTemplate, BootstrapTemplate *unstructured.Unstructured
	// HealthCheck is nil for etcd.
	HealthCheck *unstructured.Unstructured
}

// Shape returns all that a group's machines are made from, less their version. Cluster API
// replaces machines when either part changes, and for nothing else that we write.
func (g *Group) Shape() (machine, bootstrap map[string]any) {
	nested := func(o *unstructured.Unstructured, path ...string) any {
		value, _, _ := unstructured.NestedFieldNoCopy(o.Object, path...)
		return value
	}
	switch g.Role {
	case provider.Etcd:
		bootstrap, _ = nested(g.Owner, "spec", "etcdadmConfigSpec").(map[string]any)
	case provider.ControlPlane:
		bootstrap, _ = nested(g.Owner, "spec", "kubeadmConfigSpec").(map[string]any)
	default:
		bootstrap, _ = nested(g.BootstrapTemplate, "spec", "template", "spec").(map[string]any)
	}
	return map[string]any{
		"template":      nested(g.MachineTemplate, "spec", "template", "spec"),
		"annotations":   nested(g.MachineTemplate, "metadata", "annotations"),
		"failureDomain": nested(g.Owner, "spec", "template", "spec", "failureDomain"),
	}, bootstrap
}
