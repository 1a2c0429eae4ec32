package capi

import (
	"errors"
	"fmt"

	"github.com/metalsync/metalsync/internal/capi/provider"
	"github.com/metalsync/metalsync/internal/capi/provider/cloudstack"
	"github.com/metalsync/metalsync/internal/capi/provider/docker"
	"github.com/metalsync/metalsync/internal/capi/provider/metal3"
	"github.com/metalsync/metalsync/internal/capi/provider/nutanix"
	"github.com/metalsync/metalsync/internal/capi/provider/snow"
	"github.com/metalsync/metalsync/internal/capi/provider/tinkerbell"
	"github.com/metalsync/metalsync/internal/capi/provider/vsphere"
)

// ErrNoProvider says that no machines can be built for a kind of datacenter, such as AWSDatacenterConfig.
var ErrNoProvider = errors.New("has no provider, so no machines can be built from it")

var providers = map[string]provider.Provider{
	"CloudStackDatacenterConfig": cloudstack.Provider{},
	"DockerDatacenterConfig":     docker.Provider{},
	"Metal3DatacenterConfig":     metal3.Provider{},
	"NutanixDatacenterConfig":    nutanix.Provider{},
	"SnowDatacenterConfig":       snow.Provider{},
	"TinkerbellDatacenterConfig": tinkerbell.Provider{},
	"VSphereDatacenterConfig":    vsphere.Provider{},
}

func providerOf(kind string) (provider.Provider, error) {
	if p, ok := providers[kind]; ok {
		return p, nil
	}
	return nil, fmt.Errorf("%s %w", kind, ErrNoProvider)
}
