package sim

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"net"
	"strings"

	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"
	"sigs.k8s.io/yaml"
)

// HardwareAnnotation on a host says what inspection finds, for example
// {"cpus":64,"arch":"aarch64","mhz":3000,"ramGiB":512,"disks":[{"sizeGiB":960,"ssd":true}]}.
const HardwareAnnotation = "sim.metalsync.io/hardware"

const maxDisks = 26 // /dev/sda to /dev/sdz.

type hardware struct {
	CPUs   uint16 `json:"cpus"`
	Arch   string `json:"arch"`
	MHz    uint16 `json:"mhz"`
	RAMGiB uint16 `json:"ramGiB"`
	Disks  []disk `json:"disks"`
}

type disk struct {
	SizeGiB uint32 `json:"sizeGiB"`
	SSD     bool   `json:"ssd"`
}

// hardwareOf returns what an inspection of the host finds. Serial numbers follow from its MAC.
func hardwareOf(host *metal3.BareMetalHost) (*metal3.HardwareDetails, error) {
	var hw hardware
	err := yaml.UnmarshalStrict([]byte(host.Annotations[HardwareAnnotation]), &hw)
	if err == nil && len(hw.Disks) > maxDisks {
		err = errors.New("there are more than 26 disks")
	}
	if err != nil {
		return nil, fmt.Errorf("annotation %s takes cpus, arch, mhz, ramGiB and disks (sizeGiB, ssd): %w", HardwareAnnotation, err)
	}
	if len(hw.Disks) == 0 {
		hw.Disks = []disk{{SSD: true}}
	}
	mac := strings.ToLower(host.Spec.BootMACAddress)
	id := sha256.Sum256([]byte(cmp.Or(mac, host.Spec.BMC.Address)))
	serial := fmt.Sprintf("SIM%X", id[:4])
	details := &metal3.HardwareDetails{
		SystemVendor: metal3.HardwareSystemVendor{Manufacturer: "metalsync", ProductName: "Simulated server", SerialNumber: serial},
		Firmware:     metal3.Firmware{BIOS: metal3.BIOS{Vendor: "metalsync", Version: "1.0"}},
		Hostname:     "localhost.localdomain",
		RAMMebibytes: int(cmp.Or(hw.RAMGiB, 128)) * 1024,
		CPU: metal3.CPU{
			Arch:           cmp.Or(hw.Arch, host.Spec.Architecture, "x86_64"),
			Model:          "Simulated CPU",
			Count:          int(cmp.Or(hw.CPUs, 32)),
			ClockMegahertz: metal3.ClockSpeed(cmp.Or(hw.MHz, 2400)),
		},
		NIC: []metal3.NIC{{Name: "eno1", SpeedGbps: 25, PXE: true,
			MAC: cmp.Or(mac, append(net.HardwareAddr{0x02}, id[:5]...).String())}},
	}
	for i, d := range hw.Disks {
		storage := metal3.Storage{
			Name: fmt.Sprintf("/dev/sd%c", 'a'+i), Model: "Simulated disk", Type: metal3.HDD, Rotational: !d.SSD,
			SizeBytes:    metal3.Capacity(cmp.Or(d.SizeGiB, 960)) * metal3.GibiByte,
			SerialNumber: fmt.Sprintf("%s-%d", serial, i), WWN: fmt.Sprintf("0x5000%x%02x", id[:5], i), HCTL: fmt.Sprintf("0:0:%d:0", i),
		}
		if d.SSD {
			storage.Type = metal3.SSD
		}
		details.Storage = append(details.Storage, storage)
	}
	return details, nil
}
