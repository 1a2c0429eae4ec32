package upgrade

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	anywhere "github.com/metalsync/metalsync/api/anywhere/v1alpha1"
)

// role is all that differs between a control plane and a worker group.
type role struct {
	// kind is that of the group, and trigger the annotation with which it asks for an upgrade.
	kind    schema.GroupVersionKind
	trigger string
	// watched is an empty object of that kind.
	watched client.Object
	// machineLabel holds the group's name on its Machines.
	machineLabel string
	// specPath leads to the part of the group that an upgrade stores. It has the version.
	specPath []string

	upgradeKind, suffix string
	blank               func() parent
	hooks
}

// hooks are a role's own parts of an upgrade. Each may run more than once.
type hooks interface {
	// refuse says why the group cannot be upgraded in place, if it cannot.
	refuse(g group) error
	// before runs ahead of each node.
	before(ctx context.Context, s *shared, u *upgrade) error
	// after makes Cluster API see an upgraded machine as current, but for its version.
	after(ctx context.Context, s *shared, u *upgrade, machine *clusterv1.Machine) error
	// conclude runs after the last node.
	conclude(ctx context.Context, s *shared, u *upgrade) error
	// reports says whether the group's own status has caught up.
	reports(g group) bool
}

func (r *role) asks(o client.Object) bool {
	return strings.EqualFold(o.GetAnnotations()[r.trigger], "true")
}

// parent points into a ControlPlaneUpgrade or a MachineDeploymentUpgrade.
type parent struct {
	object            client.Object
	groupRef          *corev1.ObjectReference
	machines          *[]corev1.ObjectReference
	version, specData *string
	// etcdVersion is nil for workers.
	etcdVersion *string
	timeout     **metav1.Duration
	status      *anywhere.ControlPlaneUpgradeStatus
}

// next is the index of the machine whose turn it is.
func (p parent) next() int { return int(p.status.Upgraded + p.status.Skipped) }

// upgrade is a parent with what it refers to.
type upgrade struct {
	parent
	group group
	// spec is the decoded specData. It is untyped, since the fork has fields that our types lack.
	spec map[string]any
}

func decodeSpec(data string) (spec map[string]any, err error) {
	raw, err := base64.StdEncoding.DecodeString(data)
	if err == nil {
		err = json.Unmarshal(raw, &spec)
	}
	if err != nil || len(spec) == 0 {
		return nil, errors.New("the stored spec is not a JSON object in base64; delete this upgrade, and it is made again")
	}
	return spec, nil
}

// group is a KubeadmControlPlane or a MachineDeployment.
type group struct {
	*unstructured.Unstructured
	role *role
}

func (r *role) group(ctx context.Context, c client.Reader, key client.ObjectKey) (group, error) {
	g := group{Unstructured: &unstructured.Unstructured{}, role: r}
	g.SetGroupVersionKind(r.kind)
	return g, c.Get(ctx, key, g.Unstructured)
}

func (g group) spec() map[string]any { return table(g.Object, g.role.specPath...) }

func (g group) version() string { return text(g.spec(), "version") }

func (g group) cluster() client.ObjectKey {
	return beside(g, cmp.Or(text(g.Object, "spec", "clusterName"), g.GetLabels()[clusterv1.ClusterNameLabel], g.GetName()))
}

// machines returns those that are not being deleted, oldest first.
func (g group) machines(ctx context.Context, c client.Reader) ([]clusterv1.Machine, error) {
	var list clusterv1.MachineList
	err := c.List(ctx, &list, client.InNamespace(g.GetNamespace()), client.MatchingLabels{g.role.machineLabel: g.GetName()})
	machines := slices.DeleteFunc(list.Items, func(m clusterv1.Machine) bool { return m.DeletionTimestamp != nil })
	slices.SortFunc(machines, func(a, b clusterv1.Machine) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	})
	return machines, err
}

// liveMachine returns nil for a Machine that is gone or going.
func liveMachine(ctx context.Context, c client.Reader, key client.ObjectKey) (*clusterv1.Machine, error) {
	machine := &clusterv1.Machine{}
	if err := c.Get(ctx, key, machine); err != nil || machine.DeletionTimestamp != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return machine, nil
}

// table returns a copy of the map at a path, or nil.
func table(in map[string]any, path ...string) map[string]any {
	value, _, _ := unstructured.NestedMap(in, path...)
	return value
}

func text(in map[string]any, path ...string) string {
	value, _, _ := unstructured.NestedString(in, path...)
	return value
}
