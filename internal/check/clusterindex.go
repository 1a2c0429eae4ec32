package check

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/metalsync/metalsync/internal/clusterspec"
	"github.com/metalsync/metalsync/internal/manifest"
)

// clusterConfig is what a verdict keeps of a Cluster, or of a kind that one can name. Its
// findings wait until the rules of its clusters are heard, which often say the same better.
type clusterConfig struct {
	*subject
	own   []fault
	alone func() []fault
}

// clusterIndex remembers the clusters of the last two calls.
type clusterIndex struct {
	last, beforeLast map[manifest.ID]*cluster
	specs            []*clusterspec.Spec
	clashes          []clusterspec.Fault
}

// findings returns those of all configs among the verdicts.
func (x *clusterIndex) findings(verdicts []*verdict, syncs []Sync) []Finding {
	h := newHearing(verdicts)
	clusters := map[manifest.ID]*cluster{}
	var specs []*clusterspec.Spec
	for _, sync := range syncs {
		for _, o := range sync.Manifests.Clusters {
			if clusters[o.ID] == nil && h.configs[o.ID] != nil {
				c := x.cluster(o, sync.Manifests)
				clusters[o.ID], specs = c, append(specs, c.spec)
				h.hear(o.ID, c)
			}
		}
	}
	if x.last, x.beforeLast = clusters, x.last; !slices.Equal(specs, x.specs) {
		x.specs, x.clashes = specs, clusterspec.Clashes(specs)
	}
	h.add(ruleClusterClash, x.clashes...)
	return h.findings()
}

func (x *clusterIndex) cluster(o *manifest.Object, m *manifest.Manifests) *cluster {
	for _, c := range []*cluster{x.last[o.ID], x.beforeLast[o.ID]} {
		if c != nil && c.holdsFor(m) {
			return c
		}
	}
	return judgeCluster(o, m)
}

// hearing traces the faults of clusters to the configs of one call.
type hearing struct {
	configs map[manifest.ID]*clusterConfig
	faults  map[manifest.ID][]fault
	// named are the configs that a Cluster names, and refused the objects with an error of their own.
	named, refused map[manifest.ID]bool
}

func newHearing(verdicts []*verdict) hearing {
	h := hearing{map[manifest.ID]*clusterConfig{}, map[manifest.ID][]fault{}, map[manifest.ID]bool{}, map[manifest.ID]bool{}}
	for _, v := range verdicts {
		if v.config != nil {
			h.configs[v.object.ID] = v.config
		}
		if id := v.object.ID; v.refused {
			id.Namespace = cmp.Or(id.Namespace, metav1.NamespaceDefault) // One with a mistyped apiVersion has none.
			h.refused[id] = true
		}
	}
	return h
}

func (h hearing) hear(id manifest.ID, c *cluster) {
	sound := len(c.unresolved) == 0 && !slices.ContainsFunc(c.invalid, func(f clusterspec.Fault) bool { return !f.Warning })
	for input, content := range c.inputs {
		if content != nil {
			h.named[input], sound = true, sound && !h.refused[input]
		}
	}
	for _, f := range c.unresolved {
		h.addUnresolved(c, f)
	}
	h.add(ruleInvalidField, c.invalid...)
	h.add(ruleIgnoredField, c.ignored...)
	if sound {
		h.faults[id] = append(h.faults[id], c.unbuildable()...)
	}
}

func (h hearing) add(rule Rule, faults ...clusterspec.Fault) {
	for _, f := range faults {
		if id := idOf(f.Object); h.configs[id] != nil {
			h.faults[id] = append(h.faults[id], ruleFault(h.configs[id].subject, rule, f))
		}
	}
}

// addUnresolved keeps quiet about an object that is there but unreadable, since that has
// errors of its own, and points to one that is in another namespace or sync.
func (h hearing) addUnresolved(c *cluster, f clusterspec.Fault) {
	from := h.configs[idOf(f.Object)]
	if from == nil {
		return
	}
	found := ruleFault(from.subject, ruleMissingConfig, f)
	kind, _ := valueAt(from.fields, found.at.child("kind"))
	for _, wanted := range slices.SortedFunc(maps.Keys(c.inputs), manifest.ID.Compare) {
		switch {
		case wanted.Name != f.BadValue || kind != nil && wanted.Kind != kind:
		case h.refused[wanted] && (h.configs[wanted] == nil || h.configs[wanted].Config == nil):
			return
		case c.inputs[wanted] != nil:
		case h.configs[wanted] != nil:
			found.message, found.remedy = fmt.Sprintf("names %s, which is in another sync", wanted), "move it to the Cluster's own"
		default:
			if namespace := h.otherNamespace(wanted); namespace != "" {
				found.remedy = fmt.Sprintf("change the metadata.namespace of the one in %s, or add another", namespace)
			}
		}
	}
	h.faults[from.ID] = append(h.faults[from.ID], found)
}

func (h hearing) otherNamespace(wanted manifest.ID) (first string) {
	for id := range h.configs {
		if id.GroupKind == wanted.GroupKind && id.Name == wanted.Name && (first == "" || id.Namespace < first) {
			first = id.Namespace
		}
	}
	return first
}

func (h hearing) findings() []Finding {
	var findings []Finding
	for id, c := range h.configs {
		ruled := h.faults[id]
		if !h.named[id] {
			ruled = c.alone()
		}
		for _, f := range withoutEchoes(c.own, ruled) {
			findings = append(findings, c.finding(f))
		}
	}
	return findings
}

// withoutEchoes joins an object's own faults to those that the rules found. On one
// field, a rule is more telling than the schema, and less so than any other check.
func withoutEchoes(own, ruled []fault) []fault {
	own = slices.DeleteFunc(slices.Clone(own), func(f fault) bool {
		return (f.rule == ruleSchema || f.rule == ruleCEL) && slices.ContainsFunc(ruled, func(r fault) bool { return r.refuses() && f.covers(r) })
	})
	return slices.Concat(own, slices.DeleteFunc(slices.Clone(ruled), func(r fault) bool {
		return slices.ContainsFunc(own, func(f fault) bool { return f.covers(r) })
	}))
}
