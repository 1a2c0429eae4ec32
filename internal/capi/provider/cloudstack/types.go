package cloudstack

import "github.com/metalsync/metalsync/internal/capi/provider/virtual"

// api is the version of the provider's kinds that these types follow.
// Their schemas require every field here that has no omitempty, even if it is empty.
const api virtual.Version = "v1beta3"

type clusterSpec struct {
	ControlPlaneEndpoint virtual.APIEndpoint `json:"controlPlaneEndpoint"`
	FailureDomains       []failureDomain     `json:"failureDomains"`
}

type failureDomain struct {
	Name        string            `json:"name"`
	Zone        zone              `json:"zone"`
	Domain      string            `json:"domain,omitempty"`
	Account     string            `json:"account,omitempty"`
	ACSEndpoint virtual.Reference `json:"acsEndpoint"`
}

type zone struct {
	ID      string  `json:"id,omitempty"`
	Name    string  `json:"name,omitempty"`
	Network network `json:"network"`
}

type network struct {
	ID   string `json:"id,omitempty"`
	Name string `json:"name"`
}

type identifier struct {
	ID   string `json:"id,omitempty"`
	Name string `json:"name,omitempty"`
}

type machineSpec struct {
	Offering         identifier        `json:"offering"`
	Template         identifier        `json:"template"`
	DiskOffering     *diskOffering     `json:"diskOffering,omitempty"`
	Details          map[string]string `json:"details,omitempty"`
	Affinity         string            `json:"affinity,omitempty"`
	AffinityGroupIDs []string          `json:"affinityGroupIDs,omitempty"`
	// SSHKey names a CloudStack key pair. It stays empty: keys arrive through cloud-init.
	SSHKey string `json:"sshKey"`
}

type diskOffering struct {
	ID             string `json:"id,omitempty"`
	Name           string `json:"name,omitempty"`
	CustomSizeInGB int64  `json:"customSizeInGB"`
	MountPath      string `json:"mountPath"`
	Device         string `json:"device"`
	Filesystem     string `json:"filesystem"`
	Label          string `json:"label"`
}
