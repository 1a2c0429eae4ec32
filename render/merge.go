package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/resid"
)

// firstKinds and lastKinds are kustomize's default order, which it does not export.
var (
	firstKinds = []string{
		"Namespace", "ResourceQuota", "StorageClass", "CustomResourceDefinition", "ServiceAccount",
		"PodSecurityPolicy", "Role", "ClusterRole", "RoleBinding", "ClusterRoleBinding", "ConfigMap", "Secret",
		"Endpoints", "Service", "LimitRange", "PriorityClass", "PersistentVolume", "PersistentVolumeClaim",
		"Deployment", "StatefulSet", "CronJob", "PodDisruptionBudget",
	}
	lastKinds = []string{"MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"}
)

// id is worked out once for each object, so that merging cached builds is cheap.
type id struct {
	object *Object
	// order sorts as kustomize does.
	order string
	// unique is equal for objects that kustomize takes for the same.
	unique string
}

func idsOf(objects []*Object) []id {
	ids := make([]id, len(objects))
	for i, o := range objects {
		group, version := resid.ParseGroupVersion(o.APIVersion)
		rank := len(firstKinds) + 1 + slices.Index(lastKinds, o.Kind)
		if first := slices.Index(firstKinds, o.Kind); first >= 0 {
			rank = first + 1
		} else {
			rank++
		}
		if o.Kind == "Namespace" && group == "" {
			rank = 0
		}
		namespace := resid.NewResIdWithNamespace(resid.NewGvk(group, version, o.Kind), o.Name, o.Namespace).EffectiveNamespace()
		ids[i] = id{
			object: o,
			order:  fmt.Sprintf("%02d%s_%s_%s\x00%s|%s", rank, cmp.Or(group, "~G"), version, o.Kind, cmp.Or(o.Namespace, "~X"), o.Name),
			unique: strings.Join([]string{o.APIVersion, o.Kind, namespace, o.Name}, " "),
		}
	}
	return ids
}

// merge puts the objects of all builds in order, and finds those that are there twice.
func merge(builds []*build) (objects []*Object, duplicates []Problem) {
	count := 0
	for _, b := range builds {
		count += len(b.ids)
	}
	all := make([]*id, 0, count)
	seen := make(map[string]*Object, count)
	for _, b := range builds {
		for i := range b.ids {
			id := &b.ids[i]
			if first, ok := seen[id.unique]; ok {
				duplicates = append(duplicates, duplicate(originOf(first), originOf(id.object)))
			}
			seen[id.unique] = id.object
			all = append(all, id)
		}
	}
	if len(builds) > 1 { // One build may have sortOptions, and is in order already.
		slices.SortFunc(all, func(a, b *id) int { return strings.Compare(a.order, b.order) })
	}
	objects = make([]*Object, count)
	for i, id := range all {
		objects[i] = id.object
	}
	return objects, duplicates
}

func originOf(o *Object) origin {
	return origin{o.File, o.Line, o.Kind, o.Namespace, o.Name}
}

func duplicate(first, second origin) Problem {
	if first == second {
		return Problem{second.file, second.line, fmt.Sprintf("%s %s is included twice", second.kind, second.name), "list its file or folder once"}
	}
	return Problem{second.file, second.line,
		fmt.Sprintf("%s %s is also defined at %s", second.kind, second.name, position(first.file, first.line)), "rename or remove one of them"}
}
