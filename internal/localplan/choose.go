package localplan

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/metalsync/metalsync/internal/redact"
	"github.com/metalsync/metalsync/internal/repopath"
)

// sync is what a plan needs of a GitSync, whether it was read from the cluster or the status branch.
type sync struct {
	// key is empty for a folder that no known sync applies.
	key   types.NamespacedName
	path  string
	prune bool
	// revision and basePath are what it applies now. The revision is empty if that is nothing.
	revision, basePath string
	// siblings are the folders of the other syncs that follow the same commits.
	siblings []string
}

func (s sync) known() bool {
	return s.key.Name != ""
}

// choose picks the sync that the user means.
func (l *Local) choose(all []sync) (sync, error) {
	here, name := l.Tree.Path, l.options.Sync
	where := func(keep func(sync) bool) []sync {
		return slices.DeleteFunc(slices.Clone(all), func(s sync) bool { return !keep(s) })
	}
	found := where(func(s sync) bool { return repopath.Holds(s.path, here) })
	switch {
	case name != "":
		if found = where(func(s sync) bool { return s.key.String() == name || s.key.Name == name }); len(found) == 0 {
			return sync{}, fmt.Errorf("no sync %s is known; %s", name, l.choices(all))
		}
	case len(found) > 0:
	case l.options.Path == "":
		found = all
	default:
		found = where(func(s sync) bool { return repopath.Overlap(s.path, here) })
	}
	switch {
	case len(found) > 1:
		return sync{}, fmt.Errorf("give the folder of one sync, or name it with --sync; %s", l.choices(found))
	case len(found) == 0:
		return sync{path: here, basePath: here, prune: true}, nil
	case l.options.Path != "" && !repopath.Overlap(found[0].path, here):
		// With --sync, this asks what happens if the sync is pointed at the folder.
		found[0].path = here
	}
	return found[0], nil
}

func (l *Local) choices(all []sync) string {
	if len(all) == 0 && l.options.Cluster != nil {
		return "the cluster has none"
	} else if len(all) == 0 {
		return "fetch the status branch, or pass --live"
	}
	var names []string
	for _, s := range all {
		names = append(names, fmt.Sprintf("%s (%s)", s.key, s.path))
	}
	slices.Sort(names)
	return "the choices are " + redact.Sample(names, 20, ", ")
}
