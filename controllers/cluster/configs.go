package cluster

import (
	"context"
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	anywhere "github.com/metalsync/metalsync/api/anywhere/v1alpha1"
	"github.com/metalsync/metalsync/internal/clusterspec"
	"github.com/metalsync/metalsync/internal/fleet"
)

// tendConfigs sets the owners and the status of what the Cluster names.
func (r *reconciler) tendConfigs(ctx context.Context, s *scope) error {
	for ref, config := range s.configs {
		if err := patch(ctx, r.client, config, func(o clusterspec.Object) { setOwner(o, ref, s.cluster) }); err != nil {
			return err
		}
		if s.olderNames(ref) {
			continue
		}
		before := config.DeepCopyObject().(client.Object)
		setValidity(config, slices.DeleteFunc(slices.Clone(s.faults), func(f clusterspec.Fault) bool { return refTo(f.Object) != ref }))
		if reflect.DeepEqual(before, config) {
			continue
		}
		if err := r.client.Status().Patch(ctx, config, client.MergeFrom(before)); ignoreAbsent(err) != nil {
			return err
		}
	}
	return nil
}

func refTo(o clusterspec.Object) anywhere.Ref {
	return anywhere.Ref{Kind: clusterspec.KindOf(o), Name: o.GetName()}
}

// setOwner has a config go with its last Cluster. What Git manages is for its sync to prune, and a catalogue is for all.
func setOwner(config clusterspec.Object, ref anywhere.Ref, cluster *anywhere.Cluster) {
	_, managed := fleet.SyncOf(config)
	wanted := !managed && ref.Kind != "VersionCatalog"
	owners := config.GetOwnerReferences()
	at := slices.IndexFunc(owners, func(owner metav1.OwnerReference) bool { return owner.UID == cluster.UID })
	switch {
	case wanted && at < 0:
		config.SetOwnerReferences(append(owners, metav1.OwnerReference{APIVersion: anywhere.GroupVersion.String(), Kind: "Cluster", Name: cluster.Name, UID: cluster.UID}))
	case !wanted && at >= 0:
		config.SetOwnerReferences(slices.Delete(owners, at, at+1))
	}
}

// olderNames reports whether an older Cluster names a config too. Two may judge it differently, so only one reports.
func (s *scope) olderNames(ref anywhere.Ref) bool {
	return slices.ContainsFunc(s.others, func(other neighbour) bool {
		return other.spec.Cluster.Namespace == s.cluster.Namespace && compareAge(other.spec.Cluster, s.cluster) < 0 &&
			slices.ContainsFunc(other.spec.Configs, func(o clusterspec.Object) bool { return refTo(o) == ref })
	})
}

func setValidity(config clusterspec.Object, faults []clusterspec.Fault) {
	valid := len(faults) == 0
	var message *string
	if !valid {
		message = new(bounded(listFaults(faults)))
	}
	switch o := config.(type) {
	case *anywhere.VSphereDatacenterConfig:
		o.Status.SpecValid, o.Status.FailureMessage, o.Status.ObservedGeneration = valid, message, o.Generation
	case *anywhere.CloudStackDatacenterConfig:
		o.Status.SpecValid, o.Status.FailureMessage, o.Status.ObservedGeneration = valid, message, o.Generation
	case *anywhere.CloudStackMachineConfig:
		o.Status.SpecValid, o.Status.FailureMessage = valid, message
	case *anywhere.SnowMachineConfig:
		o.Status.SpecValid, o.Status.FailureMessage = valid, message
	}
}
