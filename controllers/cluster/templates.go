package cluster

import (
	"cmp"
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/metalsync/metalsync/internal/capi"
	"github.com/metalsync/metalsync/internal/clusterspec"
)

// ensureTemplates returns the names of templates that hold what the group wants. It counts on from those that the owner names.
func (r *reconciler) ensureTemplates(ctx context.Context, s *scope, group *capi.Group, owner capi.Live) (machine, bootstrap string, err error) {
	machine, bootstrap = owner.Templates()
	if machine, err = r.ensureTemplate(ctx, s, group.MachineTemplate, machine); err != nil || group.BootstrapTemplate == nil {
		return machine, "", err
	}
	bootstrap, err = r.ensureTemplate(ctx, s, group.BootstrapTemplate, bootstrap)
	return machine, bootstrap, err
}

// ensureTemplate finds a template that was made before a crash by its content, and passes over any that has another.
func (r *reconciler) ensureTemplate(ctx context.Context, s *scope, want *unstructured.Unstructured, current string) (string, error) {
	for name := cmp.Or(current, want.GetName()); ; name = capi.NextName(name) {
		sealed := capi.SealedTemplate(want, name)
		live, err := r.getLike(ctx, sealed)
		switch {
		case err != nil:
			return "", err
		case live == nil && name == current && s.refersTo(want.GetKind(), name):
			// Cluster API goes by names, so new content under the old one would roll nothing.
		case live == nil:
			return name, r.createTemplate(ctx, s, sealed)
		case live.GetDeletionTimestamp() == nil && !s.foreign(live) && capi.SameTemplate(live, sealed):
			return name, r.copyNodeMarks(ctx, live, sealed)
		}
	}
}

// getTemplate returns the template of a wanted one's kind that has another name, or nil.
func (r *reconciler) getTemplate(ctx context.Context, want *unstructured.Unstructured, name string) (*unstructured.Unstructured, error) {
	if want == nil || name == "" {
		return nil, nil
	}
	return r.get(ctx, want.GroupVersionKind(), want.GetNamespace(), name)
}

func (r *reconciler) createTemplate(ctx context.Context, s *scope, sealed *unstructured.Unstructured) error {
	sealed.SetOwnerReferences([]metav1.OwnerReference{s.asOwner()})
	return writeError(ctx, "create", sealed, r.client.Create(ctx, sealed))
}

// copyNodeMarks has machines that are yet to come join with the present labels and taints.
func (r *reconciler) copyNodeMarks(ctx context.Context, live, want *unstructured.Unstructured) error {
	if want.GroupVersionKind() != bootstrapTemplateKind {
		return nil
	}
	return r.edit(ctx, live, func(o *unstructured.Unstructured) { capi.CopyNodeMarks(o, want) })
}

// repairTemplates puts back the templates that an owner names, under those names.
func (r *reconciler) repairTemplates(ctx context.Context, s *scope, group *capi.Group, owner capi.Live) error {
	machine, bootstrap := owner.Templates()
	if err := r.repairTemplate(ctx, s, group.MachineTemplate, machine); err != nil {
		return err
	}
	return r.repairTemplate(ctx, s, group.BootstrapTemplate, bootstrap)
}

func (r *reconciler) repairTemplate(ctx context.Context, s *scope, want *unstructured.Unstructured, name string) error {
	if want == nil || name == "" {
		return nil
	}
	sealed := capi.SealedTemplate(want, name)
	live, err := r.getLike(ctx, sealed)
	switch {
	case err != nil || live != nil && s.foreign(live):
		return err
	case live == nil:
		return r.createTemplate(ctx, s, sealed)
	case capi.SameSeal(live, sealed) && !capi.SameTemplate(live, sealed):
		return r.edit(ctx, live, func(o *unstructured.Unstructured) { o.Object["spec"] = sealed.Object["spec"] })
	}
	return r.copyNodeMarks(ctx, live, sealed)
}

// refersTo reports whether one of the cluster's owners of machines names a template.
func (s *scope) refersTo(kind, name string) bool {
	for _, live := range s.live {
		used, bootstrap := live.Templates()
		if kind == bootstrapTemplateKind.Kind {
			used = bootstrap
		}
		if used == name {
			return true
		}
	}
	return false
}

// pruneTemplates deletes the templates that were made here and that nothing uses. It waits for every roll to end.
func (r *reconciler) pruneTemplates(ctx context.Context, s *scope) error {
	if !s.accepted || slices.ContainsFunc(s.groups(), func(g groupState) bool { return !g.exists || g.behind || !g.Current || g.UpToDate < g.Replicas }) {
		return nil
	}
	var unused []unstructured.Unstructured
	for _, kind := range []schema.GroupVersionKind{s.target.Groups[0].MachineTemplate.GroupVersionKind(), bootstrapTemplateKind} {
		templates, err := r.list(ctx, kind, client.InNamespace(s.capiCluster.GetNamespace()),
			client.MatchingLabels{clusterspec.ClusterNameLabel: s.cluster.Name, clusterspec.ClusterNamespaceLabel: s.cluster.Namespace})
		if err != nil {
			return err
		}
		unused = append(unused, slices.DeleteFunc(templates, func(o unstructured.Unstructured) bool {
			return !capi.IsSealed(&o) || s.refersTo(kind.Kind, o.GetName())
		})...)
	}
	if len(unused) == 0 {
		return nil
	}
	var machineSets clusterv1.MachineSetList
	if err := r.api.List(ctx, &machineSets, s.parts()...); err != nil {
		return err
	}
	used := sets.New[string]()
	for _, set := range machineSets.Items {
		machine, bootstrap := set.Spec.Template.Spec.InfrastructureRef, set.Spec.Template.Spec.Bootstrap.ConfigRef
		used.Insert(machine.Kind+"/"+machine.Name, bootstrap.Kind+"/"+bootstrap.Name)
	}
	for _, template := range unused {
		if !used.Has(template.GetKind() + "/" + template.GetName()) {
			if err := r.remove(ctx, &template); err != nil {
				return err
			}
		}
	}
	return nil
}
