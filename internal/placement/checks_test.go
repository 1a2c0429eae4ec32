package placement

import (
	"testing"

	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	baremetal "github.com/metalsync/metalsync/api/baremetal/v1beta1"
)

func TestAvailability(t *testing.T) {
	for change, want := range map[string]verdict{
		`spec: {online: true}`:                                            passes,
		`status: {provisioning: {state: ready}}`:                          passes,
		`spec: {image: {url: ""}}`:                                        passes,
		`metadata: {annotations: {metalsync.io/releasing: ""}}`:           passes,
		`spec: {consumerRef: {kind: Metal3Machine}}`:                      inUse,
		`spec: {image: {url: "oci://a/b"}}`:                               inUse,
		`spec: {customDeploy: {method: m}}`:                               inUse,
		`spec: {externallyProvisioned: true}`:                             inUse,
		`status: {provisioning: {state: provisioned}}`:                    inUse,
		`metadata: {annotations: {baremetalhost.metal3.io/status: "{}"}}`: inUse,
		`metadata: {deletionTimestamp: "2026-01-01T00:00:00Z"}`:           leaving,
		`metadata: {annotations: {metalsync.io/retiring: ""}}`:            leaving,
		`metadata: {annotations: {baremetalhost.metal3.io/paused: ""}}`:   paused,
		`metadata: {annotations: {baremetalhost.metal3.io/detached: ""}}`: detached,
		`status: {operationalStatus: detached}`:                           detached,
		`metadata: {annotations: {capi.metal3.io/unhealthy: ""}}`:         unhealthy,
		`metadata: {annotations: {capm3.metal3.io/unhealthy: ""}}`:        unhealthy,
		`status: {errorType: power management error}`:                     failing,
		`status: {provisioning: {state: unmanaged}}`:                      unmanaged,
		`status: {provisioning: {state: ""}}`:                             onItsWay,
		`status: {provisioning: {state: deprovisioning}}`:                 onItsWay,
	} {
		t.Run(change, func(t *testing.T) {
			g := NewWithT(t)
			h := host("h", "")
			g.Expect(yaml.UnmarshalStrict([]byte(change), h)).To(Succeed())
			g.Expect(availability(h)).To(Equal(want))
			g.Expect(Free(h)).To(Equal(want == passes))
		})
	}
}

func TestHardware(t *testing.T) {
	hw := &metal3.HardwareDetails{
		CPU:          metal3.CPU{Arch: "aarch64", Count: 32, ClockMegahertz: 2399.9},
		RAMMebibytes: 65536 + 512,
		Storage: []metal3.Storage{
			{SizeBytes: 4096 * metal3.GibiByte, Rotational: true},
			{SizeBytes: 480 * metal3.GigaByte},
		},
	}
	for text, want := range map[string]verdict{
		`cpuReqs: {arch: aarch64}`:                                  passes,
		`cpuReqs: {arch: x86_64}`:                                   wrongArch,
		`cpuReqs: {countReq: {count: 32}}`:                          passes,
		`cpuReqs: {countReq: {count: 33}}`:                          wrongCPUCount,
		`cpuReqs: {countReq: {count: 16, exactMatch: true}}`:        wrongCPUCount,
		`cpuReqs: {mhzReq: {mhz: 2399, exactMatch: true}}`:          passes,
		`cpuReqs: {mhzReq: {mhz: 2400}}`:                            wrongClock,
		`memReqs: {gbReq: {gb: 64}}`:                                passes,
		`memReqs: {gbReq: {gb: 64, exactMatch: true}}`:              wrongMemory,
		`diskReqs: {gbReq: {gb: 4096, exactMatch: true}}`:           passes,
		`diskReqs: {gbReq: {gb: 447}, ssdReq: {ssd: true}}`:         passes,
		`diskReqs: {gbReq: {gb: 448}, ssdReq: {ssd: true}}`:         wrongDisk,
		`diskReqs: {gbReq: {gb: 447, exactMatch: true}}`:            wrongDisk,
		`diskReqs: {gbReq: {gb: 1000}, ssdReq: {exactMatch: true}}`: passes,
	} {
		t.Run(text, func(t *testing.T) {
			g := NewWithT(t)
			var reqs baremetal.HardwareReqs
			g.Expect(yaml.UnmarshalStrict([]byte(text), &reqs)).To(Succeed())
			g.Expect(hardware(hw, reqs)).To(Equal(want))
			g.Expect(hardware(nil, reqs)).To(Equal(uninspected))
		})
	}
}

func TestExactMatchAloneTestsOnlyTheKindOfDisk(t *testing.T) {
	g := NewWithT(t)
	var reqs baremetal.HardwareReqs
	reqs.MemReqs.GbReq.ExactMatch = true
	g.Expect(hardware(nil, reqs)).To(Equal(passes))
	reqs.DiskReqs.SSDReq.ExactMatch = true
	g.Expect(hardware(&metal3.HardwareDetails{Storage: []metal3.Storage{{Rotational: false}}}, reqs)).To(Equal(wrongDisk))
}
