package placement

import (
	"slices"

	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	baremetal "github.com/metalsync/metalsync/api/baremetal/v1beta1"
	"github.com/metalsync/metalsync/internal/fleet"
)

// verdict is the first test that a host fails, in the order of these constants.
type verdict uint8

const (
	passes verdict = iota
	inUse
	leaving
	paused
	detached
	setAside
	unhealthy
	failing
	unmanaged
	uninspected
	wrongArch
	wrongCPUCount
	wrongClock
	wrongMemory
	wrongDisk
	pinned
	// onItsWay is a host that should come to pass with nobody's help.
	onItsWay
	verdicts
)

var verdictText = [verdicts]string{
	inUse:         "in use",
	leaving:       "being removed",
	paused:        "paused",
	detached:      "detached",
	setAside:      "in maintenance or on hold",
	pinned:        "pinned to other entries",
	unhealthy:     "marked unhealthy",
	failing:       "in error",
	unmanaged:     "without BMC details",
	uninspected:   "without hardware data",
	wrongArch:     "failing cpuReqs.arch",
	wrongCPUCount: "failing cpuReqs.countReq",
	wrongClock:    "failing cpuReqs.mhzReq",
	wrongMemory:   "failing memReqs.gbReq",
	wrongDisk:     "failing diskReqs",
	onItsWay:      "not yet available",
}

// Free reports whether a set may claim the host now.
func Free(host *metal3.BareMetalHost) bool {
	return availability(host) == passes
}

// Coming reports whether Metal3 is still enrolling, inspecting or cleaning a host that is otherwise free.
func Coming(host *metal3.BareMetalHost) bool {
	return availability(host) == onItsWay
}

func availability(h *metal3.BareMetalHost) verdict {
	marked := func(annotation string) bool { return metav1.HasAnnotation(h.ObjectMeta, annotation) }
	state := h.Status.Provisioning.State
	switch {
	case h.Spec.ConsumerRef != nil, fleet.Deploys(&h.Spec), fleet.Installed(h), fleet.InUse(h):
		return inUse
	case h.DeletionTimestamp != nil, fleet.Retiring(h):
		return leaving
	case fleet.Paused(h):
		return paused
	case marked(metal3.DetachedAnnotation), fleet.Detached(h):
		return detached
	case fleet.SetAside(h):
		return setAside
	case marked("capi.metal3.io/unhealthy"), marked("capm3.metal3.io/unhealthy"):
		return unhealthy
	case h.Status.ErrorType != "", h.Status.OperationalStatus == metal3.OperationalStatusError:
		return failing
	case state == metal3.StateUnmanaged:
		return unmanaged
	case !fleet.Available(state):
		return onItsWay
	default:
		return passes
	}
}

// judge gives a host that awaits inspection the benefit of the doubt.
func judge(h *metal3.BareMetalHost, reqs baremetal.HardwareReqs) verdict {
	v := availability(h)
	if v == passes || v == onItsWay && h.Status.HardwareDetails != nil {
		if unmet := hardware(h.Status.HardwareDetails, reqs); unmet != passes {
			return unmet
		}
	}
	return v
}

func hardware(hw *metal3.HardwareDetails, reqs baremetal.HardwareReqs) verdict {
	cpu, mem, disk := reqs.CPUReqs, reqs.MemReqs.GbReq, reqs.DiskReqs
	testsDisk := disk.GbReq.Gb > 0 || disk.SSDReq.SSD || disk.SSDReq.ExactMatch
	switch {
	case cpu.Arch == "" && cpu.CountReq.Count == 0 && cpu.MhzReq.Mhz == 0 && mem.Gb == 0 && !testsDisk:
		return passes
	case hw == nil:
		return uninspected
	case cpu.Arch != "" && cpu.Arch != hw.CPU.Arch:
		return wrongArch
	case !meets(float64(hw.CPU.Count), cpu.CountReq.Count, cpu.CountReq.ExactMatch):
		return wrongCPUCount
	case !meets(float64(int64(hw.CPU.ClockMegahertz)), cpu.MhzReq.Mhz, cpu.MhzReq.ExactMatch):
		return wrongClock
	case !meets(float64(hw.RAMMebibytes)/1024, mem.Gb, mem.ExactMatch):
		return wrongMemory
	case testsDisk && !slices.ContainsFunc(hw.Storage, func(d metal3.Storage) bool { return diskMeets(d, disk) }):
		return wrongDisk
	default:
		return passes
	}
}

func diskMeets(d metal3.Storage, reqs baremetal.DiskReqs) bool {
	testsKind := reqs.SSDReq.SSD || reqs.SSDReq.ExactMatch
	return (!testsKind || d.Rotational != reqs.SSDReq.SSD) &&
		meets(float64(d.SizeBytes)/float64(metal3.GibiByte), reqs.GbReq.Gb, reqs.GbReq.ExactMatch)
}

func meets(have float64, want int, exact bool) bool {
	return want == 0 || have == float64(want) || !exact && have > float64(want)
}
