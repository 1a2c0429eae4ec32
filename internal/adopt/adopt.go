// Package adopt describes a running fleet as a kustomize tree whose sync changes nothing.
// It never reads a Secret.
package adopt

import (
	"fmt"
	"maps"
	"slices"

	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	baremetal "github.com/metalsync/metalsync/api/baremetal/v1beta1"
	"github.com/metalsync/metalsync/internal/fleet"
	"github.com/metalsync/metalsync/internal/manifest"
	"github.com/metalsync/metalsync/internal/redact"
)

// Options say what is imported, and how it is laid out.
type Options struct {
	// Selector chooses objects by their labels. A chosen set brings the server that it names.
	Selector labels.Selector
	// GroupBy is a label. Hosts get a folder for each of its values.
	GroupBy string
	// Pin gives each entry that has a host a bmhRef.
	Pin bool
}

// Tree is an imported fleet.
type Tree struct {
	// Files maps slash-separated paths to their content.
	Files                map[string][]byte
	Hosts, Sets, Servers int
	// Secrets are those that the files name and do not hold, in order.
	Secrets  []types.NamespacedName
	Warnings []string
}

// object is a live object. host or set is filled if it is one.
type object struct {
	*unstructured.Unstructured
	id   manifest.ID
	host *metal3.BareMetalHost
	set  *baremetal.OpenStackBaremetalSet
}

func decode(live *unstructured.Unstructured) (object, error) {
	o := object{Unstructured: live, id: manifest.IDOf(live.GroupVersionKind().GroupKind(), fleet.KeyOf(live))}
	var typed any
	switch o.id.GroupKind {
	case manifest.HostKind:
		o.host = &metal3.BareMetalHost{}
		typed = o.host
	case manifest.SetKind:
		o.set = &baremetal.OpenStackBaremetalSet{}
		typed = o.set
	default:
		return o, nil
	}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(live.Object, typed); err != nil {
		return o, fmt.Errorf("reading %s: %w", o.id, err)
	}
	return o, nil
}

type importer struct {
	Options
	// notes has the objects that each remark is about.
	notes map[string][]string
}

func (im *importer) note(o object, remark string) {
	im.notes[remark] = append(im.notes[remark], o.id.String())
}

// Build turns what Read returned into files.
func Build(live []unstructured.Unstructured, opts Options) (*Tree, error) {
	im := &importer{Options: opts, notes: map[string][]string{}}
	all := make([]object, len(live))
	for i := range live {
		var err error
		if all[i], err = decode(&live[i]); err != nil {
			return nil, err
		}
	}
	tree, files, secrets := &Tree{}, map[string]document{}, map[types.NamespacedName]bool{}
	var taken []object
	for _, o := range im.choose(all) {
		doc := im.describe(o)
		if !im.withoutCredentials(o, &doc) {
			continue
		}
		taken, files[im.pathOf(o)] = append(taken, o), doc
		tree.count(o)
		im.noteOtherOwners(o)
		for _, secret := range secretsOf(o) {
			secrets[secret] = true
		}
	}
	im.noteUnsettledSets(all, taken)
	for _, remark := range slices.Sorted(maps.Keys(im.notes)) {
		slices.Sort(im.notes[remark])
		tree.Warnings = append(tree.Warnings, redact.Sample(im.notes[remark], 10, ", ")+": "+remark)
	}
	tree.Secrets = slices.SortedFunc(maps.Keys(secrets), fleet.CompareKeys)
	var err error
	tree.Files, err = layOut(files)
	return tree, err
}

func (t *Tree) count(o object) {
	switch {
	case o.host != nil:
		t.Hosts++
	case o.set != nil:
		t.Sets++
	default:
		t.Servers++
	}
}

// choose returns the selected objects that a person, and not a controller, asks for.
func (im *importer) choose(all []object) (chosen []object) {
	selected := func(o object) bool { return im.Selector.Matches(labels.Set(o.GetLabels())) }
	named := map[manifest.ID]bool{}
	for _, o := range all {
		if o.set != nil && selected(o) {
			named[manifest.IDOf(manifest.ServerKind, types.NamespacedName{Namespace: o.id.Namespace, Name: o.set.Spec.ProvisionServerName})] = true
		}
	}
	for _, o := range all {
		switch owner := metav1.GetControllerOfNoCopy(o); {
		case !selected(o) && !named[o.id]:
		case owner != nil && owner.Kind == baremetal.OpenStackBaremetalSetKind && o.host == nil:
			// Its set generates it.
		case owner != nil && !consumedBy(o.host, owner):
			im.note(o, "left out, as "+owner.Kind+" objects own and rewrite them")
		case o.GetDeletionTimestamp() != nil, o.host != nil && fleet.Retiring(o.host):
			im.note(o, "left out, as they are being deleted")
		default:
			chosen = append(chosen, o)
		}
	}
	return chosen
}

// consumedBy reports whether an owner only holds the host for a while, as Cluster API's machines do.
func consumedBy(host *metal3.BareMetalHost, owner *metav1.OwnerReference) bool {
	return host != nil && host.Spec.ConsumerRef != nil && host.Spec.ConsumerRef.Kind == owner.Kind && host.Spec.ConsumerRef.Name == owner.Name
}
