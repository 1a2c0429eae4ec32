package placement

import (
	"slices"

	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"

	baremetal "github.com/metalsync/metalsync/api/baremetal/v1beta1"
)

// Pins reports whether an entry of the set has a bmhRef.
func Pins(set *baremetal.OpenStackBaremetalSet) bool {
	for _, entry := range set.Spec.BaremetalHosts {
		if entry.BmhRef != "" {
			return true
		}
	}
	return false
}

// pinnedHosts returns the names that entries of the sets pin in a namespace.
func pinnedHosts(namespace string, sets []*baremetal.OpenStackBaremetalSet) map[string]bool {
	names := map[string]bool{}
	for _, set := range sets {
		if set.HostNamespace() != namespace {
			continue
		}
		for _, entry := range set.Spec.BaremetalHosts {
			if entry.BmhRef != "" {
				names[entry.BmhRef] = true
			}
		}
	}
	return names
}

// placePinned settles the entries that have a bmhRef, and returns the others.
func (r *Result) placePinned(set *baremetal.OpenStackBaremetalSet, hostnames []string, hosts []*metal3.BareMetalHost) (loose []string) {
	var byName map[string]*metal3.BareMetalHost
	for _, hostname := range slices.Compact(slices.Sorted(slices.Values(hostnames))) {
		entry := set.Spec.BaremetalHosts[hostname]
		if entry.BmhRef == "" {
			loose = append(loose, hostname)
			continue
		}
		if byName == nil {
			byName = make(map[string]*metal3.BareMetalHost, len(hosts))
			for _, h := range hosts {
				byName[h.Name] = h
			}
		}
		host := byName[entry.BmhRef]
		if why, expected := unfit(set, entry, host); why != "" {
			r.Unplaced = append(r.Unplaced, Unplaced{Hostname: hostname, Expected: expected, why: "its bmhRef " + entry.BmhRef + " is " + why})
		} else {
			r.Assigned[hostname] = host
		}
	}
	return loose
}

// unfit says why an entry cannot have its pinned host now, and whether that should pass by itself.
func unfit(set *baremetal.OpenStackBaremetalSet, entry baremetal.InstanceSpec, host *metal3.BareMetalHost) (why string, expected bool) {
	switch {
	case host == nil:
		return "not in namespace " + set.HostNamespace(), false
	case !Selects(set, host):
		return "not matching the set's selector", false
	case !hasLabels(host, entry.BmhLabelSelector):
		return "not matching the entry's selector", false
	default:
		v := judge(host, set.Spec.HardwareReqs)
		return verdictText[v], v == onItsWay
	}
}
