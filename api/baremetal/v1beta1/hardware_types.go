package v1beta1

// HardwareReqs are tests on a host's inspected hardware. An absent value is no
// test. If any is set, a host that was never inspected fails.
type HardwareReqs struct {
	// CPUReqs are tests on the processors.
	// +optional
	CPUReqs CPUReqs `json:"cpuReqs,omitzero"`

	// MemReqs are tests on the memory.
	// +optional
	MemReqs MemReqs `json:"memReqs,omitzero"`

	// DiskReqs are tests that one and the same disk must pass.
	// +optional
	DiskReqs DiskReqs `json:"diskReqs,omitzero"`
}

// CPUReqs are tests on a host's processors.
type CPUReqs struct {
	// Arch is the architecture.
	// +kubebuilder:validation:Enum="";x86_64;ppc64le;aarch64
	// +optional
	Arch string `json:"arch,omitempty"`

	// CountReq tests the number of logical processors.
	// +optional
	CountReq CPUCountReq `json:"countReq,omitzero"`

	// MhzReq tests the clock speed.
	// +optional
	MhzReq CPUMhzReq `json:"mhzReq,omitzero"`
}

// MemReqs are tests on a host's memory.
type MemReqs struct {
	// GbReq tests the size of the memory.
	// +optional
	GbReq GbReq `json:"gbReq,omitzero"`
}

// DiskReqs are tests that one and the same disk must pass.
type DiskReqs struct {
	// GbReq tests the size of the disk. One sold as 480 GB has 447.1 GiB.
	// +optional
	GbReq GbReq `json:"gbReq,omitzero"`

	// SSDReq tests the kind of disk.
	// +optional
	SSDReq DiskSSDReq `json:"ssdReq,omitzero"`
}

// DiskSSDReq tests the kind of a disk.
type DiskSSDReq struct {
	// SSD asks for a solid-state disk.
	// +optional
	SSD bool `json:"ssd,omitempty"`

	// ExactMatch, with ssd false, asks for a spinning disk.
	// +optional
	ExactMatch bool `json:"exactMatch,omitempty"`
}

// CPUCountReq tests the number of logical processors.
type CPUCountReq struct {
	// Count is the least number of logical processors.
	// +kubebuilder:validation:Minimum=1
	// +optional
	Count int `json:"count,omitempty"`

	// ExactMatch asks for equality instead of a minimum.
	// +optional
	ExactMatch bool `json:"exactMatch,omitempty"`
}

// CPUMhzReq tests the clock speed.
type CPUMhzReq struct {
	// Mhz is the least clock speed in MHz, with the fraction cut off.
	// +kubebuilder:validation:Minimum=1
	// +optional
	Mhz int `json:"mhz,omitempty"`

	// ExactMatch asks for equality instead of a minimum.
	// +optional
	ExactMatch bool `json:"exactMatch,omitempty"`
}

// GbReq tests a size.
type GbReq struct {
	// Gb is the least size in GiB (2^30 bytes). The host's size is not rounded.
	// +kubebuilder:validation:Minimum=1
	// +optional
	Gb int `json:"gb,omitempty"`

	// ExactMatch asks for equality instead of a minimum.
	// +optional
	ExactMatch bool `json:"exactMatch,omitempty"`
}
