package clusterspec

import (
	"cmp"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"

	anywhere "github.com/metalsync/metalsync/api/anywhere/v1alpha1"
	metalsync "github.com/metalsync/metalsync/api/metalsync/v1alpha1"
)

var scheme = sync.OnceValue(func() *runtime.Scheme {
	s := runtime.NewScheme()
	utilruntime.Must(anywhere.AddToScheme(s))
	utilruntime.Must(metalsync.AddToScheme(s))
	return s
})

// New returns an empty object of a kind that describes clusters, or nil for any other kind.
// A reference gives no API group, and no two of these kinds have the same name.
func New(kind string) Object {
	if kind == "GitSync" {
		return nil
	}
	for _, version := range []schema.GroupVersion{anywhere.GroupVersion, metalsync.GroupVersion} {
		created, _ := scheme().New(version.WithKind(kind))
		if o, ok := created.(Object); ok {
			o.GetObjectKind().SetGroupVersionKind(version.WithKind(kind))
			return o
		}
	}
	return nil
}

// Fault is something wrong with one of a cluster's objects.
type Fault struct {
	// Object is the one that has the field.
	Object Object
	*field.Error
	Reason anywhere.FailureReasonType
	// Warning is true if the cluster can be built all the same.
	Warning bool
}

func (f Fault) String() string {
	return KindOf(f.Object) + " " + f.Object.GetName() + ": " + f.Field + " " + f.Detail
}

// Lookup returns an object of the Cluster's namespace, or nil. Resolve does not modify it.
type Lookup func(kind schema.GroupKind, name string) Object

// Resolve gathers what a Cluster names, and fills in defaults. The faults are the
// references that lead nowhere. Previous is the cluster's record, or nil.
func Resolve(cluster *anywhere.Cluster, lookup Lookup, previous *Record) (*Spec, []Fault) {
	r := resolver{Spec: &Spec{Cluster: defaulted(cluster, New("Cluster")).(*anywhere.Cluster)}, lookup: lookup}
	r.follow(r.Cluster)
	for _, name := range []string{cluster.Name, "default"} {
		if r.add(anywhere.Ref{Kind: "VersionCatalog", Name: name}) {
			break
		}
	}
	slices.SortFunc(r.Configs, func(a, b Object) int {
		return cmp.Or(cmp.Compare(KindOf(a), KindOf(b)), cmp.Compare(a.GetName(), b.GetName()))
	})
	r.pinReleases(previous)
	return r.Spec, r.faults
}

type resolver struct {
	*Spec
	lookup Lookup
	faults []Fault
}

func (r *resolver) follow(from Object) {
	for _, ref := range refsOf(from) {
		// A reference with no name or a kind that cannot be named is for Validate to explain.
		if ref.Name == "" || ref.Kind == "Cluster" || New(ref.Kind) == nil || r.add(ref.Ref) {
			continue
		}
		r.faults = append(r.faults, Fault{Object: from, Reason: anywhere.MissingDependentObjectsReason, Error: &field.Error{
			Type: field.ErrorTypeNotFound, Field: ref.path.String(), BadValue: ref.Name,
			Detail: "names " + ref.Kind + " " + ref.Name + ", which is not in namespace " + r.Cluster.Namespace + "; add it there, or correct the name",
		}})
	}
}

// add reports whether the object exists.
func (r *resolver) add(ref anywhere.Ref) bool {
	if slices.ContainsFunc(r.Configs, func(o Object) bool { return KindOf(o) == ref.Kind && o.GetName() == ref.Name }) {
		return true
	}
	empty := New(ref.Kind)
	found := r.lookup(empty.GetObjectKind().GroupVersionKind().GroupKind(), ref.Name)
	if found == nil {
		return false
	}
	config := defaulted(found, empty)
	r.Configs = append(r.Configs, config)
	r.follow(config)
	return true
}

func defaulted(o, ofKind Object) Object {
	o = o.DeepCopyObject().(Object)
	o.GetObjectKind().SetGroupVersionKind(ofKind.GetObjectKind().GroupVersionKind())
	if d, ok := o.(interface{ Default() }); ok {
		d.Default()
	}
	return o
}

func (r *resolver) pinReleases(previous *Record) {
	r.Base = map[string]metalsync.Release{}
	minors := []string{r.MinorOf(nil)}
	for i := range r.Cluster.Spec.WorkerNodeGroupConfigurations {
		minors = append(minors, r.MinorOf(&r.Cluster.Spec.WorkerNodeGroupConfigurations[i]))
	}
	for _, minor := range minors {
		r.Base[minor] = builtIn(minor)
		if previous != nil {
			r.Base[minor] = overlay(r.Base[minor], previous.Spec.Base[minor])
		}
	}
}

type reference struct {
	anywhere.Ref
	path *field.Path
}

func refsOf(o Object) (refs []reference) {
	spec := field.NewPath("spec")
	add := func(ref *anywhere.Ref, path *field.Path) {
		if ref != nil {
			refs = append(refs, reference{*ref, path})
		}
	}
	switch o := o.(type) {
	case *anywhere.Cluster:
		add(&o.Spec.DatacenterRef, spec.Child("datacenterRef"))
		add(o.Spec.GitOpsRef, spec.Child("gitOpsRef"))
		add(o.Spec.ControlPlaneConfiguration.MachineGroupRef, spec.Child("controlPlaneConfiguration", "machineGroupRef"))
		if etcd := o.Spec.ExternalEtcdConfiguration; etcd != nil {
			add(etcd.MachineGroupRef, spec.Child("externalEtcdConfiguration", "machineGroupRef"))
		}
		for i, group := range o.Spec.WorkerNodeGroupConfigurations {
			add(group.MachineGroupRef, spec.Child("workerNodeGroupConfigurations").Index(i).Child("machineGroupRef"))
		}
		for i, ref := range o.Spec.IdentityProviderRefs {
			add(&ref, spec.Child("identityProviderRefs").Index(i))
		}
	case *anywhere.TinkerbellMachineConfig:
		add(&anywhere.Ref{Kind: "TinkerbellTemplateConfig", Name: o.Spec.TemplateRef.Name}, spec.Child("templateRef"))
	case *anywhere.SnowMachineConfig:
		for i, nic := range o.Spec.Network.DirectNetworkInterfaces {
			add(nic.IPPoolRef, spec.Child("network", "directNetworkInterfaces").Index(i).Child("ipPoolRef"))
		}
	}
	return refs
}
