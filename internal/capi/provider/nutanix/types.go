package nutanix

import (
	anywhere "github.com/metalsync/metalsync/api/anywhere/v1alpha1"
	"github.com/metalsync/metalsync/internal/capi/provider/virtual"
)

// api is the version of the provider's kinds that these types follow.
const api virtual.Version = "v1beta1"

type clusterSpec struct {
	ControlPlaneEndpoint virtual.APIEndpoint `json:"controlPlaneEndpoint"`
	PrismCentral         prismCentral        `json:"prismCentral"`
	FailureDomains       []failureDomain     `json:"failureDomains,omitempty"`
}

type prismCentral struct {
	Address               string             `json:"address"`
	Port                  int                `json:"port"`
	Insecure              bool               `json:"insecure"`
	CredentialRef         virtual.Reference  `json:"credentialRef"`
	AdditionalTrustBundle *virtual.Reference `json:"additionalTrustBundle,omitempty"`
}

type failureDomain struct {
	Name         string       `json:"name"`
	Cluster      identifier   `json:"cluster"`
	Subnets      []identifier `json:"subnets"`
	ControlPlane bool         `json:"controlPlane"`
}

type machineSpec struct {
	VCPUSockets          int32        `json:"vcpuSockets"`
	VCPUsPerSocket       int32        `json:"vcpusPerSocket"`
	MemorySize           string       `json:"memorySize"`
	SystemDiskSize       string       `json:"systemDiskSize"`
	BootType             string       `json:"bootType,omitempty"`
	Image                identifier   `json:"image"`
	Cluster              identifier   `json:"cluster"`
	Subnets              []identifier `json:"subnet"`
	Project              *identifier  `json:"project,omitempty"`
	AdditionalCategories []category   `json:"additionalCategories,omitempty"`
	GPUs                 []gpu        `json:"gpus,omitempty"`
}

type category struct {
	Key   string `json:"key,omitempty"`
	Value string `json:"value,omitempty"`
}

type identifier struct {
	Type string  `json:"type"`
	Name *string `json:"name,omitempty"`
	UUID *string `json:"uuid,omitempty"`
}

// identify keeps only the field that the type selects, so that editing the other replaces no machine.
func identify(id anywhere.NutanixResourceIdentifier) identifier {
	if id.Type == "uuid" {
		return identifier{Type: string(id.Type), UUID: id.UUID}
	}
	return identifier{Type: string(id.Type), Name: id.Name}
}

func identifyAll(ids ...anywhere.NutanixResourceIdentifier) (all []identifier) {
	for _, id := range ids {
		all = append(all, identify(id))
	}
	return all
}

type gpu struct {
	Type     string `json:"type"`
	Name     string `json:"name,omitempty"`
	DeviceID *int64 `json:"deviceID,omitempty"`
}

func identifyGPU(id anywhere.NutanixGPUIdentifier) gpu {
	if id.Type == "deviceID" {
		return gpu{Type: string(id.Type), DeviceID: id.DeviceID}
	}
	return gpu{Type: string(id.Type), Name: id.Name}
}

// cloudConfig is the cloud controller's nutanix_config.json.
type cloudConfig struct {
	PrismCentral         prismCentral `json:"prismCentral"`
	EnableCustomLabeling bool         `json:"enableCustomLabeling"`
	TopologyDiscovery    discovery    `json:"topologyDiscovery"`
	IgnoredNodeIPs       []string     `json:"ignoredNodeIPs"`
}

type discovery struct {
	Type string `json:"type"`
}

// credential is one entry of the list in a credentials Secret.
type credential struct {
	Type string `json:"type"`
	Data struct {
		PrismCentral struct {
			Username string `json:"username"`
			Password string `json:"password"`
		} `json:"prismCentral"`
	} `json:"data"`
}
