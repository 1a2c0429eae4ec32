package placement

import (
	"testing"

	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"
	. "github.com/onsi/gomega"

	baremetal "github.com/metalsync/metalsync/api/baremetal/v1beta1"
	"github.com/metalsync/metalsync/internal/fleet"
)

func pinning(set *baremetal.OpenStackBaremetalSet, hostname, host string) *baremetal.OpenStackBaremetalSet {
	entry := set.Spec.BaremetalHosts[hostname]
	entry.BmhRef = host
	set.Spec.BaremetalHosts[hostname] = entry
	return set
}

func marked(h *metal3.BareMetalHost, annotation string) *metal3.BareMetalHost {
	h.Annotations = map[string]string{annotation: ""}
	return h
}

func TestPinnedHostsGoToTheirEntriesAlone(t *testing.T) {
	g := NewWithT(t)
	set, hostnames := setOf(map[string]string{"a": "", "b": "", "c": ""})
	other, _ := setOf(map[string]string{"x": ""})
	far, _ := setOf(map[string]string{"x": ""})
	far.Spec.BmhNamespace = "far"
	hosts := []*metal3.BareMetalHost{host("1", ""), host("2", ""), host("3", ""),
		marked(host("4", ""), fleet.MaintenanceAnnotation), marked(host("5", ""), fleet.HoldAnnotation)}

	result := Place(pinning(set, "c", "1"), hostnames, hosts, pinning(other, "x", "2"), pinning(far, "x", "3"))
	g.Expect(names(result)).To(Equal(map[string]string{"a": "3", "c": "1"}))
	g.Expect(result.Unplaced).To(ConsistOf(HaveField("String()",
		"b has no host: of 5 in namespace metal3, 2 in maintenance or on hold, 2 pinned to other entries, 1 given to other entries")))
}

func TestAPinnedEntryTakesNoOtherHost(t *testing.T) {
	for why, h := range map[string]*metal3.BareMetalHost{
		"not in namespace metal3":           host("other", "gpu=1"),
		"not matching the entry's selector": host("1", ""),
		"in maintenance or on hold":         marked(host("1", "gpu=1"), fleet.MaintenanceAnnotation),
		"not yet available":                 inspecting(host("1", "gpu=1")),
	} {
		set, hostnames := setOf(map[string]string{"a": "gpu=1"})
		result := Place(pinning(set, "a", "1"), hostnames, []*metal3.BareMetalHost{h, host("spare", "gpu=1")})
		NewWithT(t).Expect(result.Unplaced).To(ConsistOf(And(
			HaveField("String()", "a has no host: its bmhRef 1 is "+why), HaveField("Expected", why == "not yet available"))))
	}
}
