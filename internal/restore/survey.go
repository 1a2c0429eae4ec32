package restore

import (
	"context"
	"errors"
	"fmt"
	"slices"

	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	baremetal "github.com/metalsync/metalsync/api/baremetal/v1beta1"
	"github.com/metalsync/metalsync/api/metalsync/v1alpha1"
	"github.com/metalsync/metalsync/gitsync"
	"github.com/metalsync/metalsync/internal/fleet"
	"github.com/metalsync/metalsync/internal/manifest"
	"github.com/metalsync/metalsync/internal/redact"
	"github.com/metalsync/metalsync/internal/repopath"
	"github.com/metalsync/metalsync/internal/syncs"
)

const sampleSize = 10

// contents is what a cluster holds.
type contents struct {
	fleet.Fleet
	syncs map[types.NamespacedName]*v1alpha1.GitSync
}

func survey(ctx context.Context, c client.Reader) (*contents, error) {
	f, err := fleet.Read(ctx, c)
	if err != nil {
		return nil, err
	}
	var list v1alpha1.GitSyncList
	if err := c.List(ctx, &list); err != nil && !meta.IsNoMatchError(err) {
		return nil, fmt.Errorf("listing GitSyncs: %w", err)
	}
	found := &contents{Fleet: f, syncs: map[types.NamespacedName]*v1alpha1.GitSync{}}
	for i := range list.Items {
		found.syncs[fleet.KeyOf(&list.Items[i])] = &list.Items[i]
	}
	return found, nil
}

func (c *contents) finished(s *Source, clusterID string) bool {
	live := c.syncs[s.Sync]
	return s.Status.ClusterID == clusterID && live != nil && !fleet.Restoring(live)
}

// otherHosts refuses the hosts that neither an earlier run made nor another sync of this cluster has.
func (c *contents) otherHosts(p *Plan, clusterID string) error {
	begun := slices.ContainsFunc(p.Sources, func(s *Source) bool { return s.Status.ClusterID == clusterID })
	planned := make(map[types.NamespacedName]*Host, len(p.Hosts))
	for _, host := range p.Hosts {
		planned[fleet.KeyOf(host)] = host
	}
	var others []string
	for _, key := range sortedKeys(c.Hosts) {
		host := c.Hosts[key]
		ours := begun && (planned[key] != nil && fleet.SameMachine(&host.Spec, &planned[key].Spec) || fleet.Restoring(host) || fleet.Doubtful(host))
		if !ours && (planned[key] != nil || !c.restoredEarlier(host)) {
			others = append(others, key.String())
		}
	}
	if len(others) == 0 {
		return nil
	}
	return fmt.Errorf("the cluster is not empty: it holds %s; restore into a new one, or correct --kubeconfig and --context", redact.Sample(others, sampleSize, ", "))
}

// restoredEarlier reports whether a host belongs to a sync that an earlier restore, with another --path, brought here.
func (c *contents) restoredEarlier(host *metal3.BareMetalHost) bool {
	owner, managed := fleet.SyncOf(host)
	if claim, _ := fleet.ClaimOf(host); !managed && c.Sets[claim.Set] != nil {
		owner, _ = fleet.SyncOf(c.Sets[claim.Set])
	}
	sync := c.syncs[owner]
	return sync != nil && !fleet.StoodDown(sync) &&
		slices.ContainsFunc(sync.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == fieldManager })
}

// otherSyncs refuses a GitSync that has a recorded sync's name and follows something else.
func (c *contents) otherSyncs(p *Plan) error {
	var errs []error
	for _, s := range p.Sources {
		if live := c.syncs[s.Sync]; live != nil && !covers(live, s) {
			errs = append(errs, fmt.Errorf("GitSync %s exists, and follows path %s of %s; delete it, which leaves its objects",
				s.Sync, syncs.Path(live), redact.URLs(live.Spec.URL)))
		}
	}
	return errors.Join(errs...)
}

// covers reports whether a GitSync renders some of what a recorded one did.
func covers(live *v1alpha1.GitSync, s *Source) bool {
	return gitsync.SameRepository(live.Spec.URL, s.Spec.URL) && repopath.Overlap(syncs.Path(live), s.Status.Path)
}

// pending returns the hosts that no earlier run has finished with.
func (r *run) pending() []*Host {
	return slices.DeleteFunc(slices.Clone(r.Hosts), func(h *Host) bool {
		live := r.found.Hosts[fleet.KeyOf(h)]
		return live != nil && !fleet.Restoring(live)
	})
}

// tryHosts has the API server, and Metal3's webhook if it is up, judge each new host without storing it.
// The hosts' own namespaces may not exist yet, so it uses the default one.
func (r *run) tryHosts(ctx context.Context) error {
	if _, err := r.client.RESTMapper().RESTMapping(manifest.HostKind); meta.IsNoMatchError(err) {
		return nil
	}
	return each(ctx, r.pending(), func(ctx context.Context, h *Host) error {
		o := h.parts().whole(hostHold)
		o.SetNamespace(corev1.NamespaceDefault)
		for _, field := range []string{"userData", "networkData", "metaData"} {
			unstructured.RemoveNestedField(o.Object, "spec", field, "namespace")
		}
		err := r.client.Create(ctx, o, client.DryRunAll, client.FieldValidation(metav1.FieldValidationStrict))
		if err != nil && !apierrors.IsAlreadyExists(err) {
			return fmt.Errorf("the cluster would not take host %s, so nothing was restored: %s", fleet.KeyOf(h), redact.URLs(err.Error()))
		}
		return nil
	})
}

// findMissing drops from the plan's needs what someone has put into the cluster.
func (r *run) findMissing(ctx context.Context) error {
	var missing []Need
	for _, need := range r.Missing {
		o := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: need.Kind}}
		if need.Kind == manifest.SetKind.Kind || need.Kind == manifest.ServerKind.Kind {
			o.APIVersion = baremetal.GroupVersion.String()
		}
		if err := r.client.Get(ctx, client.ObjectKey{Namespace: need.Namespace, Name: need.Name}, o); apierrors.IsNotFound(err) {
			missing = append(missing, need)
		} else if err != nil {
			return fmt.Errorf("looking for %s: %w", need, err)
		}
	}
	r.Missing = missing
	return nil
}
