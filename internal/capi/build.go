package capi

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/metalsync/metalsync/internal/capi/provider"
	"github.com/metalsync/metalsync/internal/clusterspec"
)

// Build returns the objects of a valid spec, or of a Redacted copy of one.
func Build(spec *clusterspec.Spec) (*Objects, error) {
	infra, err := providerOf(spec.Cluster.Spec.DatacenterRef.Kind)
	if err != nil {
		return nil, err
	}
	b := &builder{spec: spec, name: spec.Cluster.Name, out: &Objects{}}
	if b.infra, err = infra.Cluster(spec); err != nil {
		return nil, err
	}
	b.out.Secrets = slices.Clone(b.infra.Secrets)
	b.out.Infrastructure = b.resource(b.name, b.infra.Infrastructure)
	for _, other := range b.infra.Others {
		b.out.Others = append(b.out.Others, b.object(other))
	}
	for _, pool := range poolsOf(spec) {
		zones, err := infra.Machines(spec, pool)
		if err != nil {
			return nil, err
		}
		for i, machines := range zones {
			b.out.Groups = append(b.out.Groups, b.group(members{pool, machines, i, len(zones)}))
		}
	}
	b.out.Cluster = b.cluster()
	if b.err != nil {
		return nil, b.err
	}
	return b.out, nil
}

// builder holds one run of Build. It keeps the first error, and what it builds after that is thrown away.
type builder struct {
	spec  *clusterspec.Spec
	name  string
	infra provider.Cluster
	out   *Objects
	err   error
}

func (b *builder) check(err error) {
	if b.err == nil {
		b.err = err
	}
}

func (b *builder) warn(warnings ...string) {
	b.out.Warnings = appendNew(b.out.Warnings, warnings...)
}

func poolsOf(spec *clusterspec.Spec) (pools []provider.Pool) {
	cluster := &spec.Cluster.Spec
	release := spec.Release(spec.MinorOf(nil))
	if etcd := cluster.ExternalEtcdConfiguration; etcd != nil {
		pools = append(pools, provider.Pool{Name: string(provider.Etcd), Role: provider.Etcd, Config: nameOf(etcd.MachineGroupRef), Release: release})
	}
	pools = append(pools, provider.Pool{
		Name: string(provider.ControlPlane), Role: provider.ControlPlane,
		Config: nameOf(cluster.ControlPlaneConfiguration.MachineGroupRef), Release: release,
	})
	for i := range cluster.WorkerNodeGroupConfigurations {
		group := &cluster.WorkerNodeGroupConfigurations[i]
		pools = append(pools, provider.Pool{
			Name: group.Name, Role: provider.Worker, Worker: group,
			Config: nameOf(group.MachineGroupRef), Release: spec.Release(spec.MinorOf(group)),
		})
	}
	return pools
}

func (b *builder) cluster() *unstructured.Unstructured {
	network := b.spec.Cluster.Spec.ClusterNetwork
	cluster := &clusterv1.Cluster{
		TypeMeta:   typeMeta(clusterv1.GroupVersion, "Cluster"),
		ObjectMeta: metav1.ObjectMeta{Name: b.name, Labels: b.infra.Labels},
		Spec: clusterv1.ClusterSpec{
			ClusterNetwork: clusterv1.ClusterNetwork{
				Pods:     clusterv1.NetworkRanges{CIDRBlocks: network.Pods.CIDRBlocks},
				Services: clusterv1.NetworkRanges{CIDRBlocks: network.Services.CIDRBlocks},
			},
			InfrastructureRef: referenceTo(b.out.Infrastructure),
		},
	}
	if endpoint := b.infra.Endpoint; endpoint != nil {
		cluster.Spec.ControlPlaneEndpoint = clusterv1.APIEndpoint{Host: endpoint.Host, Port: endpoint.Port}
	}
	var fork forkCluster
	for _, group := range b.out.Groups {
		switch group.Role {
		case provider.ControlPlane:
			cluster.Spec.ControlPlaneRef = referenceTo(group.Owner)
		case provider.Etcd:
			fork.ManagedExternalEtcdRef = referenceTo(group.Owner)
		case provider.Worker:
		}
	}
	o := b.object(cluster)
	b.extend(o, fork, "spec")
	return o
}

func (b *builder) resource(name string, r provider.Resource) *unstructured.Unstructured {
	r.Name = name
	return b.object(&r)
}

// object returns a typed object as it is applied: in the cluster's namespace, and with its labels.
func (b *builder) object(typed metav1.Object) *unstructured.Unstructured {
	o := &unstructured.Unstructured{Object: b.fields(typed)}
	delete(o.Object, "status")
	if r, ok := typed.(*provider.Resource); !ok || !r.ClusterScoped {
		o.SetNamespace(b.spec.Namespace())
	}
	o.SetLabels(merged(o.GetLabels(), map[string]string{
		clusterv1.ClusterNameLabel: b.name, clusterspec.ClusterNameLabel: b.name, clusterspec.ClusterNamespaceLabel: b.spec.Cluster.Namespace,
	}))
	if o.GetKind() == "" {
		b.check(errors.New("the provider gave an object with no kind"))
	}
	return o
}

// fields returns a value as JSON has it, without its nulls.
func (b *builder) fields(value any) map[string]any {
	fields := map[string]any{}
	data, err := json.Marshal(value)
	if err == nil {
		err = json.Unmarshal(data, &fields)
	}
	if err != nil {
		b.check(fmt.Errorf("encoding %T: %w", value, err))
	}
	DropNulls(fields)
	return fields
}

// DropNulls removes every null from the maps in a decoded value.
func DropNulls(value any) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			DropNulls(item)
		}
	case map[string]any:
		maps.DeleteFunc(value, func(_ string, item any) bool { return item == nil })
		for _, item := range value {
			DropNulls(item)
		}
	}
}

func typeMeta(version schema.GroupVersion, kind string) metav1.TypeMeta {
	return metav1.TypeMeta{APIVersion: version.String(), Kind: kind}
}

func referenceTo(o *unstructured.Unstructured) clusterv1.ContractVersionedObjectReference {
	return clusterv1.ContractVersionedObjectReference{APIGroup: o.GroupVersionKind().Group, Kind: o.GetKind(), Name: o.GetName()}
}

func merged(all ...map[string]string) map[string]string {
	union := map[string]string{}
	for _, m := range all {
		maps.Copy(union, m)
	}
	return union
}
