package snow

import "github.com/metalsync/metalsync/internal/capi/provider/virtual"

// api is the version of the provider's kinds that these types follow.
const api virtual.Version = "v1beta1"

type clusterSpec struct {
	Region               string              `json:"region"`
	ControlPlaneEndpoint virtual.APIEndpoint `json:"controlPlaneEndpoint"`
	IdentityRef          virtual.Reference   `json:"identityRef"`
}

type machineSpec struct {
	AMI                          image     `json:"ami,omitzero"`
	ImageLookupBaseOS            string    `json:"imageLookupBaseOS,omitempty"`
	OSFamily                     string    `json:"osFamily,omitempty"`
	InstanceType                 string    `json:"instanceType,omitempty"`
	IAMInstanceProfile           string    `json:"iamInstanceProfile"`
	SSHKeyName                   string    `json:"sshKeyName,omitempty"`
	CloudInit                    cloudInit `json:"cloudInit"`
	PhysicalNetworkConnectorType string    `json:"physicalNetworkConnectorType,omitempty"`
	Devices                      []string  `json:"devices,omitempty"`
	ContainersVolume             *volume   `json:"containersVolume,omitempty"`
	NonRootVolumes               []volume  `json:"nonRootVolumes,omitempty"`
	Network                      network   `json:"network"`
}

type image struct {
	ID string `json:"id"`
}

type cloudInit struct {
	InsecureSkipSecretsManager bool `json:"insecureSkipSecretsManager"`
}

type volume struct {
	DeviceName string `json:"deviceName,omitempty"`
	Size       int64  `json:"size"`
	Type       string `json:"type,omitempty"`
}

type network struct {
	DirectNetworkInterfaces []networkInterface `json:"directNetworkInterfaces"`
}

type networkInterface struct {
	Index   int                `json:"index,omitempty"`
	VlanID  *int32             `json:"vlanID,omitempty"`
	DHCP    bool               `json:"dhcp,omitempty"`
	IPPool  *virtual.Reference `json:"ipPool,omitempty"`
	Primary bool               `json:"primary,omitempty"`
}

type ipPoolSpec struct {
	Pools []ipRange `json:"pools,omitempty"`
}

type ipRange struct {
	IPStart string `json:"ipStart"`
	IPEnd   string `json:"ipEnd"`
	Subnet  string `json:"subnet"`
	Gateway string `json:"gateway"`
}
