package vsphere

import "github.com/metalsync/metalsync/internal/capi/provider/virtual"

// api is the version of the provider's kinds that these types follow.
const api virtual.Version = "v1beta1"

type clusterSpec struct {
	ControlPlaneEndpoint virtual.APIEndpoint `json:"controlPlaneEndpoint"`
	IdentityRef          virtual.Reference   `json:"identityRef"`
	Server               string              `json:"server"`
	Thumbprint           string              `json:"thumbprint,omitempty"`
}

type machineSpec struct {
	Server            string   `json:"server"`
	Thumbprint        string   `json:"thumbprint,omitempty"`
	Datacenter        string   `json:"datacenter"`
	Template          string   `json:"template"`
	CloneMode         string   `json:"cloneMode,omitempty"`
	Datastore         string   `json:"datastore,omitempty"`
	Folder            string   `json:"folder,omitempty"`
	ResourcePool      string   `json:"resourcePool,omitempty"`
	StoragePolicyName string   `json:"storagePolicyName,omitempty"`
	NumCPUs           int      `json:"numCPUs,omitempty"`
	MemoryMiB         int      `json:"memoryMiB,omitempty"`
	DiskGiB           int      `json:"diskGiB,omitempty"`
	TagIDs            []string `json:"tagIDs,omitempty"`
	Network           network  `json:"network"`
}

type network struct {
	Devices []device `json:"devices"`
}

type device struct {
	NetworkName string `json:"networkName"`
	DHCP4       bool   `json:"dhcp4"`
}

type failureDomainSpec struct {
	Region   tagged   `json:"region"`
	Zone     tagged   `json:"zone"`
	Topology topology `json:"topology"`
}

// tagged is a vSphere object that carries the tag Name of TagCategory.
type tagged struct {
	Type        string `json:"type"`
	Name        string `json:"name"`
	TagCategory string `json:"tagCategory"`
	// AutoConfigure has the provider attach the tag. From v1.16 it is ignored.
	AutoConfigure bool `json:"autoConfigure"`
}

type topology struct {
	Datacenter     string   `json:"datacenter"`
	ComputeCluster string   `json:"computeCluster"`
	Datastore      string   `json:"datastore"`
	Networks       []string `json:"networks"`
}

type deploymentZoneSpec struct {
	Server              string    `json:"server"`
	FailureDomain       string    `json:"failureDomain"`
	PlacementConstraint placement `json:"placementConstraint"`
}

type placement struct {
	ResourcePool string `json:"resourcePool"`
	Folder       string `json:"folder"`
}

// cloudConfig is the cloud controller's vsphere.conf.
type cloudConfig struct {
	Global  connection         `json:"global"`
	VCenter map[string]vCenter `json:"vcenter"`
}

type connection struct {
	SecretName      string `json:"secretName"`
	SecretNamespace string `json:"secretNamespace"`
	Port            uint16 `json:"port,omitempty"`
	Thumbprint      string `json:"thumbprint,omitempty"`
	InsecureFlag    bool   `json:"insecureFlag,omitempty"`
}

type vCenter struct {
	connection
	Server      string   `json:"server"`
	Datacenters []string `json:"datacenters"`
}
