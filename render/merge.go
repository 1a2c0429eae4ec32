package render

import (
	"cmp"
	"fmt"
	"path"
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
		namespace := resid.NewResIdWithNamespace(resid.NewGvk(group, version, o.Kind), o.Name, o.Namespace).EffectiveNamespace()
		ids[i] = id{
			object: o,
			order:  fmt.Sprintf("%02d%s_%s_%s\x00%s|%s", rank(group, o.Kind), cmp.Or(group, "~G"), version, o.Kind, cmp.Or(o.Namespace, "~X"), o.Name),
			unique: strings.Join([]string{o.APIVersion, o.Kind, namespace, o.Name}, " "),
		}
	}
	return ids
}

func rank(group, kind string) int {
	if kind == "Namespace" && group == "" {
		return 0
	}
	if i := slices.Index(firstKinds, kind); i >= 0 {
		return 1 + i
	}
	return 2 + len(firstKinds) + slices.Index(lastKinds, kind)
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
				duplicates = append(duplicates, duplicate(originOf(first), originOf(id.object))...)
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

// duplicate reports both places, since either may be the one to change.
func duplicate(a, b origin) []Problem {
	if a == b {
		return []Problem{{a.file, a.line, fmt.Sprintf("%s %s is included twice", a.kind, a.name), "list its file or folder once"}}
	}
	report := func(here, there origin) Problem {
		return Problem{here.file, here.line,
			fmt.Sprintf("%s %s is also defined in %s", here.kind, here.name, position(path.Base(there.file), there.line)), "rename or remove one of them"}
	}
	return []Problem{report(a, b), report(b, a)}
}
