package v1alpha1

type BottlerocketConfiguration struct {
	Kubernetes *BottlerocketKubernetesSettings `json:"kubernetes,omitempty"`
	Kernel     *BottlerocketKernelSettings     `json:"kernel,omitempty"`
	Boot       *BottlerocketBootSettings       `json:"boot,omitempty"`
}

type HostOSConfiguration struct {
	NTPConfiguration          *NTPConfiguration          `json:"ntpConfiguration,omitempty"`
	BottlerocketConfiguration *BottlerocketConfiguration `json:"bottlerocketConfiguration,omitempty"`
	CertBundles               []CertBundle               `json:"certBundles,omitempty"`
}

type NTPConfiguration struct {
	Servers []string `json:"servers"`
}

type OSFamily string

type UserConfiguration struct {
	Name              string   `json:"name,omitempty"`
	SSHAuthorizedKeys []string `json:"sshAuthorizedKeys,omitempty"`
}

type CertBundle struct {
	Name string `json:"name"`
	Data string `json:"data"`
}

type BottlerocketKubernetesSettings struct {
	AllowedUnsafeSysctls []string `json:"allowedUnsafeSysctls,omitempty"`
	ClusterDNSIPs        []string `json:"clusterDNSIPs,omitempty"`
	MaxPods              int      `json:"maxPods,omitempty"`
}

type BottlerocketKernelSettings struct {
	SysctlSettings map[string]string `json:"sysctlSettings,omitempty"`
}

type BottlerocketBootSettings struct {
	BootKernelParameters map[string][]string `json:"bootKernelParameters,omitempty"`
}
