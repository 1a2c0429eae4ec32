// Package provider is what an infrastructure provider tells the code that builds a cluster.
package provider

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"

	anywhere "github.com/metalsync/metalsync/api/anywhere/v1alpha1"
	metalsync "github.com/metalsync/metalsync/api/metalsync/v1alpha1"
	"github.com/metalsync/metalsync/internal/clusterspec"
)

// Provider builds the objects of one kind of infrastructure. It is given a valid Spec or a
// Redacted copy of one, and reads nothing else: equal input must give equal output.
type Provider interface {
	Cluster(*clusterspec.Spec) (Cluster, error)
	// Machines returns one value, or one for each zone over which the pool is spread.
	Machines(*clusterspec.Spec, Pool) ([]Machines, error)
}

// Role is the part that a group of machines plays.
type Role string

// The roles. The first two are also the names of their groups.
const (
	Etcd         Role = "etcd"
	ControlPlane Role = "control-plane"
	Worker       Role = "worker"
)

// Pool is the control plane, external etcd or a worker group, as the Cluster describes it.
type Pool struct {
	Name string
	Role Role
	// Config is the name of its machine config. It is empty on Docker.
	Config  string
	Release metalsync.Release
	// Worker is nil for the other roles.
	Worker *anywhere.WorkerNodeGroupConfiguration
}

// Resource is an object of another project's kind, with a spec of a local type.
// The builder fills in the namespace and the cluster's labels.
type Resource struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	Spec any `json:"spec"`
	// ClusterScoped keeps the namespace empty.
	ClusterScoped bool `json:"-"`
}

// Cluster is a provider's part of a cluster as a whole.
type Cluster struct {
	// Infrastructure is what the Cluster API Cluster refers to. The builder names it.
	Infrastructure Resource
	// Others are *Resource values, or pointers to Kubernetes and Cluster API types with their TypeMeta set.
	Others  []metav1.Object
	Secrets []Secret
	// Labels go on the Cluster API Cluster.
	Labels map[string]string
	// NoProxy lists the provider's own addresses.
	NoProxy []string
	// Endpoint is nil if the provider balances the API servers itself.
	Endpoint *Endpoint
}

// Endpoint is the control plane's address, and how kube-vip holds it.
type Endpoint struct {
	Host string
	Port int32
	// Interface is empty for that of the default route.
	Interface string
	// Services has kube-vip serve LoadBalancer Services too.
	Services bool
	// External leaves kube-vip out.
	External bool
}

// Machines is a provider's part of one group of machines.
type Machines struct {
	// Template is the machine template. The builder names it.
	Template Resource
	// Zone, if set, is added to the group's name. The pool's count is divided among its zones.
	Zone string
	// FailureDomain is that of a machine deployment.
	FailureDomain string
	// Labels go on the machine deployment and its Machines.
	Labels map[string]string
	// NodeDeletionTimeoutSeconds is nil for Cluster API's default.
	NodeDeletionTimeoutSeconds *int32

	OSFamily anywhere.OSFamily
	Users    []anywhere.UserConfiguration
	HostOS   *anywhere.HostOSConfiguration
	// Node is merged into how each machine registers, at init and at join.
	Node bootstrapv1.NodeRegistrationOptions
	// Adjust, if set, has the last word on the kubeadm configuration.
	Adjust func(*bootstrapv1.KubeadmConfigSpec)

	// Hardware is nil where machines are virtual.
	Hardware *Hardware
	// Warnings name what the machines lack, or do otherwise than the spec asks. Each is "what; remedy".
	Warnings []string
}

// Hardware says which physical machines a group can take.
type Hardware struct {
	// Kind is BareMetalHost, or Tinkerbell's Hardware. They are in the Spec's Namespace.
	Kind string
	// AnyOf has selectors, of which a machine must match one.
	AnyOf []metav1.LabelSelector
}

// Secret is a Secret that the controller makes from others. Building a cluster never sees a value.
type Secret struct {
	Name string
	// Type is empty for Opaque.
	Type string
	// From lists the values needed.
	From []SecretKey
	// Data is given every value in From.
	Data func(map[SecretKey][]byte) (map[string][]byte, error)
}

// SecretKey is one value of a Secret.
type SecretKey struct {
	Secret, Key string
	// Namespace is empty for the Spec's Namespace.
	Namespace string
}
